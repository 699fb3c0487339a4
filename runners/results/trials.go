package results

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

// pool joins the trials of one side.
func pool(trials []*measure.Set) (*measure.Set, error) {
	if len(trials) == 1 {
		return trials[0], nil
	}
	restoreSuffixes(trials)
	collect.Respell(trials)
	names := lists.Map(trials, func(trial *measure.Set) string { return trial.Name })
	sources := lists.AddNew(nil, lists.Map(trials, func(trial *measure.Set) string { return trial.Source })...)
	b := collect.New(strings.Join(sources, ", "))
	var checks []measure.Check
	values := map[string]string{}
	for _, trial := range trials {
		for i := range trial.Rows {
			b.Add(collect.KeyOf(&trial.Rows[i]), trial.Rows[i].Series...)
		}
		for _, fact := range trial.Environment {
			b.Fact(fact.Name, fact.Value)
			if first, ok := values[fact.Name]; !ok {
				values[fact.Name] = fact.Value
			} else if first != fact.Value && !slices.Contains([]string{"Go package", "GOMAXPROCS", "Threads"}, fact.Name) {
				b.Warn("trials-differ", fmt.Sprintf("The trials differ in %s (%s, and %s), and are pooled all the same.", fact.Name, first, fact.Value),
					"Pool only runs of the same code on the same kind of host.")
			}
		}
		for _, w := range trial.Warnings {
			if w.Code == "failed-run" || w.Code == "truncated" {
				w.Message = trial.Name + ": " + w.Message
			}
			b.Warn(w.Code, w.Message, w.Remedy)
		}
		checks = append(checks, trial.Failures()...)
	}
	set, err := b.Set()
	if err != nil {
		return nil, err
	}
	set.Name, set.Checks = strings.Join(names, ", "), checks
	if len(names) > 3 {
		set.Name = fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	return set, nil
}

// sameRun reports whether two files are records of one run: a copy, or JMH's log
// and its JSON. Separate runs never agree on so many measured digits.
func sameRun(a, b *measure.Set) bool {
	const enough = 8
	if filepath.Clean(a.Name) == filepath.Clean(b.Name) {
		return true
	}
	if len(a.Rows) != len(b.Rows) {
		return false
	}
	if a.Source == b.Source {
		values := 0
		for i := range a.Rows {
			if !reflect.DeepEqual(a.Rows[i], b.Rows[i]) {
				return false
			}
			for _, s := range a.Rows[i].Series {
				if !s.Metric.Exact && s.Metric.Primary {
					values += s.Samples()
				}
			}
		}
		return values >= enough
	}
	scores := map[string]*measure.Series{}
	for _, row := range a.Rows {
		for i, s := range row.Series {
			scores[row.Key()+s.Metric.Name+s.Metric.Unit] = &row.Series[i]
		}
	}
	for _, row := range b.Rows {
		for _, s := range row.Series {
			if !s.Metric.Primary {
				continue
			}
			other := scores[row.Key()+s.Metric.Name+s.Metric.Unit]
			if other == nil || s.Summary == nil || other.Summary == nil {
				return false
			}
			step := max(s.Metric.Resolution, other.Metric.Resolution)
			if math.Abs(s.Score()-other.Score()) > step || math.Abs(s.Summary.Error-other.Summary.Error) > step {
				return false
			}
		}
	}
	return true
}
