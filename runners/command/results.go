package command

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/results"
)

// readResults reads what a job's run wrote.
func (p *plan) readResults(j *job, r result) (*measure.Set, error) {
	path := j.results
	if path != textfile.Stdin {
		path = j.locate(path, false, nil)
		if err := checkFresh(path, r); err != nil {
			return nil, withOutput(err, r.output)
		}
	}
	set, err := results.ReadFrom(bytes.NewReader(r.stdout), path)
	switch {
	case err != nil:
		return nil, withOutput(err, r.output)
	case len(set.Arms) > 1:
		return nil, fmt.Errorf("%s holds several sides; make each command report only its own", j.results)
	}
	for _, check := range set.Checks {
		if !check.Passed {
			return nil, withOutput(fmt.Errorf("%s reports a failure of %s: %s", j.results, check.Command, check.Output), r.output)
		}
	}
	return set, nil
}

// checkDirections refuses results whose main figures could not be judged, before any is measured.
func checkDirections(set *measure.Set) error {
	for _, row := range set.Rows {
		for _, s := range row.Series {
			if s.Metric.Primary && s.Metric.DirectionUnknown {
				return fmt.Errorf("%s: %w", row.ID, direction.Unknown(s.Metric))
			}
		}
	}
	return nil
}

// checkFresh refuses results that a run did not write, in whole or in part.
func checkFresh(path string, r result) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("the command did not write %s; give --results the one file that it writes, or - for standard output", path)
	}
	stale := func(path string) error {
		if paths.Changed(path).Before(r.began) {
			return fmt.Errorf("%s is left from an earlier run; delete it, and make the command write it each time", path)
		}
		return nil
	}
	if info.IsDir() { // Criterion's
		return filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "sample.json" && filepath.Base(filepath.Dir(path)) == "new" {
				return stale(path)
			}
			return err
		})
	}
	if err := stale(path); err != nil {
		return err
	}
	now, err := os.ReadFile(path)
	if len(r.oldResults) > 0 && len(now) > len(r.oldResults) && bytes.HasPrefix(now, r.oldResults) {
		return fmt.Errorf("the command adds to %s, so earlier runs would count again; make it replace the file", path)
	}
	return err
}

// reported is a benchmark in the results of one of the plan's rows.
type reported struct {
	row int
	id  measure.ID
}

// resultRows makes a suite's rows of the benchmarks that the commands report.
type resultRows struct {
	*plan
	reported []reported
	// known holds the benchmarks of each job's first run, and siblings the latest run's other readings.
	known    map[*job][]string
	siblings map[int][]runners.Reading
}

// useResults runs each command once, to learn the rows, and gives them to the suite.
func (p *plan) useResults(ctx context.Context, suite *runners.Suite) error {
	r := &resultRows{plan: p, known: map[*job][]string{}}
	p.say("running the commands once, to list their benchmarks")
	suite.Rows = nil
	for row := range p.rows {
		if err := r.list(ctx, suite, row); err != nil {
			return err
		}
	}
	suite.Measure, suite.Probes = r.measure, runners.Probes{}
	suite.Siblings = func() map[int][]runners.Reading { return r.siblings }
	suite.Calibrate = func(ctx context.Context, row int, stored map[string]string) (map[string]string, error) {
		return p.calibrate(ctx, r.reported[row].row, stored)
	}
	suite.BeginRound = func(ctx context.Context, row int, layout int64) error {
		return p.beginRound(ctx, r.reported[row].row, layout)
	}
	suite.Observe = func(ctx context.Context, rows []int, reusing bool) (*observe.Inputs, error) {
		rows = lists.Filter(rows, func(row int) bool { return row < len(r.reported) }) // A control comes after.
		return p.observe(ctx, lists.AddNew(nil, lists.Map(rows, func(row int) int { return r.reported[row].row })...), reusing)
	}
	return nil
}

func (r *resultRows) list(ctx context.Context, suite *runners.Suite, row int) error {
	var ids []measure.ID
	var sets []*measure.Set
	for _, j := range r.jobs[row] {
		ran, err := r.run(ctx, j, placement{}, nil)
		var set *measure.Set
		if err == nil {
			set, err = r.readResults(j, ran)
		}
		if err != nil {
			return fmt.Errorf("%s on %s: %w", r.rows[row], j.arm, err)
		}
		sets = append(sets, set)
		for _, found := range set.Rows {
			if r.known[j] = append(r.known[j], found.Key()); !slices.ContainsFunc(ids, func(id measure.ID) bool { return id.Key() == found.Key() }) {
				ids = append(ids, found.ID)
			}
		}
	}
	if err := cmp.Or(direction.State(r.Better, sets...), cmp.Or(lists.Map(sets, checkDirections)...)); err != nil {
		return err
	}
	for _, id := range ids {
		arms := lists.Map(r.jobs[row], func(j *job) presence.On {
			if slices.Contains(r.known[j], id.Key()) {
				return presence.On{Arm: j.arm, State: presence.Runs}
			}
			return presence.On{Arm: j.arm}
		})
		named := measure.ID{Name: id.Name, Params: id.Params}
		for name, value := range r.rows[row].Params {
			named = collect.WithParam(named, name, value)
		}
		if omission := presence.Omission(arms); omission != nil {
			suite.Omitted = append(suite.Omitted, measure.Row{ID: named, Omission: omission})
		} else {
			suite.Rows, r.reported = append(suite.Rows, named), append(r.reported, reported{row, id})
		}
	}
	return nil
}

func (r *resultRows) measure(ctx context.Context, index, arm int) ([]runners.Reading, error) {
	row := r.reported[index].row
	j := r.jobs[row][arm]
	ran, _, err := r.timedRun(ctx, row, arm)
	if err != nil {
		return nil, err
	}
	set, err := r.readResults(j, ran)
	if err != nil {
		return nil, err
	}
	_ = direction.State(r.Better, set) // Checked with the first runs. A name may be another arm's.
	found := map[string][]runners.Reading{}
	for _, benchmark := range set.Rows {
		if found[benchmark.Key()] = collect.Readings(benchmark); !slices.Contains(r.known[j], benchmark.Key()) {
			return nil, withOutput(fmt.Errorf("%s is in this run's results, and was not in the first; make every run report the same benchmarks", benchmark.ID), ran.output)
		}
	}
	r.siblings = map[int][]runners.Reading{}
	for i, other := range r.reported {
		if other.row != row {
			continue
		} else if r.siblings[i] = found[other.id.Key()]; r.siblings[i] == nil {
			return nil, withOutput(fmt.Errorf("%s was in the first run's results, and has no figure in this one; make every run report the same benchmarks", other.id), ran.output)
		}
	}
	return r.siblings[index], nil
}
