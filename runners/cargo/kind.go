package cargo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
)

func init() {
	spec.Register[Harness]("cargo")
	kind.Register(kind.Kind{
		Flag: "cargo", Usage: "measure the Criterion and #[bench] benchmarks of the crate in this `folder`", Default: ".", Shares: []string{"bench", "benchtime"},
		Flags: abFlags, Detect: detect,
		Draft: func(string, []string) kind.Draft {
			return kind.Draft{Subject: "the Rust benchmarks", Check: `H4 check "The tests pass": cargo test`}
		},
		Tools: []kind.Tool{{Name: "Cargo", Use: "Rust benchmarks", Remedy: "install Rust", VersionCommand: []string{"cargo", "--version"}}},
	})
}

func abFlags(flags *pflag.FlagSet) func(kind.Request) (kind.Subject, error) {
	buildFlags := flags.StringArray("cargo-flags", nil, "build with these `flags` of cargo bench, such as '--features simd' [arm]")
	return func(r kind.Request) (kind.Subject, error) {
		if len(r.Values) > 1 || len(r.Passed) > 0 {
			return kind.Subject{}, errors.New("--cargo takes one folder and no arguments after --; choose packages with --cargo-flags, and benchmarks with --bench")
		}
		arms, err := r.CountArms("add --git main..HEAD, or give --cargo-flags once for each arm", kind.PerArm{Flag: "--cargo-flags", Values: *buildFlags})
		words, invalid := kind.SplitEach(*buildFlags)
		return kind.Subject{
			Title: "Rust benchmarks" + kind.In(r.Values[0]) + r.Variation(*buildFlags), Arms: arms,
			Benchmarks: git.Files{Patterns: []string{path.Join(r.Values[0], "**/benches/**/*.rs")}},
			Harness: func(dirs []string) runners.Harness {
				h := Harness{Crate: r.Values[0], Bench: r.Bench, Time: r.Time, Env: r.Env, Timeout: r.Timeout}
				for i, dir := range dirs {
					h.Arms = append(h.Arms, Arm{Name: kind.ForArm(r.Arms, i), Dir: dir, Flags: kind.ForArm(words, i)})
				}
				return h
			},
		}, cmp.Or(err, invalid)
	}
}

func detect(ctx context.Context, dir string) string {
	_, err := os.Stat(filepath.Join(dir, "Cargo.toml"))
	if err != nil || gitcmd.Query(ctx, dir, "grep", "--untracked", "-l", "-E", `criterion_main!|^ *#\[bench\]`, "--", "*.rs") == "" {
		return ""
	}
	return "."
}
