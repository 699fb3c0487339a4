package journal

import (
	"cmp"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// SetTurns gives a row its design. The log holds figures as they were read and a set holds them
// corrected by [measure.Turns].Slowing, so the rounds from before a trial are corrected now.
func SetTurns(row *measure.Row, turns *measure.Turns) {
	before := slowing(row)
	if row.Turns = turns; turns.Slowing == 0 {
		return
	}
	for _, series := range row.Series {
		for i := range series.Processes {
			series.Processes[i].Values = corrected(series.Metric, series.Processes[i].Values, turns.Slowing/before)
		}
	}
}

func slowing(row *measure.Row) float64 {
	if row.Turns == nil {
		return 1
	}
	return cmp.Or(row.Turns.Slowing, 1)
}

// corrected takes a slowing out of the primary metric, which the trial saw, and out of Go's rate, which follows from it.
func corrected(metric measure.Metric, values []float64, slowing float64) []float64 {
	if slowing == 1 || metric.IsCount() || !metric.Primary && metric.Unit != "MB/s" {
		return values
	} else if !metric.HigherIsBetter {
		slowing = 1 / slowing
	}
	return lists.Map(values, func(v float64) float64 { return v * slowing })
}
