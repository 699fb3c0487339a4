package external

import (
	"regexp"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
)

// Aligned is the fact of a build whose functions each start a cache line.
var Aligned = measure.Fact{Name: "Functions", Value: "aligned to 64 bytes on every arm"}

var aboutPlacement = regexp.MustCompile(`align-|profile-use`)

// ShouldAlign reports whether to start each function of a compiled program on a cache line. A change
// otherwise shifts the functions behind it, which can make an untouched one a fifth slower or faster.
// It is not done to what the user built, or if some arm's flags are about placement.
func ShouldAlign(workspace runners.Workspace, flags []string) bool {
	switch {
	case workspace.Trees != nil && workspace.Trees.Built:
		return false
	case workspace.Layouts != nil:
		return *workspace.Layouts > 0
	}
	return !slices.ContainsFunc(flags, aboutPlacement.MatchString)
}
