package plot

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

// Scale is an axis with its range decided.
type Scale struct {
	Label string  `json:"label"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Log   bool    `json:"log"`
	// Categories says that the ticks are names. On Y they then run downwards.
	Categories bool   `json:"categories"`
	Ticks      []Tick `json:"ticks"`
}

// Tick is a labelled position.
type Tick struct {
	At    float64 `json:"at"`
	Label string  `json:"label"`
	// Short, if set, stands in for a category's name that is too long.
	Short string `json:"short,omitempty"`
}

// Clamp returns the nearest position within the scale.
func (s Scale) Clamp(at float64) float64 { return min(max(at, s.Min), s.Max) }

// Fraction returns how far along the scale a position lies, from 0 to 1.
func (s Scale) Fraction(at float64) float64 { return (s.Clamp(at) - s.Min) / (s.Max - s.Min) }

// Base returns the position from which bars grow.
func (s Scale) Base() float64 {
	if s.Log {
		return s.Min
	}
	return s.Clamp(0)
}

// The most names that fit along each axis.
const (
	maxCategoriesX = 40
	maxCategoriesY = 120
)

func categoryHeight(n int) float64 {
	pitch := 28.0
	if n <= 4 {
		pitch = 40
	} else if n > 24 {
		pitch = 20
	}
	return pitch * float64(min(n, maxCategoriesY))
}

// extent is a range that grows to hold the finite values that it is given.
type extent struct{ low, high float64 }

func (e *extent) add(values ...float64) {
	for _, v := range values {
		if report.Number(v).Known() {
			e.low, e.high = min(e.low, v), max(e.high, v)
		}
	}
}

func (p *Plot) scale(axis report.Axis, onY bool) Scale {
	s := Scale{Label: content.Line(axis.Label)}
	if n := len(axis.Categories); n > 0 {
		s.Categories, s.Min, s.Max = true, -0.5, float64(n)-0.5
		limit, letters := maxCategoriesX, maxLettersX
		if onY {
			limit, letters = maxCategoriesY, maxLettersY
		}
		for i := 0; i < n; i += (n + limit - 1) / limit {
			s.Ticks = append(s.Ticks, Tick{At: float64(i), Label: content.Line(axis.Categories[i])})
		}
		shorten(s.Ticks, letters)
		return s
	}
	s.Log = axis.Log
	along := onY != p.Horizontal
	e, ends, values, bars := p.survey(onY, along)
	if e.low > e.high {
		e.add(ends...)
	}
	fromZero := !s.Log && (axis.FromZero || (bars && along))
	if fromZero || e.low > e.high {
		e.add(0)
	}
	// One huge interval must not squash the rest: past this reach it runs off the plot.
	reach := max(2*(e.high-e.low), 0.6)
	if !s.Log {
		reach = 2 * max(e.high-e.low, math.Abs(e.high), math.Abs(e.low))
	}
	limit := extent{e.low - reach, e.high + reach}
	margin := 0.04
	for _, end := range ends {
		if end >= limit.low && end <= limit.high {
			e.add(end)
		} else {
			margin = 0.12
		}
	}
	pad := margin * (e.high - e.low)
	switch {
	case !along:
		pad /= 2
	case s.Log && bars:
		pad = max(pad, 0.15)
	}
	if size := math.Abs(e.high); pad <= 1e-12*size {
		if pad = 0.1; !s.Log && size > 0 {
			pad = 0.1 * size
		}
	}
	s.Min, s.Max = e.low-pad, e.high+pad
	if !s.Log && e.low >= 0 && (fromZero || (along && s.Min < 0)) {
		s.Min = 0
	}
	s.Ticks = s.ticks(values, onY, along)
	return s
}

// survey returns the extent of the points and guides on one axis, the ends of
// the intervals on it, and the points' own positions.
func (p *Plot) survey(onY, along bool) (e extent, ends, values []float64, bars bool) {
	e = extent{math.Inf(1), math.Inf(-1)}
	for _, s := range p.Series {
		bars = bars || s.Mark == report.Bars
		for _, point := range s.Points {
			at := point.X
			if onY {
				at = point.Y
			}
			if along && !math.IsNaN(point.Low) {
				ends = append(ends, point.Low, point.High)
				if math.IsNaN(at) {
					e.add(point.Low, point.High)
				}
			}
			if !along {
				e.add(at+point.Shift-point.Thickness/2, at+point.Shift+point.Thickness/2)
			}
			if point.Drawn() {
				e.add(at)
				values = append(values, at)
			}
		}
	}
	for _, guide := range p.Guides {
		if guide.OnY == onY {
			e.add(guide.From, guide.To)
		}
	}
	return e, ends, values, bars
}

func (s Scale) ticks(values []float64, onY, along bool) []Tick {
	wanted := 7.0
	if onY {
		wanted = 5
	}
	if !s.Log {
		whole := !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
		return label(evenSteps(s.Min, s.Max, wanted, whole && s.Max-s.Min >= 1), false)
	}
	if swept := s.sweep(values); !along && swept != nil {
		return label(swept, true)
	}
	decades := s.Max - s.Min
	multiples := []float64{1}
	switch {
	case decades < 0.6:
		return label(evenSteps(math.Pow(10, s.Min), math.Pow(10, s.Max), wanted, false), true)
	case decades*6 <= wanted+2:
		multiples = []float64{1, 1.5, 2, 3, 5, 7}
	case decades*3 <= wanted+3:
		multiples = []float64{1, 2, 5}
	}
	var chosen []float64
	stride := math.Ceil(decades / (wanted + 2))
	for power := stride * math.Floor(s.Min/stride); power <= s.Max; power += stride {
		for _, multiple := range multiples {
			if at := power + math.Log10(multiple); at >= s.Min && at <= s.Max {
				chosen = append(chosen, multiple*math.Pow(10, power))
			}
		}
	}
	return label(chosen, true)
}

// sweep returns the values of a parameter that was set to a few well-spaced
// ones, such as 4, 64 and 1,024. They make better ticks than powers of ten.
func (s Scale) sweep(positions []float64) []float64 {
	positions = slices.Compact(slices.Sorted(slices.Values(positions)))
	if len(positions) < 3 {
		return nil
	}
	for i := 1; i < len(positions); i++ {
		if positions[i]-positions[i-1] < (s.Max-s.Min)/15 {
			return nil
		}
	}
	return lists.Map(positions, func(at float64) float64 { return math.Pow(10, at) })
}

// evenSteps returns about wanted round values between low and high.
func evenSteps(low, high, wanted float64, whole bool) []float64 {
	rough := (high - low) / wanted
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	switch ratio := rough / step; {
	case ratio > 7:
		step *= 10
	case ratio > 3:
		step *= 5
	case ratio > 1.4:
		step *= 2
	}
	if whole {
		step = max(step, 1)
	}
	var values []float64
	first := math.Ceil(low / step)
	for n := 0.0; n < 3*wanted && (first+n)*step <= high; n++ {
		values = append(values, (first+n)*step)
	}
	return values
}

// label writes ticks with the fewest digits that are exact. Evenly spaced ones
// all get the same number of decimals.
func label(values []float64, log bool) []Tick {
	ticks := make([]Tick, len(values))
	even, decimals := true, 0
	for i, v := range values {
		ticks[i] = Tick{At: v, Label: tickText(v, math.Abs(values[len(values)-1]) >= 1e6)}
		if log {
			ticks[i].At = math.Log10(v)
		}
		if i >= 2 && math.Abs((v-values[i-1])/(values[1]-values[0])-1) > 1e-3 {
			even = false
		}
		_, fraction, _ := strings.Cut(ticks[i].Label, ".")
		decimals = max(decimals, len(fraction))
		even = even && !strings.ContainsAny(ticks[i].Label, "ekMG")
	}
	for i, tick := range ticks {
		if whole, fraction, _ := strings.Cut(tick.Label, "."); even && decimals > 0 && tick.Label != "0" {
			ticks[i].Label = whole + "." + fraction + strings.Repeat("0", decimals-len(fraction))
		}
	}
	return ticks
}

func tickText(v float64, abbreviate bool) string {
	size, suffix := math.Abs(v), ""
	if size != 0 && (size < 1e-4 || size >= 1e13) {
		return strconv.FormatFloat(v, 'g', 6, 64)
	}
	// Only round values are abbreviated: 1,048,576 stays as it is.
	if abbreviate && math.Mod(math.Round(size), 1000) == 0 {
		for _, next := range []string{"k", "M", "G"} {
			if math.Round(math.Abs(v)) >= 1000 {
				v, suffix = v/1000, next
			}
		}
	}
	text := report.Digits(v, 10)
	if strings.Contains(text, ".") && !strings.Contains(text, "e") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text + suffix
}
