package gobench

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/gobench/internal/testbin"
	"github.com/perfnb/perfnb/runners/internal/opened"
	"github.com/perfnb/perfnb/runners/internal/presence"
)

// list learns what each benchmark does on each arm, and which cannot differ.
func (b *builder) list(ctx context.Context) error {
	var watcher *opened.Watcher
	if trees := b.workspace.Trees; trees != nil && len(b.arms) > 1 {
		if watcher, _ = opened.Watch(trees.Roots); watcher != nil { // without one, all is measured
			defer watcher.Close()
		}
	}
	for _, key := range b.keys() {
		all := versions(b.all(), key)
		// The first listing may show that the package must be rebuilt.
		for listed := false; ; listed = true {
			if rebuilt, err := b.restorePaths(ctx, all); err != nil {
				return err
			} else if listed && !rebuilt {
				break
			}
			if err := b.listPackage(ctx, key, watcher); err != nil {
				return err
			}
		}
	}
	return nil
}

// listPackage runs each function in a process of its own, as it will be measured,
// so that none can hide another and each has its own record of the files it reads.
func (b *builder) listPackage(ctx context.Context, key string, watcher *opened.Watcher) error {
	all := versions(b.all(), key)
	b.workspace.Say("listing the benchmarks of " + all[0].binary.ImportPath)
	var functions []string
	for _, p := range all {
		p.findings = findings{found: map[benchmark]testbin.Benchmark{}}
		if p.broken != nil {
			p.fate = testbin.Benchmark{State: presence.Fails, Output: p.broken.Error()}
		}
		functions = lists.AddNew(functions, p.functions...)
	}
	candidate := watcher != nil && b.samePackage(key)
	var readsLate func(function string) bool
	if candidate {
		readsLate = b.lateReaders(key)
		watcher.Forget()
	}
	for _, function := range functions {
		var paths []string
		for _, p := range all {
			if !slices.Contains(p.functions, function) {
				continue
			}
			for _, procs := range p.arm.rowProcs() {
				used, err := p.list(ctx, function, procs)
				if err != nil {
					return fmt.Errorf("%s: %w", p.arm.Name, err)
				}
				paths = append(paths, used...)
			}
		}
		whole := benchmark{key: key, name: function}
		same := candidate && watcher.SameData(opened.Reach{Changed: b.workspace.Trees.Changed, Named: paths}) && !b.usesChangedDocument[whole]
		if same && readsLate(function) {
			same = b.sameDataInFullRun(ctx, all, function, watcher)
		}
		b.identical[whole] = same
	}
	return nil
}

// findings is what listing a package has shown.
type findings struct {
	// order holds the keys of found.
	found map[benchmark]testbin.Benchmark
	order []benchmark
	// started says that some process got as far as m.Run, and neverRuns that
	// TestMain succeeded without calling it.
	started, neverRuns bool
	// fate, if it has a state, is what every function does, so none need be run.
	fate testbin.Benchmark
}

// list records a function's benchmarks, and returns the paths that they used.
func (p *testPackage) list(ctx context.Context, function, procs string) ([]string, error) {
	if p.fate.State != presence.Absent {
		p.fate.Name = function
		p.add(procs, p.fate)
		return nil, nil
	}
	listing, err := p.listFunction(ctx, function, procs)
	if err == nil && !listing.Started { // once may be chance
		listing, err = p.listFunction(ctx, function, procs)
	}
	if err != nil {
		return nil, err
	}
	if !listing.Started && len(listing.Benchmarks) == 0 {
		p.neverRuns, listing.Benchmarks = true, []testbin.Benchmark{{Name: function, State: presence.Skips}}
	}
	if p.started = p.started || listing.Started; !p.started {
		p.fate = listing.Benchmarks[0]
	}
	p.add(procs, listing.Benchmarks...)
	p.wantsPaths = p.wantsPaths || p.lacksPaths(listing)
	return listing.Paths, nil
}

// listFunction always sets GOMAXPROCS, to know which ending of a name is Go's own.
func (p *testPackage) listFunction(ctx context.Context, function, procs string) (testbin.Listing, error) {
	n, _ := strconv.Atoi(cmp.Or(p.arm.procs(benchmark{procs: procs}), p.arm.goTool.getenv("GOMAXPROCS")))
	if n <= 0 {
		n = runtime.GOMAXPROCS(0)
	}
	return p.binary.List(ctx, function, strconv.Itoa(n), p.excludedWithin(function))
}

func (p *testPackage) add(procs string, found ...testbin.Benchmark) {
	for _, f := range found {
		b := benchmark{p.key, f.Name, procs}
		p.found[b], p.order = f, append(p.order, b)
	}
}

// rowProcs returns the values of -cpu if they make several rows, and else one "".
func (a *builtArm) rowProcs() []string {
	if len(a.test.procs) > 1 {
		return a.test.procs
	}
	return []string{""}
}

// lacksPaths reports whether a library may have looked for a file beside some
// source. Under -trimpath it finds an import path, which it takes for a folder.
func (p *testPackage) lacksPaths(listing testbin.Listing) bool {
	host, _, _ := strings.Cut(p.binary.ImportPath, "/")
	return !listing.Started || slices.ContainsFunc(listing.Paths, func(path string) bool {
		name, _ := filepath.Rel(p.binary.Dir, path)
		return strings.HasPrefix(name+"/", host+"/") || filepath.IsLocal(name) && strings.Contains(name, "@v")
	}) || slices.ContainsFunc(listing.Benchmarks, func(b testbin.Benchmark) bool {
		return strings.Contains(b.Output, "no such file or directory")
	})
}
