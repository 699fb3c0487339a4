package assess

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// sweep names a benchmark that was measured at several values of one numeric parameter.
type sweep struct{ title, row, param, metric, unit string }

// sweepPoint is what one arm of a sweep measured at the value x.
type sweepPoint struct {
	sweep
	x     float64
	label string
	side  report.Side
	// loss is how many times slower the arm is confirmed to be there, or 0.
	loss float64
}

// sweepBlocks draws time against each parameter that takes three or more numbers. The
// sweeps with a regression come first, and none of them is left out.
func (a *Assessment) sweepBlocks() []report.Block {
	type key struct {
		row         *measure.Row
		metric, arm string
	}
	sides, losses := map[key]report.Side{}, map[key]float64{}
	for i, r := range a.primary() {
		row := &a.Set.Rows[a.pairs[i].Row]
		sides[key{row, r.Metric, r.Base.Arm}], sides[key{row, r.Metric, r.Head.Arm}] = r.Base, r.Head
		if isRegression(r) {
			losses[key{row, r.Metric, r.Head.Arm}] = 1 / float64(r.Speedup)
		}
	}
	var all []sweepPoint
	a.eachSeries(true, math.MaxInt, func(row *measure.Row, s *measure.Series, design *measure.Design) {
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
			k := key{row, s.Metric.Name, s.Arm}
			side, compared := sides[k]
			if !compared {
				side = aloneSide(s, design)
			}
			all = append(all, sweepPoint{sweep{title, rest.Key(), param, s.Metric.Name, s.Metric.Unit}, x, row.String(), side, losses[k]})
		}
	})
	worst := func(points []sweepPoint) float64 {
		return lists.Max(points, func(p sweepPoint) float64 { return p.loss })
	}
	sweeps := lists.Group(all, func(p sweepPoint) sweep { return p.sweep })
	slices.SortStableFunc(sweeps, func(p, q []sweepPoint) int { return cmp.Compare(worst(q), worst(p)) })
	var blocks []report.Block
	for _, points := range sweeps {
		if s := points[0].sweep; len(points) >= 3*len(a.Set.Arms) && (len(blocks) < maxSweeps || worst(points) > 0) {
			blocks = append(blocks, report.Block{
				Section: report.SectionResults, Title: s.title + " by " + s.param, Detail: len(blocks) > 0, Chart: s.chart(points),
				Caption: "Whiskers run from the least measured value to the greatest. They include drift that pairing cancels, " +
					"so judge differences by the speedups, not by overlap.",
			})
		}
	}
	return blocks
}

// aloneSide describes a series that is compared with no other.
func aloneSide(s *measure.Series, design *measure.Design) report.Side {
	side := report.Side{Arm: s.Arm, Mean: report.Number(compare.Mean(s, design).Mean)}
	if side.Values = lists.Map(s.Processes, func(p measure.Process) float64 { return p.Mean() }); len(s.Processes) == 1 {
		side.Values = s.Processes[0].Values
	}
	return side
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
	chart := &report.Chart{Zoom: true, NotesOnly: true}
	factor, unit := 1.0, s.unit
	if middle := float64(points[len(points)/2].side.Mean); middle > 0 {
		factor, unit = report.Rescale(middle, unit)
		factor /= middle
	}
	lowest, highest := math.Inf(1), 0.0
	for _, p := range points {
		mean := float64(p.side.Mean)
		low, high, note := mean, mean, fmt.Sprintf("%s, %s: %s", p.label, p.side.Arm, report.Quantity(mean, s.unit))
		if len(p.side.Values) > 1 {
			low, high = slices.Min(p.side.Values), slices.Max(p.side.Values)
			note += fmt.Sprintf(" (measured from %s to %s)", report.Quantity(low, s.unit), report.Quantity(high, s.unit))
		}
		l := layer(chart, report.Layer{Name: p.side.Arm, Mark: report.Line})
		l.X, l.Y, l.Notes = append(l.X, report.Number(p.x)), append(l.Y, report.Number(mean*factor)), append(l.Notes, note)
		l.Low, l.High = append(l.Low, report.Number(low*factor)), append(l.High, report.Number(high*factor))
		lowest, highest = min(lowest, low), max(highest, high)
	}
	first, last := points[0].x, points[len(points)-1].x
	chart.X = report.Axis{Label: s.param, Log: first > 0 && last/first >= logSpan}
	chart.Y = report.Axis{Label: fmt.Sprintf("%s (%s)", s.metric, unit), Log: lowest > 0 && highest/lowest >= logSpan, FromZero: true}
	return chart
}
