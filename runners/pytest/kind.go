package pytest

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
)

// benchmarkLine marks a file of benchmarks, by a use of the fixture.
const benchmarkLine = `(^|[^._[:alnum:]])benchmark(\(|\.pedantic\()|^ *@benchmark$`

func init() {
	spec.Register[Harness]("pytest")
	kind.Register(kind.Kind{
		Flag: "pytest", Usage: "measure the pytest-benchmark tests in these `paths`", Default: ".", Shares: []string{"bench", "benchtime"},
		Flags: abFlags, Detect: detect,
		Draft: func(string, []string) kind.Draft {
			return kind.Draft{Subject: "the pytest-benchmark tests", Check: `# H4 check "The tests pass": python3 -m pytest --benchmark-skip`}
		},
	})
}

func abFlags(flags *pflag.FlagSet) func(kind.Request) (kind.Subject, error) {
	pythons := flags.StringArray("python", nil, "run pytest with this `interpreter` (default: the project's .venv, or python3) [arm]")
	return func(r kind.Request) (kind.Subject, error) {
		arms, err := r.CountArms("add --git main..HEAD, or give --python once for each arm", kind.PerArm{Flag: "--python", Values: *pythons})
		return kind.Subject{
			Title: "pytest benchmarks" + kind.In(strings.Join(r.Values, " ")) + r.Variation(*pythons), Arms: arms,
			Benchmarks: git.Files{Patterns: slices.Concat(lists.Map(r.Values, sourcesOf)...), Containing: benchmarkLine + "|" + fixtureLine},
			Harness: func(dirs []string) runners.Harness {
				h := Harness{Paths: r.Values, Bench: r.Bench, Args: r.Passed, Time: r.Time, Env: r.Env, Timeout: r.Timeout}
				for i, dir := range dirs {
					h.Arms = append(h.Arms, Arm{Name: kind.ForArm(r.Arms, i), Dir: dir, Python: kind.ForArm(*pythons, i)})
				}
				return h
			},
		}, err
	}
}

// fixtureLine marks a file that may give a benchmark its data.
const fixtureLine = `^ *@(pytest\.)?fixture`

// sourcesOf returns the patterns of the Python files that an argument of pytest's names, and of the fixtures above them.
func sourcesOf(argument string) []string {
	file, _, _ := strings.Cut(argument, "::")
	patterns := []string{path.Join(file, "**/*.py")}
	if path.Ext(file) == ".py" {
		patterns[0] = file
	}
	for dir := path.Clean(file); filepath.IsLocal(dir) && dir != "."; {
		dir = path.Dir(dir)
		patterns = append(patterns, path.Join(dir, "conftest.py"))
	}
	return patterns
}

// detect returns the one top folder that holds benchmarks, since a project's settings may leave it out of its tests.
func detect(ctx context.Context, dir string) string {
	files := gitcmd.Query(ctx, dir, "grep", "--untracked", "-l", "-E", benchmarkLine, "--", "*test_*.py", "*_test.py")
	if files == "" {
		return ""
	}
	tops := lists.AddNew(nil, lists.Map(strings.Split(files, "\n"), func(file string) string { return strings.Split(file, "/")[0] })...)
	if len(tops) > 1 {
		return "."
	}
	return tops[0]
}
