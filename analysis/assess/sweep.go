package assess

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// sweep names a benchmark that was measured at several values of one numeric parameter.
type sweep struct{ title, row, param, metric, unit string }

// sweepPoint is the series that a sweep has at the value x.
type sweepPoint struct {
	sweep
	x      float64
	series *measure.Series
}

// sweepBlocks draws time against each parameter that takes three or more numbers.
func (a *Assessment) sweepBlocks() []report.Block {
	var all []sweepPoint
	a.eachSeries(true, math.MaxInt, func(row *measure.Row, s *measure.Series, _ *measure.Design) {
		for _, param := range slices.Sorted(maps.Keys(row.Params)) {
			x, ok := parseSize(row.Params[param])
			if !ok {
				continue
			}
			rest := measure.ID{Name: row.Name, Params: maps.Clone(row.Params)}
			delete(rest.Params, param)
			title := rest.String()
			if row.Host > 0 { // a line across hosts would show how they differ, not what the parameter does
				title = fmt.Sprintf("%s, on host %d,", title, row.Host)
			}
			all = append(all, sweepPoint{sweep{title, rest.Key(), param, s.Metric.Name, s.Metric.Unit}, x, s})
		}
	})
	var blocks []report.Block
	for _, points := range lists.Group(all, func(p sweepPoint) sweep { return p.sweep }) {
		if s := points[0].sweep; len(points) >= 3*len(a.Set.Arms) && len(blocks) < maxSweeps {
			blocks = append(blocks, report.Block{
				Section: report.SectionResults, Title: s.title + " by " + s.param, Detail: len(blocks) > 0, Chart: s.chart(points),
				Caption: "Whiskers run from the fastest process to the slowest. They include drift that pairing cancels, " +
					"so judge differences by the speedups, not by overlap.",
			})
		}
	}
	return blocks
}

// logSpan is the ratio of largest to smallest from which an axis is logarithmic.
const logSpan = 30

var sizePattern = regexp.MustCompile(`^([-+.0-9eE]+)([kKMG]?)(i?)B?$`)

// parseSize reads a number that may have a size's suffix, as in 4kB or 1Mi.
func parseSize(text string) (float64, bool) {
	m := sizePattern.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	step := 1000.0
	if m[3] != "" {
		step = 1024
	}
	v, err := strconv.ParseFloat(m[1], 64)
	return v * math.Pow(step, map[string]float64{"k": 1, "K": 1, "M": 2, "G": 3}[m[2]]), err == nil
}

func (s sweep) chart(points []sweepPoint) *report.Chart {
	slices.SortStableFunc(points, func(p, q sweepPoint) int { return cmp.Compare(p.x, q.x) })
	chart, metric := &report.Chart{}, points[0].series.Metric
	factor, unit := 1.0, metric.Unit
	if middle := points[len(points)/2].series.Score(); middle > 0 {
		factor, unit = report.Rescale(middle, unit)
		factor /= middle
	}
	lowest, highest := math.Inf(1), 0.0
	for _, p := range points {
		mean := p.series.Score()
		low, high := mean, mean
		for _, process := range p.series.Processes {
			low, high = min(low, process.Mean()), max(high, process.Mean())
		}
		l := layer(chart, report.Layer{Name: p.series.Arm, Mark: report.Line})
		l.X, l.Y = append(l.X, report.Number(p.x)), append(l.Y, report.Number(mean*factor))
		l.Low, l.High = append(l.Low, report.Number(low*factor)), append(l.High, report.Number(high*factor))
		lowest, highest = min(lowest, low), max(highest, high)
	}
	first, last := points[0].x, points[len(points)-1].x
	chart.X = report.Axis{Label: s.param, Log: first > 0 && last/first >= logSpan}
	chart.Y = report.Axis{Label: fmt.Sprintf("%s (%s)", metric.Name, unit), Log: lowest > 0 && highest/lowest >= logSpan, FromZero: true}
	return chart
}
