package journal

import (
	"cmp"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// SetTurns gives a row its design. The log holds figures as they were read and a set holds them
// corrected by [measure.Turns].Slowing, so the row's earlier rounds are corrected anew.
func SetTurns(row *measure.Row, turns *measure.Turns) {
	before := slowing(row)
	row.Turns = turns
	for _, series := range row.Series {
		for i := range series.Processes {
			series.Processes[i].Values = corrected(series.Metric, series.Processes[i].Values, slowing(row)/before)
		}
	}
}

func slowing(row *measure.Row) float64 {
	if row.Turns == nil {
		return 1
	}
	return cmp.Or(row.Turns.Slowing, 1)
}

// corrected returns a time or a rate as it would be without a slowing, and other metrics as they are.
func corrected(metric measure.Metric, values []float64, slowing float64) []float64 {
	_, isTime := measure.Convert(metric.Unit, "s")
	if slowing == 1 || !isTime && !strings.HasSuffix(metric.Unit, "/s") {
		return values
	} else if isTime {
		slowing = 1 / slowing
	}
	return lists.Map(values, func(v float64) float64 { return v * slowing })
}
