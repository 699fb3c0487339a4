package compare

import (
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
)

// Pair is the comparison of one metric of one row between the base and one
// other arm.
type Pair struct {
	// Row indexes the set's rows.
	Row      int
	Estimate Estimate
}

// Metrics chooses which metrics [Arms] compares.
type Metrics int

// The choices. Rulers are in neither.
const (
	Primary Metrics = iota
	Secondary
)

// countPairs returns about how many pairs [Arms] will find.
func countPairs(set *measure.Set, metrics Metrics) (count int) {
	for i := range set.Rows {
		for j := range set.Rows[i].Series {
			if s := &set.Rows[i].Series[j]; s.Metric.Primary == (metrics == Primary) && s.Arm != set.Arms[0].Name {
				count++
			}
		}
	}
	return count
}

// Arms compares each arm of a set with its base, in the rows that are not
// omitted. It also names the comparisons that could not be made, so that none is
// dropped silently.
func Arms(set *measure.Set, metrics Metrics) (pairs []Pair, skipped []string) {
	base, comparer := set.Arms[0].Name, NewComparer(set)
	pairs = slices.Grow(pairs, countPairs(set, metrics))
	for i := range set.Rows {
		row := &set.Rows[i]
		if row.Ruler || row.Omission != nil {
			continue
		}
		if row.Identical && metrics == Primary {
			for _, arm := range set.Arms[1:] {
				pairs = append(pairs, Pair{i, Identical(measure.Metric{Name: "time", Primary: true}, base, arm.Name)})
			}
		}
		for j := range row.Series {
			series := &row.Series[j]
			if series.Metric.Primary != (metrics == Primary) {
				continue
			}
			skip := func(why any) {
				name := row.String()
				if metrics == Secondary {
					name += " " + series.Metric.Name
				}
				skipped = append(skipped, fmt.Sprintf("%s (%v)", name, why))
			}
			if series.Arm != base {
				if Counterpart(row, series, base) == nil {
					skip("not in " + base)
				}
				continue
			}
			for _, arm := range set.Arms[1:] {
				other := Counterpart(row, series, arm.Name)
				if other == nil {
					skip("not in " + arm.Name)
				} else if estimate, err := comparer.Ratio(i, series, other); err != nil {
					skip(err)
				} else {
					pairs = append(pairs, Pair{i, estimate})
				}
			}
		}
	}
	return pairs, skipped
}
