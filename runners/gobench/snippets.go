package gobench

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench/internal/layout"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/snippet"
	"github.com/perfnb/perfnb/runners/process"
)

//go:embed driver/driver.go
var driverSource string

// Snippets is a harness that compares variants of a piece of Go. Each variant
// is an arm, and the first is the base.
type Snippets struct {
	// Name names the rows. The default is "snippet".
	Name string `json:"name,omitempty"`
	// Source holds the setup (imports, declarations and statements, run once in
	// each process) and then the variants, each under a line "-- NAME --". A
	// variant is one operation, and what it returns is consumed. Standard
	// packages need no import.
	Source string `json:"source,omitempty"`
	// FirstLine is the number that errors give to Source's first line, if not 1.
	FirstLine int `json:"first_line,omitempty"`
	// Params makes a row of each combination of values. The code sees each
	// parameter as a variable: an int, float64 or bool if all its values are,
	// and otherwise a string.
	Params map[string][]string `json:"params,omitempty"`
	// Dir is where the code is built and run, by default the current folder. The
	// code may import the module there and that module's dependencies.
	Dir string `json:"dir,omitempty"`
	// Flags are added to `go build`, and Env to every process's environment.
	Flags []string `json:"flags,omitempty"`
	Env   []string `json:"env,omitempty"`
	// Time is how long each process measures. The default depends on the effort,
	// and is lengthened for a row whose figures it would distort.
	Time time.Duration `json:"time,omitempty"`
	// Timeout ends a process that hangs. The default is ten minutes.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Build implements [runners.Harness]. It offers the check "same-result".
func (s Snippets) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	cell, err := snippet.Parse(s.Source, s.FirstLine)
	if err != nil {
		return nil, err
	}
	rows, err := snippet.Rows(cmp.Or(s.Name, "snippet"), s.Params)
	if err != nil {
		return nil, err
	}
	program, err := generate(cell, s.Params)
	if err != nil {
		return nil, err
	}
	if s.Dir, err = filepath.Abs(s.Dir); err != nil {
		return nil, err
	}
	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)
	length := timedRow(s.Time, workspace.Effort)
	env, err := toolchain{s.Dir, s.Env}.environment(ctx)
	if err != nil {
		return nil, err
	}
	workspace.Say("compiling the variants")
	built := &builtSnippets{Snippets: s, rows: rows, variants: cell.Variants, binary: filepath.Join(workspace.Dir, "snippet")}
	keepLayout := keepsLayout(workspace, slices.Concat(s.Flags, []string{env.goflags})...)
	if built.builder, err = newTimedBuilder(toolchain{s.Dir, s.Env}, env, s.Flags, workspace, keepLayout); err != nil {
		return nil, err
	}
	if err := built.compile(ctx, program, env); err != nil {
		return nil, err
	}
	hash, err := digest.File(built.binary)
	if err != nil {
		return nil, err
	}
	suite := &runners.Suite{
		Source:      "Go snippets",
		Rows:        rows,
		Timeout:     s.Timeout,
		Artifacts:   map[string]string{"binary": hash, "time": lengthFact(length).Value, "environment": env.fingerprint(s.Env)},
		Subject:     []measure.Fact{lengthFact(length)},
		Environment: env.facts,
	}
	for _, v := range cell.Variants {
		suite.Arms, length.Arms = append(suite.Arms, measure.Arm{Name: v.Name}), append(length.Arms, v.Name)
	}
	var paced []*pace.Row
	for i, id := range rows {
		row := length
		row.Name, row.Unhooked = id.String(), !built.builder.hooked
		row.Run = func(ctx context.Context, arm int, benchtime string) (pace.Sample, error) {
			return built.measure(ctx, i, arm, benchtime, row.Layout)
		}
		paced = append(paced, &row)
	}
	setPace(suite, paced, []string{s.Dir}, nil)
	var layouts layout.Cache
	suite.BeginRound = func(ctx context.Context, row int, number int64) error {
		paced[row].Layout = number
		return layouts.Link(ctx, number, built.linker)
	}
	profiler := &snippetProfiler{timed: built, program: program, env: env, time: profileTime(workspace.Effort)}
	suite.Probes = runners.Probes{Rows: slices.Clone(rows), Profile: profiler.profile}
	suite.Checks = map[string]func(context.Context) error{snippet.SameResult: built.sameResult}
	built.returns = program.returns
	return suite, nil
}

type builtSnippets struct {
	Snippets
	rows     []measure.ID
	variants []snippet.Section
	binary   string
	returns  bool
	builder  *timedBuilder
	linker   *layout.Linker
	// extra, if not empty, is the source of one more file for the binary.
	extra string
}

// compile builds the program as if its files were in a folder below Dir. An
// overlay lends it the module there, internal packages and all, without writing
// to it, and keeps the workspace's path out of the binary.
func (b *builtSnippets) compile(ctx context.Context, p *program, env environment) error {
	const firstWithLoop = "go1.24"
	language := cmp.Or(env.language(), firstWithLoop)
	if version.Compare(language, firstWithLoop) < 0 {
		return fmt.Errorf("snippets need %s or later, and this toolchain is %s", firstWithLoop, env.release)
	}
	imports, err := standardImports(ctx, toolchain{b.Dir, b.Env}, p.source(nil))
	if err != nil {
		return err
	}
	// The constraint gives the files today's language in an older module.
	constraint := "//go:build " + language
	replace := map[string]string{}
	var targets []string
	files := [][2]string{
		{"cell.go", constraint + "\n\n" + p.source(imports)},
		{"driver.go", strings.Replace(driverSource, "//go:build ignore", constraint, 1)},
	}
	if b.extra != "" {
		files = append(files, [2]string{"extra.go", strings.Replace(b.extra, "//go:build ignore", constraint, 1)})
	}
	for _, file := range files {
		apparent, actual := filepath.Join(b.Dir, "perfnb-snippet", file[0]), filepath.Join(filepath.Dir(b.binary), file[0])
		if err := os.WriteFile(actual, []byte(file[1]), 0o600); err != nil {
			return err
		}
		replace[apparent], targets = actual, append(targets, apparent)
	}
	b.linker, err = b.builder.build(ctx, b.binary, append([]string{"build", "-buildvcs=false"}, b.Flags...), targets, replace)
	if failed, ok := errors.AsType[*process.Error](err); ok {
		return fmt.Errorf("the snippet does not compile:\n%s", compilerMessages(failed.Output))
	}
	return err
}

// compilerMessages cites the cell's lines, once each although a variant is
// compiled twice.
func compilerMessages(output string) string {
	var lines []string
	for line := range strings.SplitSeq(citeLines(output), "\n") {
		if !strings.HasPrefix(line, "# ") && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
