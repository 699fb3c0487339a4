package gobench

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/gobench/internal/testbin"
	"github.com/perfnb/perfnb/runners/internal/opened"
	"github.com/perfnb/perfnb/runners/internal/presence"
)

// manyRows is more than a default budget settles on a noisy host. Fewer are simply measured,
// which takes no second compilation.
const manyRows = 32

const unmeasuredCode = "unmeasured-code"

// findUnreached marks as identical the benchmarks of a large suite that run no changed function.
// Whatever cannot be shown leaves them to be measured.
func (b *builder) findUnreached(ctx context.Context) error {
	if b.workspace.Trees == nil || b.workspace.Divided || len(b.arms) != 2 || b.rowsToMeasure() < manyRows {
		return nil
	}
	base, head := b.arms[0], b.arms[1]
	// Functions are the same only up to their places, which must then be noise.
	if !base.timed.layouts || !slices.Equal(base.Flags, head.Flags) || strings.Contains(base.goflags+strings.Join(base.Flags, " "), "gcflags") {
		return nil
	}
	watcher, _ := opened.Watch(b.workspace.Trees.Roots)
	if watcher == nil {
		return nil
	}
	defer watcher.Close()
	// Every binary holds the names of its source files. lateReaders knows whether its code does.
	notSource := lists.Filter(b.workspace.Trees.Changed, func(name string) bool { return !strings.HasSuffix(name, ".go") || strings.Contains(name, "testdata/") })
	for _, key := range b.keys() {
		p, q := base.find(key), head.find(key)
		if !builtAlike(p, q) || p.code == q.code || b.hidesAny(p, notSource) {
			continue
		}
		readsLate := b.lateReaders(key)
		candidates := lists.Filter(q.functions, func(function string) bool { return slices.Contains(p.functions, function) && !readsLate(function) })
		if len(candidates) == 0 {
			continue
		}
		b.workspace.Say("finding which benchmarks of " + q.binary.ImportPath + " run changed code")
		if err := setTraps(ctx, p, q); err != nil {
			b.workspace.Say("that cannot be told, since " + err.Error())
			continue
		}
		for _, function := range candidates {
			watcher.Forget()
			// The base need only show that head lacks nothing that it starts with.
			if paths, passed := q.runTrapped(ctx, function, b.benchtime()); passed {
				more, passed := p.runTrapped(ctx, function, "1x")
				same := passed && watcher.SameData(opened.Reach{Changed: b.workspace.Trees.Changed, Named: append(paths, more...)})
				b.unreached[benchmark{key: key, name: function}] = same
			}
		}
	}
	return ctx.Err()
}

func (b *builder) rowsToMeasure() (count int) {
	for _, p := range b.arms[1].packages {
		for bench, found := range p.found {
			if found.State == presence.Runs && !b.identical[bench.function()] {
				count++
			}
		}
	}
	return count
}

// benchtime is the usual length of a measured process, as package testing takes it.
func (b *builder) benchtime() string {
	if b.length.Count > 0 {
		return strconv.Itoa(b.length.Count) + "x"
	}
	return b.length.Time.String()
}

// reachesLate reports whether a benchmark that ran no changed function does so in `go test`'s full time.
func (b *builder) reachesLate(ctx context.Context, bench benchmark) bool {
	if b.length.Fixed || b.length.Count > 0 {
		return false
	}
	return !b.arms[1].find(bench.key).tidily(func(trapped testbin.Binary) bool {
		_, err := trapped.Run(ctx, bench.name, b.arms[1].procs(bench), pace.GoTestTime.String())
		return err == nil
	}) && ctx.Err() == nil
}

// runTrapped reports whether a function's benchmarks end without entering changed code, and returns the paths that they use.
func (p *testPackage) runTrapped(ctx context.Context, function, benchtime string) (paths []string, passed bool) {
	skip := p.notToRun(function)
	if slices.Contains(skip, function) {
		return nil, false
	}
	p.tidily(func(trapped testbin.Binary) bool {
		paths, passed = trapped.Exercise(ctx, function, skip, benchtime, p.arm.test.procs)
		return passed
	})
	return paths, passed
}

// unreachedCode warns of the packages whose binaries differ, but in nothing that a benchmark runs.
func (b *builder) unreachedCode(rows []benchmark) []measure.Warning {
	var packages []string
	for _, row := range rows {
		if b.unreached[row.function()] && !slices.ContainsFunc(rows, func(other benchmark) bool { return other.key == row.key && !b.unreached[other.function()] }) {
			packages = lists.AddNew(packages, b.arms[1].find(row.key).binary.ImportPath)
		}
	}
	if len(packages) == 0 {
		return nil
	}
	return []measure.Warning{{
		Code:    unmeasuredCode,
		Message: "No benchmark of " + report.List(packages, namesShown) + " runs a changed function, so the change is not measured there.",
		Remedy:  "Add a benchmark that does, if its speed matters.",
	}}
}
