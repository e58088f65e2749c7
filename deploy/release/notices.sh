#!/bin/sh
# Collects the licences of all that the binary embeds into a new folder, and fails on one that
# go-licenses does not know or that forbids this use. Run it from the root of the repository.
set -eu
out=${1:?usage: notices.sh FOLDER}

module_dir() { go list -m -f '{{.Dir}}' "$1"; }
add() { install -D -m 644 "$1" "$out/$2"; }

# Linux's modules include those of macOS. go-licenses tells the standard library by GOROOT.
GOROOT=$(go env GOROOT) GOOS=linux go-licenses save ./cmd/prism --save_path "$out" --force \
	--ignore prism --ignore github.com/golang/freetype --logtostderr=false --stderrthreshold=ERROR

# What it cannot see: Go itself, a choice of licences, fonts, and the npm packages of the UI.
add "$(go env GOROOT)/LICENSE" go/LICENSE
add "$(module_dir github.com/golang/freetype)/licenses/ftl.txt" github.com/golang/freetype/ftl.txt
add "$(module_dir codeberg.org/go-fonts/liberation)/LICENSE-SIL" codeberg.org/go-fonts/liberation/LICENSE-SIL
add "$(module_dir golang.org/x/image)/font/gofont/ttfs/README" golang.org/x/image/go-fonts.txt
add web/ui/dist/licences.txt npm-packages.txt
chmod -R u=rwX,go=rX "$out"
