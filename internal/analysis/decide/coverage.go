package decide

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
)

type partKey struct {
	row, other int
	arm        string
}

type cachedParts struct {
	// runs counts the processes of both rows that the parts rest on.
	runs  int
	parts []part
}

// coverage is what a set's present data gives a hypothesis.
type coverage struct {
	parts []part
	// lacking names the chosen rows that a side lacks, and unmeasured those whose
	// figures are needed although they took no rounds.
	lacking, unmeasured []string
	// waiting holds the rows that have had no round, which only a claim about every row can do without.
	waiting []int
	// omitted holds the rows of the whole experiment that are passed over.
	omitted []int
}

// cover estimates each part of the hypothesis.
func (b *binding) cover(set *measure.Set) (c coverage, err error) {
	c.parts = make([]part, 0, len(b.arms)*len(b.chosen))
	for _, arm := range b.arms {
		start, lacked := len(c.parts), len(c.lacking)
		for i := range b.chosen {
			if err := b.coverRow(&c, set, b.chosen[i], b.others[i], arm); err != nil {
				return c, err
			}
		}
		switch none := len(c.parts) == start; {
		case none && len(c.lacking) > lacked && metricKinds[b.Metric] != nil:
			return c, fmt.Errorf("no row has a metric of %s (%s); measure with Go's -benchmem or JMH's -prof gc", b.Metric, strings.Join(metricKinds[b.Metric], ", "))
		case none && len(c.lacking) > lacked && set.Design == nil:
			return c, fmt.Errorf("no row that matches %s was measured on both sides", b.Rows)
		case !none && b.Quantifier == hypothesis.Geomean:
			c.parts = append(c.parts[:start], b.geomeans(c.parts[start:])...)
		}
	}
	c.omitted = unique(c.omitted)
	return c, nil
}

func (b *binding) coverRow(c *coverage, set *measure.Set, row, other int, arm string) error {
	own := &set.Rows[row]
	if omission := cmp.Or(own.Omission, set.Rows[other].Omission); omission != nil {
		// A wildcard passes over an omitted row. A row that is named outright counts as lacking.
		if omission.Reason == measure.Excluded || strings.ContainsAny(b.Rows.Pattern, "*?") {
			c.omitted = append(c.omitted, b.layout.Origin[row])
		} else {
			c.lacking = append(c.lacking, own.String())
		}
		return nil
	}
	if own.Identical || set.Rows[other].Identical {
		if b.needsFigures() {
			c.unmeasured = append(c.unmeasured, own.String())
			return nil
		}
		estimate := compare.Identical(measure.Metric{Name: cmp.Or(b.Metric, "time"), Primary: b.Metric == ""}, b.reference, arm)
		c.parts = append(c.parts, part{
			id: own.ID, rows: []int{row}, members: []int{row}, arm: arm, metric: estimate.Metric, ratio: &estimate, claim: b.speedups(&estimate),
		})
		return nil
	}
	if set.Design != nil && len(own.Series) == 0 {
		if c.waiting = append(c.waiting, row); b.coversAllRows() {
			return nil
		}
		return unfinished(own)
	}
	key, runs := partKey{row, other, arm}, len(own.Runs)+len(set.Rows[other].Runs)
	found := b.cached[key]
	if found.runs != runs || runs == 0 {
		parts, err := b.rowParts(set, row, other, arm)
		if err != nil {
			return err
		}
		found = cachedParts{runs, parts}
		b.cached[key] = found
	}
	if len(found.parts) == 0 {
		c.lacking = append(c.lacking, own.String())
	}
	c.parts = append(c.parts, found.parts...)
	return nil
}

func unfinished(row *measure.Row) error {
	return fmt.Errorf("%s has no finished round; finish the experiment %s", row.ID, ByResuming)
}

// CheckFinished returns an error if the experiment was cut short before some row had a round.
func (r *Ruling) CheckFinished() error {
	for _, o := range r.outcomes {
		if len(o.waiting) > 0 && r.judge.set.Design.Stopped == "" {
			return o.Errorf("%w", unfinished(&r.judge.set.Rows[o.waiting[0]]))
		}
	}
	return nil
}

// Waiting returns the rows of an experiment that could be measured, and have had no round.
func Waiting(set *measure.Set) (rows []*measure.Row) {
	for i := range set.Rows {
		if row := &set.Rows[i]; set.Design != nil && row.Measurable() && !row.Ruler && len(row.Series) == 0 {
			rows = append(rows, row)
		}
	}
	return rows
}
