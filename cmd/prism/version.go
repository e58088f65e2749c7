package main

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/prometheus/common/version"
)

// A release sets the version when it links. Any other build has the one that Go derives from
// git, which names the commit, or else "devel".
func init() {
	if build, ok := debug.ReadBuildInfo(); ok && version.Version == "" {
		version.Version = strings.Trim(strings.TrimPrefix(build.Main.Version, "v"), "()")
	}
}

func versionLine() string {
	return fmt.Sprintf("prism %s (%s, %s/%s)", version.Version, version.GoVersion, version.GoOS, version.GoArch)
}
