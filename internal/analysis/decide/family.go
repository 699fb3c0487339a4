package decide

import (
	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/lists"
)

// Tabulate lays pairs out as results. Together they give the [Family] of
// comparisons that a difference must survive to be confirmed.
func Tabulate(set *measure.Set, pairs []compare.Pair, margin, alpha float64) *report.Results {
	results := &report.Results{Margin: margin, Alpha: alpha, Rows: make([]report.Ratio, len(pairs))}
	family := Family(set, pairs)
	for i, pair := range pairs {
		results.Rows[i] = pair.Estimate.Row(set.Rows[pair.Row].ID, margin, alpha, family)
	}
	return results
}

// Family returns how many comparisons of the whole experiment could be wrong, given
// those of a set, which may lack some shards.
func Family(set *measure.Set, pairs []compare.Pair) int {
	comparisons := len(lists.Filter(pairs, func(p compare.Pair) bool { return p.Estimate.Estimator != report.NoEstimator }))
	if len(set.MissingShards()) == 0 {
		return comparisons
	}
	here := lists.Filter(set.Rows, func(r measure.Row) bool { return !r.Ruler })
	elsewhere := hosts.Elsewhere(set, lists.Filter(set.Division, func(p measure.Placement) bool { return !p.Ruler }))
	return withMissingShards(comparisons, len(here), elsewhere)
}

// withMissingShards adds to a count of comparisons those of the missing shards. It
// takes a row there to have as many as a row here, so that the shards' shares of the
// error rate add up to no more than all of it.
func withMissingShards(comparisons, rowsHere, rowsElsewhere int) int {
	return comparisons + (comparisons*rowsElsewhere+rowsHere-1)/max(rowsHere, 1)
}
