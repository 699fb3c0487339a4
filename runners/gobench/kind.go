package gobench

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
	"github.com/perfnb/perfnb/runners/process"
)

// benchmarkLine marks a file of benchmarks.
const benchmarkLine = "^func Benchmark"

func init() {
	spec.Register[Packages]("go")
	spec.Register[Snippets]("go-snippets")
	kind.Register(kind.Kind{
		Flag: "go", Usage: "measure the benchmarks of these Go `packages`, such as ./...", Shares: []string{"bench", "benchtime"},
		Flags: abFlags, Detect: detect, Draft: draft,
		Cell: kind.Cell{Use: "go", Language: "Go", Flags: cellFlags, Markers: []string{"go.mod"},
			Example: "number := 123456\n-- base --\nreturn fmt.Sprint(number)\n-- head --\nreturn strconv.Itoa(number)"},
		Tools: []kind.Tool{{Name: "Go", Use: "Go cells and Go benchmarks", Remedy: "install Go", VersionCommand: []string{"go", "version"}}},
	})
}

func abFlags(flags *pflag.FlagSet) func(kind.Request) (kind.Subject, error) {
	buildFlags := flags.StringArray("go-flags", nil, "build with these `flags`, such as -pgo=off [arm]")
	return func(r kind.Request) (kind.Subject, error) {
		arms, err := r.CountArms("add --git main..HEAD, or give --go-flags once for each arm", kind.PerArm{Flag: "--go-flags", Values: *buildFlags})
		words, invalid := kind.SplitEach(*buildFlags)
		patterns := strings.Fields(strings.Join(r.Values, " "))
		return kind.Subject{
			Title: "Go benchmarks in " + strings.Join(patterns, " ") + r.Variation(*buildFlags), Arms: arms, Benchmarks: benchmarkFiles(patterns),
			Harness: func(dirs []string) runners.Harness {
				h := Packages{Patterns: patterns, Bench: r.Bench, Args: r.Passed, Time: r.Time, Timeout: r.Timeout}
				for i, dir := range dirs {
					h.Arms = append(h.Arms, Arm{Name: kind.ForArm(r.Arms, i), Dir: dir, Flags: kind.ForArm(words, i), Env: r.Env})
				}
				return h
			},
		}, cmp.Or(err, invalid)
	}
}

func benchmarkFiles(patterns []string) git.Files {
	files := git.Files{Containing: benchmarkLine}
	for _, pkg := range patterns {
		dir := "**" // only the go command can place an import path
		if below, recursive := strings.CutSuffix(pkg, "/..."); strings.HasPrefix(pkg, ".") && !strings.Contains(below, "...") {
			if dir = below; recursive {
				dir += "/**"
			}
		}
		files.Patterns = append(files.Patterns, path.Join(dir, "*_test.go"))
	}
	return files
}

func cellFlags(flags *pflag.FlagSet) func(kind.Request) (runners.Harness, error) {
	s := Snippets{FirstLine: kind.BodyLine}
	flags.StringVar(&s.Dir, "dir", "", "build and run in this `folder`, whose module the code may import (default: this one)")
	buildFlags := flags.String("go-flags", "", "build with these `flags`")
	flags.DurationVar(&s.Time, "benchtime", 0, "measure this long in each process (default 100ms, by --effort)")
	return func(r kind.Request) (_ runners.Harness, err error) {
		s.Name, s.Source, s.Params, s.Env, s.Timeout = r.Name, r.Body, r.Params, r.Env, r.Timeout
		s.Flags, err = process.Split(*buildFlags)
		return s, err
	}
}

func detect(ctx context.Context, dir string) string {
	if gitcmd.Query(ctx, dir, "grep", "--untracked", "-l", "-E", benchmarkLine, "--", "*_test.go") == "" {
		return ""
	}
	return "./..."
}

func draft(_ string, patterns []string) kind.Draft {
	all := strings.Join(patterns, " ")
	return kind.Draft{Subject: "the Go benchmarks in " + all, Check: `H4 check "The tests pass": go test ` + all}
}
