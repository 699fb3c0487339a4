// Package version says which perfnb this is.
package version

import (
	"runtime/debug"
	"strings"
)

// release is the version of a build that has none stamped by the Go toolchain.
// A release archive sets it with -ldflags -X.
var release = "0.1.0"

// Number returns the version, followed by the commit when the build knows it:
// "0.1.0" or "0.1.0+1a2b3c4d".
func Number() string {
	build := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			build[setting.Key] = setting.Value
		}
	}
	number := strings.TrimPrefix(release, "v")
	if commit := build["vcs.revision"]; commit != "" {
		number += "+" + commit[:min(8, len(commit))]
		if build["vcs.modified"] == "true" {
			number += ".modified"
		}
	}
	return number
}

// Generator returns the program's name and version, as reports state them.
func Generator() string { return "perfnb " + Number() }
