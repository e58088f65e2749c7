// Package release holds the scripts that goreleaser calls, and the test of what it builds.
package release
