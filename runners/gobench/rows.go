package gobench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/gobench/internal/testbin"
	"github.com/perfnb/perfnb/runners/internal/presence"
)

// benchmark is a row: a package's key, a name such as "BenchmarkA/n=1", and a
// value of -cpu if there are several.
type benchmark struct{ key, name, procs string }

// function returns the top-level benchmark that this one is, or is part of.
func (b benchmark) function() benchmark {
	name, _, _ := strings.Cut(b.name, "/")
	return benchmark{key: b.key, name: name}
}

// parent returns the benchmark that runs this one, if there is any.
func (b benchmark) parent() (benchmark, bool) {
	at := strings.LastIndexByte(b.name, '/')
	b.name = b.name[:max(at, 0)]
	return b, at >= 0
}

// lookUp returns what a benchmark does on the arm. One that was not reached
// shares the fate of a parent that fails or skips itself.
func (a *builtArm) lookUp(b benchmark) testbin.Benchmark {
	p := a.find(b.key)
	if p == nil {
		return testbin.Benchmark{}
	}
	if found, ok := p.found[b]; ok {
		return found
	}
	for b, ok := b.parent(); ok; b, ok = b.parent() {
		if found := p.found[b]; found.State == presence.Fails || found.State == presence.Skips {
			return found
		}
	}
	return testbin.Benchmark{}
}

// benchmarks returns all that were found or excluded. It leaves out a parent that
// skips or fails if its sub-benchmarks' rows already show that.
func (b *builder) benchmarks() (all []benchmark) {
	seen, children := map[benchmark]bool{}, map[benchmark][]benchmark{}
	for _, key := range b.keys() {
		for _, p := range versions(b.all(), key) {
			names := slices.DeleteFunc(slices.Clone(p.order), func(bench benchmark) bool {
				return p.arm == b.original && p.found[bench].State != presence.Runs
			})
			for _, name := range p.excluded {
				for _, procs := range p.arm.rowProcs() {
					names = append(names, benchmark{key, name, procs})
				}
			}
			for _, bench := range names {
				if seen[bench] {
					continue
				}
				seen[bench], all = true, append(all, bench)
				for parent, ok := bench.parent(); ok && !slices.Contains(p.excluded, bench.name); parent, ok = parent.parent() {
					children[parent] = append(children[parent], bench)
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(parent benchmark) bool {
		for _, p := range versions(b.all(), parent.key) {
			unreached := func(child benchmark) bool { return p.found[child].State == presence.Absent }
			if state := p.found[parent].State; state == presence.Runs || state != presence.Absent && !slices.ContainsFunc(children[parent], unreached) {
				return false
			}
		}
		return len(children[parent]) > 0
	})
}

// omission returns nil for a benchmark that can be compared.
func (b *builder) omission(bench benchmark, id measure.ID) *measure.Omission {
	unstarted := func(p *testPackage) bool { return slices.Contains(p.excluded, bench.name) }
	if b.excludes(id) || slices.ContainsFunc(versions(b.all(), bench.key), unstarted) {
		return measure.Exclusion()
	}
	var arms []presence.On
	var idle []string
	for _, a := range b.arms {
		found := a.lookUp(bench)
		arms = append(arms, presence.On{Arm: a.Name, State: found.State, Output: found.Output})
		if found.State == presence.Skips && a.find(bench.key).neverRuns {
			idle = append(idle, a.Name)
		}
	}
	omission := presence.Omission(arms)
	if omission == nil || omission.Reason == measure.Failing {
		return omission
	}
	if b.original != nil && b.original.lookUp(bench).State == presence.Runs {
		// The base as it was committed runs it, so it counts as the base's.
		arms[0].State = presence.Runs
		if lost := presence.Omission(arms); lost != nil {
			omission = lost
		} else {
			omission.Detail = "does not run on " + arms[0].Arm + " with the benchmark files that were copied onto it"
		}
		omission.Reason = measure.Missing
	}
	if len(idle) > 0 && omission.Reason != measure.Broken && omission.Reason != measure.Added {
		omission.Detail = "is never run on " + report.List(idle, len(idle)) + ", where TestMain does not call m.Run"
		if arms[0].State != presence.Absent && idle[len(idle)-1] == b.arms[len(b.arms)-1].Name {
			omission.Reason = measure.Missing
		}
	}
	return omission
}

// identify names the rows by having the file reader read them, so that one
// hypothesis fits both a measurement and a file of the same benchmarks.
func (b *builder) identify(benchmarks []benchmark) ([]measure.ID, error) {
	var text []byte
	paths, taken, suffixes := map[string]string{}, map[string]bool{}, []string{}
	for _, bench := range benchmarks {
		if paths[bench.key] == "" {
			path := versions(b.all(), bench.key)[0].binary.ImportPath
			if taken[path] { // its module has moved
				path = bench.key
			}
			paths[bench.key], taken[path] = path, true
		}
		suffix := cmp.Or(bench.procs, "2")
		suffixes = lists.AddNew(suffixes, suffix)
		text = fmt.Appendf(text, "pkg: %s\n%s-%s 1 1 ns/op\n", paths[bench.key], bench.name, suffix)
	}
	// The reader is sure that a suffix is GOMAXPROCS once a function's name has it.
	for _, suffix := range suffixes {
		text = fmt.Appendf(text, "BenchmarkNo.Function-%s 1 1 ns/op\n", suffix)
	}
	set, err := gotext.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(set.Rows) != len(benchmarks)+len(suffixes) {
		return nil, errors.New("two benchmarks of one package have the same name; rename one")
	}
	return lists.Map(set.Rows[:len(benchmarks)], func(row measure.Row) measure.ID { return row.ID }), nil
}
