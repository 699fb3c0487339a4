package hotspots

import (
	"math"
	"strconv"

	"github.com/perfnb/perfnb/analysis/report"
)

// The most rows in a table, unless Options.Top asks for more.
const (
	maxMethods       = 200
	maxThreadMethods = 40
)

// first returns the items that a table of at most so many rows has room for.
func first[T any](o Options, items []T, limit int) []T {
	return items[:min(len(items), max(limit, o.Top))]
}

// points writes a fraction in percentage points, with a second decimal only
// where one would show nothing.
func points(fraction float64) string {
	if size := math.Abs(fraction); size > 0 && size < 0.00095 {
		return strconv.FormatFloat(100*fraction, 'f', 2, 64)
	}
	return strconv.FormatFloat(100*fraction, 'f', 1, 64)
}

func shareCell(share float64) report.Cell { return report.Value(share, points(share)+"%") }

func intervalText(share Estimate) string { return points(share.Low) + "–" + points(share.High) + "%" }

func intervalCell(share Estimate) report.Cell { return report.Text(intervalText(share)) }

// amountCell shows a weight, or a count of samples if weights are unknown.
func (s *selection) amountCell(count, weight int64) report.Cell {
	if !s.weighted {
		return report.Count(int(count))
	}
	if weight == 0 {
		return report.Value(0, "0")
	}
	return report.Value(float64(weight), report.Quantity(float64(weight), s.unit()))
}

// amountTitle heads a column of amountCell.
func (s *selection) amountTitle() string {
	return map[string]string{"samples": "samples", "B": "size", "ns": "time"}[s.unit()]
}

// truncationNote says that a table is cut short, if it is.
func truncationNote(shown, all int, noun string) string {
	if shown >= all {
		return ""
	}
	return "The table lists " + report.Count(shown).Text + " of " + report.Plural(all, noun) + "."
}

func (f Finding) tone() report.Tone {
	return map[Finding]report.Tone{More: report.Bad, Less: report.Good}[f]
}
