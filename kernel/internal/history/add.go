package history

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
)

// Addition is what [Folder.Add] did.
type Addition struct {
	Commit string `json:"commit"`
	Rows   int    `json:"rows"`
	// Repeated says that the history already had these very results, and is unchanged.
	Repeated bool `json:"repeated"`
}

// Add stores a set as the results of a commit. HostName, if not empty, says where they were measured.
func (f Folder) Add(ctx context.Context, set *measure.Set, name, hostName string) (Addition, error) {
	if len(set.Arms) > 1 {
		return Addition{}, fmt.Errorf("%s has the arms %s; choose one, as in %s:%s", set.Name, report.List(set.ArmNames(), 5), set.Name, set.Arms[len(set.Arms)-1].Name)
	}
	if _, found := commitColumn(set); found {
		return Addition{}, fmt.Errorf("%s has a column of commits, so it is a history itself; give it to `perfnb history show`", set.Name)
	}
	commit, err := commits.Find(ctx, ".", name)
	if err != nil {
		return Addition{}, err
	}
	e, err := newEntry(ctx, commit)
	if err != nil {
		return Addition{}, err
	}
	private, added := newScrubber(), Addition{Commit: commit.Hash}
	e.Environment = importedEnvironment(set, hostName)
	for _, check := range set.Failures() {
		e.Failures = append(e.Failures, failure{private.Text(check.Command), private.Output(check.Output)})
	}
	for _, row := range set.Rows {
		before := len(e.results)
		for _, s := range row.Series {
			if value := s.Score(); !row.Ruler && s.Lost == 0 && report.Number(value).Known() {
				e.results = append(e.results, result{row: newRowMetric(private.id(row.ID), s.Metric), value: value, base: math.NaN(), stdErr: math.NaN()})
			}
		}
		added.Rows += min(1, len(e.results)-before)
	}
	if len(e.results) == 0 {
		return added, fmt.Errorf("%s has no result that is a number; check that the benchmarks ran", set.Name)
	}
	if added.Repeated, err = f.check(e); err != nil {
		return added, fmt.Errorf("%s was not added: %w", set.Name, err)
	} else if added.Repeated {
		return added, nil
	} else if err := f.prepare(); err != nil {
		return added, err
	}
	return added, f.write(e)
}

// check refuses results that cannot be compared with the history's, and reports whether it has them already.
func (f Folder) check(e *entry) (repeated bool, err error) {
	if !f.Exists() {
		return false, nil
	}
	h, err := f.Load(Selection{})
	if err != nil {
		return false, err
	}
	known := map[string][]timeline.Row{}
	for _, row := range h.Rows {
		known[row.Key()] = append(known[row.Key()], row)
	}
	for _, r := range e.results {
		fits := func(row timeline.Row) bool {
			_, ok := measure.Convert(r.row.Metric.Unit, row.Metric.Unit)
			return ok && row.Metric.Name == r.row.Metric.Name
		}
		if rows := known[r.row.Key()]; r.row.Metric.Primary && len(rows) > 0 && !slices.ContainsFunc(rows, fits) {
			return false, fmt.Errorf("it gives %s as %s, but the history %s has it as %s; measure it in the same units, or start another history with --name",
				r.row.ID, describeUnit(r.row.Metric), f.Name, describeUnit(rows[0].Metric))
		}
	}
	data, err := e.marshal()
	if err != nil {
		return false, err
	}
	entries, err := f.entries()
	return slices.ContainsFunc(entries, func(other *entry) bool {
		if other.Commit != e.Commit {
			return false
		}
		body, _ := other.body() // It has just been read.
		return bytes.Equal(body, withoutHeader(data))
	}), err
}

func describeUnit(m measure.Metric) string {
	if m.Unit == "" {
		return m.Name + " with no unit"
	}
	return m.Name + " in " + m.Unit
}

// passing names the facts that change while the host and the toolchain stay the same.
var passing = []string{"Load average at start", "Builds reused", "Memory", "Memory limit (cgroup)", "Go package"}

func lasting(facts []measure.Fact) []measure.Fact {
	private := newScrubber()
	return lists.Map(lists.Filter(facts, func(f measure.Fact) bool { return !slices.Contains(passing, f.Name) }),
		func(f measure.Fact) measure.Fact { return measure.Fact{Name: f.Name, Value: private.Text(f.Value)} })
}

// importedEnvironment says where a file was measured. One that does not name its CPU is
// most likely added by the job that measured it.
func importedEnvironment(set *measure.Set, hostName string) []measure.Fact {
	facts := lasting(set.Environment)
	if hostName = strings.TrimSpace(hostName); hostName != "" {
		return append(facts, measure.Fact{Name: "Host", Value: hostName})
	} else if measure.FactValue(facts, "CPU") == "" {
		return append(facts, measure.Fact{Name: "CPU where it was added", Value: measure.FactValue(host.Facts(), "CPU")})
	}
	return facts
}
