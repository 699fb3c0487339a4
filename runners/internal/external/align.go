package external

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
)

// Aligned is the fact of a build whose functions each start a cache line.
var Aligned = measure.Fact{Name: "Functions", Value: "aligned to 64 bytes on every arm"}

var aboutPlacement = regexp.MustCompile(`-falign-|-align-all|profile-use|CMAKE_PROJECT_INCLUDE`)

var buildFile = regexp.MustCompile(`(CMakeLists\.txt|\.cmake|\.toml|\.cargo/config)$`)

// ShouldAlign reports whether to start each function of a compiled program on a cache line. A change
// otherwise shifts the functions behind it, which can make an untouched one a fifth slower or faster.
// It is not done to what the user built, or if some arm's flags or a changed file are about placement.
func ShouldAlign(workspace runners.Workspace, flags []string) bool {
	switch {
	case workspace.Trees != nil && workspace.Trees.Built:
		return false
	case workspace.Layouts != nil:
		return *workspace.Layouts > 0
	}
	texts := slices.Concat(flags, lists.Map([]string{"CFLAGS", "CXXFLAGS", "RUSTFLAGS"}, os.Getenv))
	if trees := workspace.Trees; trees != nil {
		for _, path := range lists.Filter(trees.Changed, buildFile.MatchString) {
			for _, root := range trees.Roots {
				text, _ := os.ReadFile(filepath.Join(root, path)) // one side may lack it
				texts = append(texts, string(text))
			}
		}
	}
	return !slices.ContainsFunc(texts, aboutPlacement.MatchString)
}
