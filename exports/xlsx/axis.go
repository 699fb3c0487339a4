package xlsx

import (
	"math"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/analysis/report"
)

// Beyond these, labels are thinned out and shortened.
const (
	maxLabels      = 60
	maxLabelLength = 56
)

// axis has fixed ends, so that guides and open intervals can run to them.
type axis struct {
	ID, Other int
	// Side is "b" or "l".
	Side, Title string
	Min, Max    float64
	// Step is the distance between a linear axis's ticks.
	Step float64
	Log  bool
	// OwnLabels hides the application's labels in favour of ticks.
	OwnLabels bool
	// Reversed runs the axis downwards. AtEnd then keeps the other at the bottom.
	Reversed, AtEnd bool
	// Between puts bars between the ticks of the other axis rather than on them.
	Between bool

	ticks []tick
}

type tick struct {
	label string
	at    float64
}

func newAxis(from report.Axis, values []report.Number, bars bool) axis {
	a := axis{Title: from.Label, Between: bars, Log: from.Log, Min: math.Inf(1), Max: math.Inf(-1)}
	if n := len(from.Categories); n > 0 {
		a.Log, a.Min, a.Max, a.OwnLabels = false, -0.5, float64(n)-0.5, true
		for i := 0; i < n; i += 1 + (n-1)/maxLabels {
			a.ticks = append(a.ticks, tick{clip(from.Categories[i], maxLabelLength), float64(i)})
		}
		return a
	}
	for _, v := range values {
		if a.shows(v) {
			a.Min, a.Max = min(a.Min, float64(v)), max(a.Max, float64(v))
		}
	}
	if a.Min > a.Max {
		a.Min, a.Max = 1, 1
	}
	if a.Log {
		a.fitLog()
		return a
	}
	if from.FromZero || bars {
		a.Min, a.Max = min(a.Min, 0), max(a.Max, 0)
	}
	if a.Max-a.Min <= 1e-9*math.Abs(a.Max) {
		pad := max(math.Abs(a.Max)/10, 1e-9)
		a.Min, a.Max = a.Min-pad, a.Max+pad
	}
	a.Step = roundStep(a.Max - a.Min)
	a.Min, a.Max = math.Floor(a.Min/a.Step)*a.Step, math.Ceil(a.Max/a.Step)*a.Step
	return a
}

// fitLog leaves a wide axis to the application, which labels only powers of ten.
func (a *axis) fitLog() {
	if a.Max/a.Min > 300 {
		a.Min, a.Max = math.Pow10(int(math.Floor(math.Log10(a.Min)))), math.Pow10(int(math.Ceil(math.Log10(a.Max))))
		return
	}
	pad := math.Pow(max(a.Max/a.Min, 1.1), 0.05)
	a.Min, a.Max, a.OwnLabels = a.Min/pad, a.Max*pad, true
	var places []float64
	if a.Max/a.Min < 8 {
		step := roundStep(a.Max - a.Min)
		for k := math.Ceil(a.Min / step); k*step <= a.Max; k++ {
			places = append(places, k*step)
		}
	} else {
		for decade := math.Pow10(int(math.Floor(math.Log10(a.Min)))); decade > 0 && decade <= a.Max; decade *= 10 {
			places = append(places, decade, 2*decade, 5*decade)
		}
	}
	for _, v := range slices.DeleteFunc(places, func(v float64) bool { return v < a.Min || v > a.Max }) {
		a.ticks = append(a.ticks, tick{strconv.FormatFloat(v, 'g', 7, 64), v})
	}
}

// roundStep returns 1, 2 or 5 times a power of ten that divides a length into
// at most eight parts.
func roundStep(length float64) float64 {
	decade := math.Pow10(int(math.Floor(math.Log10(length / 8))))
	for _, factor := range []float64{1, 2, 5} {
		if length/(factor*decade) <= 8 {
			return factor * decade
		}
	}
	return 10 * decade
}

func (a axis) shows(v report.Number) bool {
	return v.Known() && (!a.Log || v > 1e-300) && math.Abs(float64(v)) < 1e300
}

// inset returns a distance along the axis that is too small to see.
func (a axis) inset() float64 {
	if a.Log {
		return a.Min * 1e-6
	}
	return (a.Max - a.Min) * 1e-6
}

// valueOrEdge returns v, or the edge if the axis cannot show v.
func (a axis) valueOrEdge(v report.Number, edge float64) float64 {
	if !a.shows(v) {
		return edge
	}
	return float64(v)
}
