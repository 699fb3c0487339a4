package assess

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// heldBackByMeans reports whether a row is inconclusive only because of its mean costs.
func heldBackByMeans(row report.Ratio, margin float64) bool {
	return row.Means != nil && row.Finding == report.Unclear && row.Low.Known() &&
		compare.Interval{Low: float64(row.Low), High: float64(row.High)}.Finding(margin) != report.Unclear
}

// slowerByMeans reports whether only its mean costs show a row to be slower.
func slowerByMeans(row report.Ratio) bool {
	return row.Means != nil && row.Finding == report.Slower && row.High >= 1
}

// meansDisagree reports whether the mean costs decided a row's finding, or differ from
// its speedup by more than the margin and lie outside its interval.
func meansDisagree(row report.Ratio, margin float64) bool {
	if row.Means == nil {
		return false
	}
	mean := report.Number(row.Means.Speedup)
	gap := math.Abs(math.Log(float64(mean/row.Speedup))) / math.Log1p(margin)
	return heldBackByMeans(row, margin) || slowerByMeans(row) || gap > 2 || (gap > 1 && (mean < row.Low || mean > row.High))
}

// shownRow is a row as the finding speaks of it.
type shownRow struct {
	report.Ratio
	// byMeans says that its figures are those of the mean costs, and so not the table's.
	byMeans bool
}

// asShown gives a row the figures that its finding rests on.
func (a *Assessment) asShown(row report.Ratio, e compare.Estimate) shownRow {
	if slowerByMeans(row) {
		i := e.Means().Interval(a.Options.Alpha)
		row.Speedup, row.Low, row.High = report.Number(row.Means.Speedup), report.Number(i.Low), report.Number(i.High)
		return shownRow{row, true}
	}
	return shownRow{row, false}
}

// meanCostWorse is a clause about the row whose mean cost is furthest above what its
// speedup suggests, or "" if none is by more than the margin.
func (a *Assessment) meanCostWorse(shown []shownRow) string {
	gap := func(r report.Ratio) float64 { return float64(r.Speedup) / r.Means.Speedup }
	rows := lists.Filter(lists.Map(shown, func(r shownRow) report.Ratio { return r.Ratio }), func(r report.Ratio) bool {
		return r.Means != nil && r.Low.Known() && r.Means.High < 1 && gap(r) > 1+a.Options.Margin
	})
	if len(rows) == 0 {
		return ""
	}
	worst, where := slices.MaxFunc(rows, func(x, y report.Ratio) int { return cmp.Compare(gap(x), gap(y)) }), ""
	if len(a.pairs) > 1 {
		where = " in " + a.label(worst)
	}
	return fmt.Sprintf("; a few slow processes leave it %.2f× the speed of %s by mean cost%s", worst.Means.Speedup, worst.Base.Arm, where)
}
