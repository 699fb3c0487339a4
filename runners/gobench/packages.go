package gobench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench/internal/layout"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/gobench/internal/testbin"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/shared"
	"github.com/perfnb/perfnb/runners/internal/snippet"
)

// Packages is a harness that compares the benchmarks of Go packages across
// arms. Test binaries are compiled once, and each process runs one benchmark or
// sub-benchmark, with the flags that GOFLAGS gives `go test`.
// Rows and metrics are named as in a file of `go test` output.
type Packages struct {
	// Arms lists what is compared, the base first.
	Arms []Arm `json:"arms,omitempty"`
	// Patterns names the packages, as for `go test`. The default is "./...".
	Patterns []string `json:"patterns,omitempty"`
	// Bench selects benchmarks, as `go test -bench` does. The default is all.
	Bench string `json:"bench,omitempty"`
	// Args are passed to the test binaries.
	Args []string `json:"args,omitempty"`
	// Time is how long each process measures. The default depends on the effort,
	// and is lengthened for a benchmark whose figures it would distort.
	Time time.Duration `json:"time,omitempty"`
	// Timeout ends a process that hangs. The default is ten minutes.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Arm is one way to build and run the packages.
type Arm struct {
	// Name defaults to "base", and then "head", or "head1", "head2" and so on.
	Name string `json:"name,omitempty"`
	// Dir is the folder in which the go command runs, by default the current one.
	Dir string `json:"dir,omitempty"`
	// Flags are build flags, such as -tags or -pgo. Unless they say otherwise,
	// -trimpath is added for packages that do not look for their own source.
	Flags []string `json:"flags,omitempty"`
	// Env holds NAME=VALUE entries for the go command and the benchmarks.
	Env []string `json:"env,omitempty"`
}

// builder is one call of [Packages.Build].
type builder struct {
	Packages
	workspace runners.Workspace
	arms      []*builtArm
	// original is the base without head's benchmark files, or nil.
	original *builtArm
	// length has the fields that say how long the user wants each process to be.
	length pace.Row
	// identical holds the functions that cannot differ between arms, and unreached
	// those that were seen to run nothing that does.
	identical, unreached map[benchmark]bool
	// usesChangedDocument holds those that may use a changed document, embedded by tests.
	usesChangedDocument map[benchmark]bool
}

// Build implements [runners.Harness]. It runs every benchmark once, which is
// the only way to learn the names of sub-benchmarks.
func (p Packages) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	if len(p.Arms) == 0 {
		return nil, errors.New("a harness of Go packages needs at least one arm")
	}
	if p.Time < 0 {
		return nil, errors.New("the time to measure in each process cannot be negative")
	}
	if len(p.Patterns) == 0 {
		p.Patterns = []string{"./..."}
	}
	if err := shared.RefuseCheckout(workspace.Trees, p.Patterns...); err != nil {
		return nil, err
	}
	p.Timeout = cmp.Or(p.Timeout, defaultTimeout)
	b := &builder{Packages: p, workspace: workspace, identical: map[benchmark]bool{}, unreached: map[benchmark]bool{}, usesChangedDocument: map[benchmark]bool{}}
	for _, step := range []func(context.Context) error{b.openArms, b.markExcluded, b.compile, b.list, b.findUnreached} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return b.suite()
}

// openArms finds the packages of every arm.
func (b *builder) openArms(ctx context.Context) (err error) {
	trees := b.workspace.Trees
	if trees != nil && len(trees.Roots) != len(b.Arms) {
		return fmt.Errorf("%d revisions need %[1]d arms, and the harness has %d", len(trees.Roots), len(b.Arms))
	}
	for i, arm := range b.Arms {
		arm.Name = cmp.Or(arm.Name, snippet.ArmName(i, len(b.Arms)))
		root := ""
		if trees != nil {
			root = trees.Roots[i]
		}
		built, err := b.openArm(ctx, arm, root, filepath.Join(b.workspace.Dir, fmt.Sprint("go", i)))
		if err != nil {
			return fmt.Errorf("%s: %w", arm.Name, err)
		}
		b.arms = append(b.arms, built)
	}
	if b.length, err = b.arms[0].test.length(b.Time, b.workspace.Effort); err != nil {
		return err
	}
	if trees != nil && trees.Original != nil {
		// A base that cannot be built by itself has no benchmarks to lose.
		if root, dir, err := trees.Original(ctx); err == nil {
			arm := b.arms[0].Arm
			arm.Name, arm.Dir = arm.Name+" with its own benchmarks", dir
			b.original, _ = b.openArm(ctx, arm, root, filepath.Join(b.workspace.Dir, "original"))
		}
	}
	return ctx.Err()
}

// all returns the arms, and then the original base if there is one.
func (b *builder) all() []*builtArm {
	if b.original == nil {
		return b.arms
	}
	return append(slices.Clip(b.arms), b.original)
}

// keys returns those of the packages that any arm has.
func (b *builder) keys() (keys []string) {
	for _, a := range b.all() {
		for _, p := range a.packages {
			keys = lists.AddNew(keys, p.key)
		}
	}
	return keys
}

// versions returns a package as each arm has it, leaving out those that do not.
func versions(arms []*builtArm, key string) (found []*testPackage) {
	for _, a := range arms {
		if p := a.find(key); p != nil {
			found = append(found, p)
		}
	}
	return found
}

func (b *builder) suite() (*runners.Suite, error) {
	benchmarks := b.benchmarks()
	if len(benchmarks) == 0 {
		return nil, fmt.Errorf("no benchmark in %s matches %q", strings.Join(b.Patterns, " "), b.arms[0].test.bench)
	}
	ids, err := b.identify(benchmarks)
	if err != nil {
		return nil, err
	}
	suite := b.describe()
	var compared []benchmark
	var rows []*pace.Row
	for i, bench := range benchmarks {
		if omission := b.omission(bench, ids[i]); omission != nil {
			suite.Omitted = append(suite.Omitted, measure.Row{ID: ids[i], Omission: omission})
			continue
		}
		if b.identical[bench.function()] || b.unreached[bench.function()] {
			suite.Identical = append(suite.Identical, len(rows))
		}
		suite.Rows, compared, rows = append(suite.Rows, ids[i]), append(compared, bench), append(rows, b.pacedRow(bench))
	}
	suite.Warnings = slices.Concat(b.unmeasuredPackages(), b.unreachedCode(compared), b.identicalBinaries(compared))
	setPace(suite, rows, lists.Map(b.arms, func(a *builtArm) string { return a.goTool.dir }), lists.Map(b.arms, func(a *builtArm) string { return a.root }))
	suite.ReachesLate = func(ctx context.Context, row int) bool {
		if !b.unreached[compared[row].function()] || !b.reachesLate(ctx, compared[row]) {
			return false
		}
		rows[row].Time = max(rows[row].Time, pace.GoTestTime) // its rounds must get as far
		suite.Warnings = slices.DeleteFunc(suite.Warnings, func(w measure.Warning) bool { return w.Code == unmeasuredCode })
		return true
	}
	var layouts layout.Cache
	suite.BeginRound = func(ctx context.Context, row int, number int64) error {
		rows[row].Layout = number
		return layouts.Link(ctx, number, lists.Map(b.arms, func(a *builtArm) *layout.Linker { return a.find(compared[row].key).linker })...)
	}
	for _, a := range b.arms {
		suite.Warnings = lists.AddNew(suite.Warnings, a.timed.warnings...)
	}
	profiler := &packageProfiler{arms: b.arms, benchmarks: compared, rows: rows, time: profileTime(b.workspace.Effort), counts: map[int][]int{}}
	suite.Probes = runners.Probes{Rows: slices.Clone(suite.Rows), Profile: profiler.profile}
	return suite, nil
}

// pacedRow prepares a benchmark that runs on every arm to be measured.
func (b *builder) pacedRow(bench benchmark) *pace.Row {
	row := b.length
	row.Name = bench.name
	for _, a := range b.arms {
		row.Arms, row.Cold = append(row.Arms, a.Name), append(row.Cold, a.lookUp(bench).Cold)
	}
	row.Unhooked = slices.ContainsFunc(b.arms, func(a *builtArm) bool { return !a.timed.hooked })
	binary := func(ctx context.Context, arm int) *testbin.Binary {
		p := b.arms[arm].find(bench.key)
		own := p.binary
		own.Path, own.Env = p.linker.Path(own.Path, row.Layout), slices.Concat(own.Env, roundVariables(ctx, row.Layout))
		own.Timeout = lockstep.SeatOf(ctx).Stretch(own.Timeout)
		return &own
	}
	row.Run = func(ctx context.Context, arm int, benchtime string) (s pace.Sample, err error) {
		own := binary(ctx, arm)
		lockstep.SeatOf(ctx).While(func() { s, err = own.Run(ctx, bench.name, b.arms[arm].procs(bench), benchtime) })
		return s, err
	}
	if _, nested := bench.parent(); nested {
		row.WithSiblings = func(ctx context.Context, arm int, benchtime string) (pace.Sample, error) {
			return binary(ctx, arm).RunWithSiblings(ctx, bench.name, b.arms[arm].procs(bench), benchtime)
		}
	}
	if row.Unhooked { // the hook gives b.RunParallel the batches of go test
		row.Parallel = func(ctx context.Context, arm int, benchtime string) bool {
			return binary(ctx, arm).Parallel(ctx, bench.name, b.arms[arm].procs(bench), benchtime)
		}
	}
	return &row
}

func (b *builder) describe() *runners.Suite {
	suite := &runners.Suite{
		Source:     "Go benchmarks",
		Discovered: true,
		Timeout:    b.Timeout,
		Artifacts:  map[string]string{"settings": digest.Strings(append([]string{lengthFact(b.length).Value}, b.Args...)...)},
		Subject:    []measure.Fact{{Name: "Packages", Value: strings.Join(b.Patterns, " ")}, lengthFact(b.length)},
	}
	if len(b.Args) > 0 {
		suite.Subject = append(suite.Subject, measure.Fact{Name: "Arguments of the test binaries", Value: strings.Join(b.Args, " ")})
	}
	var untrimmed []string
	for _, p := range b.arms[0].packages {
		if p.untrimmed {
			untrimmed = append(untrimmed, p.binary.ImportPath)
		}
	}
	if len(untrimmed) > 0 {
		suite.Subject = append(suite.Subject, measure.Fact{Name: "Built without -trimpath", Value: report.List(untrimmed, namesShown)})
	}
	alike := !slices.ContainsFunc(b.arms, func(a *builtArm) bool { return !slices.Equal(a.facts, b.arms[0].facts) })
	for i, a := range b.arms {
		suite.Arms = append(suite.Arms, measure.Arm{Name: a.Name, Detail: strings.Join(a.Flags, " ")})
		suite.Artifacts[a.Name+" environment"] = a.fingerprint(slices.Concat(a.Env, a.Flags))
		for _, p := range a.packages {
			if p.hash != "" {
				suite.Artifacts[a.Name+" package "+p.key] = p.hash
			}
		}
		for _, fact := range a.facts {
			if !alike {
				fact.Name += " of " + a.Name
			}
			if !alike || i == 0 {
				suite.Environment = append(suite.Environment, fact)
			}
		}
	}
	return suite
}

// namesShown is how many packages a message lists.
const namesShown = 8
