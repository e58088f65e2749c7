#!/bin/sh
# Writes the shell completions and the manual page into a folder. Run it from the root of the repository.
set -eu
out=${1:?usage: shell-files.sh FOLDER}

mkdir -p "$out/completions"
CGO_ENABLED=0 go build -trimpath -o "$out/prism" ./cmd/prism
"$out/prism" --completion-script-bash >"$out/completions/prism.bash"
"$out/prism" --completion-script-zsh >"$out/completions/_prism"
# kingpin would spill the whole version line over the title's other fields.
"$out/prism" --help-man | sed '1s/.*/.TH PRISM 1/' | gzip -9n >"$out/prism.1.gz"
