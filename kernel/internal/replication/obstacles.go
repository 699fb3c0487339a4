package replication

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/remedies"
	"github.com/perfnb/perfnb/internal/spec"
)

// examine looks for a reason why agreement between the two runs of an
// experiment, or disagreement, would mean nothing.
func (p pair) examine(started time.Time) Experiment {
	e := Experiment{Name: p.name(), Exploratory: p.original != nil && p.original.card.Exploratory}
	obstacle := func(outcome Outcome, reason, remedy string) Experiment {
		e.Obstacle, e.Reason, e.Remedy = outcome, reason, remedy
		return e
	}
	switch {
	case p.original == nil:
		return obstacle(Added, "only the rerun has this experiment", "")
	case p.rerun == nil:
		return obstacle(Missing, "the rerun lacks this experiment", "See in the rerun's report why its cell left it out.")
	case p.original.heaps != nil && p.rerun.heaps != nil:
		return obstacle(p.heapObstacle(started))
	case !p.measured():
		return obstacle(NotMeasured, "its verdict comes with no measurements, so it cannot be worked out", "Compare the two reports by eye.")
	case p.original.Set.Design == nil || p.rerun.Set.Design == nil:
		return obstacle(NotMeasured, "it analyses result files, which perfnb did not measure",
			"To test it on this host, measure the two sides with `perfnb ab`.")
	case p.rerun.Set.Design.Started.Before(started):
		return obstacle(NotMeasured, "the rerun read measurements that were stored earlier", "Make the notebook measure them rather than load them.")
	}
	for _, doubt := range []func() (string, string){p.otherCode, p.otherRows, p.otherQuestions, p.failedControls} {
		if reason, remedy := doubt(); reason != "" {
			return obstacle(Inconclusive, reason, remedy)
		}
	}
	return e
}

func (p pair) heapObstacle(started time.Time) (_ Outcome, reason, remedy string) {
	a, b := p.original.heaps, p.rerun.heaps
	switch {
	case slices.ContainsFunc(b.Programs, func(x remedies.Program) bool { return x.Started.Before(started) }):
		return NotMeasured, "the rerun read heaps that were dumped earlier", "Make the notebook sample the programs rather than read their dumps."
	case !slices.EqualFunc(a.Programs, b.Programs, func(x, y remedies.Program) bool { return x.Name == y.Name }):
		return Inconclusive, "the rerun sampled other programs", "Run it with the original's parameters."
	}
	return "", "", ""
}

func (p pair) otherCode() (reason, remedy string) {
	a, b := spec.Revisions(p.original.Set), spec.Revisions(p.rerun.Set)
	switch {
	case a.Base != b.Base || a.Head != b.Head:
		return fmt.Sprintf("the original measured the commits %.10s..%.10s, and the rerun %.10s..%.10s", a.Base, a.Head, b.Base, b.Head),
			"Name the original's commits in the notebook, or in its parameters with -p."
	case (a.Uncommitted || b.Uncommitted) && a.Hash != b.Hash:
		return "the uncommitted work that was measured is not the same in the two runs",
			fmt.Sprintf("Check out %.10s and apply that work without committing it, or ask its author for a report of two commits.", a.Head)
	}
	return "", ""
}

// otherRows matters because "all" can hold, and "any" be refuted, for want of a row.
func (p pair) otherRows() (reason, remedy string) {
	labels := func(s *study) (keys map[string]string) {
		keys = map[string]string{}
		for _, row := range s.Set.Rows {
			if !row.Ruler && row.Omission == nil && (len(row.Series) > 0 || row.Identical || s.Set.Design != nil && s.Set.Design.Stopped != "") { // a FAIL may spare a row
				id := s.whole(row.ID)
				keys[id.Key()] = id.String()
			}
		}
		for _, arm := range s.Set.Arms {
			keys["\x02"+arm.Name] = "the arm " + arm.Name
		}
		return keys
	}
	only := func(these, others map[string]string) (names []string) {
		for key, label := range these {
			if _, shared := others[key]; !shared {
				names = append(names, label)
			}
		}
		slices.Sort(names)
		return names
	}
	a, b := labels(p.original), labels(p.rerun)
	var clauses []string
	if lost := only(a, b); len(lost) > 0 {
		clauses = append(clauses, "lacks "+report.List(lost, 4))
	}
	if gained := only(b, a); len(gained) > 0 {
		clauses = append(clauses, "adds "+report.List(gained, 4))
	}
	if len(clauses) == 0 {
		return "", ""
	}
	return "the rerun " + strings.Join(clauses, ", and "), "Run it with the original's source and parameters, from the same folder."
}

func (p pair) otherQuestions() (reason, remedy string) {
	if a, b := p.original.Results, p.rerun.Results; a.Margin != b.Margin || a.Alpha != b.Alpha {
		return "the two runs were judged with different margins or error rates", "Run it with the original's parameters."
	}
	return "", ""
}

func (p pair) failedControls() (reason, remedy string) {
	for i, s := range []*study{p.original, p.rerun} {
		for _, score := range s.card.Hypotheses {
			if score.Kind != "control" || score.Result == report.Holds {
				continue
			}
			// The scorecard says what would settle one that is merely open.
			if score.Result == report.Refuted {
				remedy = "Something other than the change differs between its arms; find that first."
			}
			return fmt.Sprintf("the control “%s” is %s in the %s", score.ID, score.Result, runNames[i]), remedy
		}
	}
	return "", ""
}

var runNames = [2]string{"original", "rerun"}
