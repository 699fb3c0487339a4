package gbench

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
)

// benchmarkLine marks a file of benchmarks.
const benchmarkLine = `^ *# *include *[<"]benchmark/benchmark\.h`

func init() {
	spec.Register[Harness]("gbench")
	kind.Register(kind.Kind{
		Flag: "gbench", Usage: "measure Google Benchmark programs: this `path` is one, or a CMake project [arm]", Default: ".", Shares: []string{"bench", "benchtime"},
		Flags: abFlags, Detect: detect,
		Draft: func(string, []string) kind.Draft { return kind.Draft{Subject: "the Google Benchmark programs"} },
	})
}

func abFlags(flags *pflag.FlagSet) func(kind.Request) (kind.Subject, error) {
	cmakeFlags := flags.StringArray("cmake-flags", nil, "configure with these `flags`, such as -DUSE_SIMD=ON [arm]")
	return func(r kind.Request) (kind.Subject, error) {
		arms, err := r.CountArms("add --git main..HEAD, or give --gbench or --cmake-flags once for each arm",
			kind.PerArm{Flag: "--gbench", Values: r.Values}, kind.PerArm{Flag: "--cmake-flags", Values: *cmakeFlags})
		words, invalid := kind.SplitEach(*cmakeFlags)
		return kind.Subject{
			Title: "C++ benchmarks" + kind.In(kind.Against(r.Values)) + r.Variation(*cmakeFlags), Arms: arms,
			Benchmarks: git.Files{Patterns: []string{"**/*.cc", "**/*.cpp", "**/*.cxx"}, Containing: benchmarkLine},
			Harness: func(dirs []string) runners.Harness {
				h := Harness{Bench: r.Bench, Args: r.Passed, Time: r.Time, Env: r.Env, Timeout: r.Timeout}
				for i, dir := range dirs {
					h.Arms = append(h.Arms, Arm{Name: kind.ForArm(r.Arms, i), Dir: dir, Path: kind.ForArm(r.Values, i), Flags: kind.ForArm(words, i)})
				}
				return h
			},
		}, cmp.Or(err, invalid)
	}
}

func detect(ctx context.Context, dir string) string {
	_, err := os.Stat(filepath.Join(dir, "CMakeLists.txt"))
	if err != nil || gitcmd.Query(ctx, dir, "grep", "--untracked", "-l", "-E", benchmarkLine) == "" {
		return ""
	}
	return "."
}
