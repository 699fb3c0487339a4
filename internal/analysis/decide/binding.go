package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/internal/lists"
)

// binding is a hypothesis with its rows and arms found in a set. They are fixed
// before any data is seen, and with them the number of comparisons.
type binding struct {
	hypothesis.Terms
	// declared is its text before any default margin was filled in.
	declared string
	// chosen indexes the rows spoken of, and others the row that each is compared with.
	chosen, others []int
	arms           []string
	// reference is the arm compared with, or "" when that is each arm itself.
	reference string

	// In a shard or a merge, named holds the matching rows of the whole
	// experiment, and chosen each host's copies of them. absent names those with
	// no copy, and elsewhere counts the copies that missing shards have.
	layout    *hosts.Layout
	named     []int
	absent    []string
	elsewhere int

	// cached holds the parts of the last look, since most rows of a large suite get
	// no round between two looks.
	cached   map[partKey]cachedParts
	comparer *compare.Comparer
}

func judgesControlRow(h hypothesis.Terms) bool {
	return h.Kind == hypothesis.Control && h.Rows.Pattern == measure.ControlRow && len(h.Rows.Filters) == 0 &&
		h.Metric == "" && h.Arm == "" && h.ThanRow == nil
}

// bind finds a hypothesis's rows and arms. controlled says that some control judges the
// control row. A claim's wildcard then leaves that row out, since the change cannot reach it.
func bind(h hypothesis.Terms, set *measure.Set, controlled bool) (b binding, err error) {
	b.Terms, b.cached = h, map[partKey]cachedParts{}
	if err := h.Validate(); err != nil || h.Kind == hypothesis.Check {
		return b, err
	}
	if b.chosen, err = h.Rows.Choose(set); err != nil {
		return b, err
	}
	isControl := func(row int) bool { return set.Rows[row].Name == measure.ControlRow }
	if controlled && h.Kind == hypothesis.Claim && strings.ContainsAny(h.Rows.Pattern, "*?") {
		if treated := slices.DeleteFunc(slices.Clone(b.chosen), isControl); len(treated) > 0 {
			b.chosen = treated
		}
	}
	b.others = b.chosen
	if h.ThanRow != nil {
		candidates, err := h.ThanRow.Choose(set)
		if err != nil {
			return b, err
		}
		b.others = make([]int, len(b.chosen))
		for i, row := range b.chosen {
			if b.others[i], err = h.ThanRow.Partner(set, candidates, row); err != nil {
				return b, err
			}
		}
	}
	return b, b.bindArms(set)
}

func (b *binding) bindArms(set *measure.Set) error {
	names := set.ArmNames()
	for _, name := range []string{b.Arm, b.ThanArm} {
		if name != "" && !slices.Contains(names, name) {
			return fmt.Errorf("there is no arm %q; the arms are %s", name, report.List(names, 8))
		}
	}
	b.reference = b.ThanArm
	betweenArms := !b.IsBound() && b.ThanRow == nil
	if betweenArms && b.reference == "" {
		b.reference = names[0]
	}
	switch {
	case b.Arm != "":
		b.arms = []string{b.Arm}
	case betweenArms:
		b.arms = slices.DeleteFunc(names, func(name string) bool { return name == b.reference })
	default:
		b.arms = names[min(1, len(names)-1):]
	}
	if betweenArms && (len(b.arms) == 0 || b.arms[0] == b.reference) {
		return fmt.Errorf("this compares the arm %s with itself; name another arm, use `than row`, or state a bound", b.reference)
	}
	return nil
}

func (b *binding) rowParts(set *measure.Set, row, other int, arm string) ([]part, error) {
	reference := cmp.Or(b.reference, arm)
	if !set.Rows[row].HasArm(arm) || !set.Rows[other].HasArm(reference) {
		return nil, nil
	}
	chosen, err := b.series(&set.Rows[row], arm)
	if err != nil {
		return nil, err
	}
	if own, _ := b.series(&set.Rows[other], reference); len(chosen) == 0 && len(own) > 0 && b.Metric != "" {
		return nil, fmt.Errorf("%s has %s on %s but not on %s; measure both alike, or exclude it", set.Rows[row].ID, own[0].Metric.Name, reference, arm)
	}
	var parts []part
	for _, series := range chosen {
		p := part{id: set.Rows[row].ID, rows: []int{row, other}, members: []int{row}, arm: arm, metric: series.Metric}
		p.processes, p.censored, p.lost = len(series.Processes), series.Censored(), series.Lost
		p.corrected = (b.IsBound() || row != other) && !series.Metric.IsCount() && (isSlowed(&set.Rows[row]) || isSlowed(&set.Rows[other]))
		if b.IsBound() {
			var ok bool
			if p.claim, ok = b.levels(series.Metric); !ok {
				return nil, fmt.Errorf("%s is measured in %s, so its bound cannot be in %s", series.Metric.Name, series.Metric.Unit, b.Unit)
			}
			p.level = new(b.comparer.Mean(row, series))
			parts = append(parts, p)
			continue
		}
		base := compare.Counterpart(&set.Rows[other], series, reference)
		if base == nil && b.Metric == "" {
			continue // a mode that only one side was run in
		}
		if base == nil {
			return nil, fmt.Errorf("%s has no metric %s on %s", set.Rows[other].ID, b.Metric, reference)
		}
		estimate, err := b.comparer.Ratio(row, base, series)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.id, err)
		}
		if err := b.checkMetric(estimate.Metric); err != nil && b.coversAllRows() && b.Metric == "" && !estimate.Metric.DirectionUnknown {
			continue // a row with no time must not keep the others from being judged
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", p.id, err)
		}
		p.censored, p.lost = p.censored+base.Censored(), p.lost+base.Lost
		p.ratio, p.claim = &estimate, b.speedups(&estimate)
		parts = append(parts, p)
	}
	return parts, nil
}

func isSlowed(row *measure.Row) bool { return row.Turns != nil && row.Turns.Slowing != 0 }

// checkMetric refuses the statements that could never hold of a metric.
func (b *binding) checkMetric(metric measure.Metric) error {
	switch directed := b.Relation != hypothesis.Same && b.Relation != hypothesis.Equal; {
	case metric.DirectionUnknown && directed:
		return direction.Unknown(metric)
	case metric.Neutral && directed:
		return fmt.Errorf("%s has no better direction; use same, equal or a bound", metric.Name)
	case b.Relation == hypothesis.Equal && !metric.IsCount():
		return fmt.Errorf("%s is not a count, so it can never be shown equal; use `same within 1%%`", metric.Name)
	}
	return nil
}

// geomeans joins the parts of one arm. There is one unless hosts repeat rows.
func (b *binding) geomeans(members []part) (wholes []part) {
	pairs := lists.Map(members, func(m part) compare.Pair { return compare.Pair{Row: m.members[0], Estimate: *m.ratio} })
	for _, g := range b.layout.Geomeans(pairs) {
		whole := part{arm: members[0].arm, metric: members[0].metric, ratio: &g.Estimate, partial: len(b.absent) > 0}
		whole.id.Name, whole.claim = fmt.Sprintf("%s (%s)", g.Name, b.ID), b.speedups(whole.ratio)
		if whole.partial {
			whole.id.Name = fmt.Sprintf("%s (part of %s)", g.Name, b.ID)
		}
		whole.processes = g.Estimate.Rounds()
		for _, i := range g.Members {
			m := members[i]
			whole.censored, whole.lost = whole.censored+m.censored, whole.lost+m.lost
			whole.rows, whole.members = append(whole.rows, m.rows...), append(whole.members, m.members...)
		}
		wholes = append(wholes, whole)
	}
	return wholes
}

// metricKinds lists, for a word that suits several harnesses, the names and units
// that it may stand for, the best first. JMH counts bytes but not allocations.
var metricKinds = map[string][]string{
	"allocs": {"allocs/op", "gc.alloc.rate.norm", "B/op"},
	"memory": {"B/op", "gc.alloc.rate.norm", "peak memory"},
}

// series returns the series that the hypothesis speaks of in one row and arm. A
// kind of metric may have none in some rows.
func (b *binding) series(row *measure.Row, arm string) ([]*measure.Series, error) {
	if names, isKind := metricKinds[b.Metric]; isKind && row.Find(b.Metric, arm) == nil {
		for _, name := range names {
			if found, _ := seriesOf(row, arm, name); len(found) == 1 {
				return found, nil
			}
		}
		return nil, nil
	}
	found, names := seriesOf(row, arm, b.Metric)
	if b.Metric != "" && len(found) != 1 {
		return nil, fmt.Errorf("%q must name one metric of %s on %s, but names %d; the metrics are %s",
			b.Metric, row.ID, arm, len(found), report.List(names, 12))
	}
	return found, nil
}

// seriesOf returns an arm's series with a name or a unit, or its primary ones
// for "". It also lists all the arm's metrics.
func seriesOf(row *measure.Row, arm, metric string) (found []*measure.Series, names []string) {
	if named := row.Find(metric, arm); named != nil {
		return []*measure.Series{named}, nil
	}
	for i := range row.Series {
		s := &row.Series[i]
		if s.Arm != arm {
			continue
		}
		if (metric == "" && s.Metric.Primary) || (metric != "" && s.Metric.Unit == metric) {
			found = append(found, s)
		}
		if metric != "" {
			names = append(names, fmt.Sprintf("%s (%s)", s.Metric.Name, s.Metric.Unit))
		}
	}
	return found, names
}
