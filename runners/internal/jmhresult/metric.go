package jmhresult

import (
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

// primaryNames maps JMH's modes to the names of their primary metrics.
var primaryNames = map[string]string{"thrpt": "throughput", "avgt": "time", "sample": "sample time", "ss": "single-shot time"}

// IsMode reports whether text is the short name of a mode, such as "avgt".
func IsMode(text string) bool { return primaryNames[text] != "" }

// TimeUnit is a pattern for the units of time that JMH prints.
const TimeUnit = `(?:[nuµm]?s|min|hr|day|[num]?sec)`

var wholeUnit = regexp.MustCompile(`^(?:ops/` + TimeUnit + `|` + TimeUnit + `(?:/op)?)$`)

// IsPrimaryUnit reports whether a primary result can have a unit.
func IsPrimaryUnit(unit string) bool { return wholeUnit.MatchString(unit) }

// dot is the "·" that older versions put in labels, and what wrong encodings make of it.
const dot = `(?:Â·|┬╖|[·?╖ú∙\x{FFFD}])`

var (
	leadingDot = regexp.MustCompile(`^` + dot)
	percentile = regexp.MustCompile(`^(.+?)(?:` + dot + `|:)(p[01]\.\d+)$`)
	// summed lists the profilers' results whose aggregation policy is SUM.
	summed = regexp.MustCompile(`^(?:gc\.(?:count|time)|compiler\.time\.profiled|pauses(?:\.count)?|safepoints\.\w+(?:\.count)?)$`)
)

// Label returns a secondary result's label as JMH 1.37 spells it, so that
// results from different versions match.
func Label(benchmark, label string) string {
	label = leadingDot.ReplaceAllString(label, "")
	if m := percentile.FindStringSubmatch(label); m != nil {
		if strings.HasSuffix("."+benchmark, "."+m[1]) {
			return m[2]
		}
		return m[1] + ":" + m[2]
	}
	return label
}

// ZeroWhenAbsent reports whether JMH omits a result from the iterations in
// which it is zero.
func ZeroWhenAbsent(label string) bool { return strings.HasPrefix(label, "gc.") }

// Negligible returns how much of a metric is JMH's own overhead.
func Negligible(name string) float64 {
	if strings.HasPrefix(name, Allocation) {
		return 0.5
	}
	return 0
}

// metric describes a result. The primary one has no label.
func metric(mode, label, unit, primaryUnit string) measure.Metric {
	m := measure.Metric{Name: label, Unit: unit}
	// Other harnesses write JMH's formats with any mode, so the unit decides.
	if collect.IsRate(primaryUnit) {
		mode = "thrpt"
	} else if mode == "thrpt" && collect.IsCost(primaryUnit) {
		mode = "avgt"
	}
	switch {
	case label == "":
		m.Name, m.Primary, m.HigherIsBetter = primaryNames[mode], true, mode == "thrpt"
	case Negligible(label) > 0:
		m.Negligible = Negligible(label)
	case summed.MatchString(label) || unit == "#": // "#" is an @AuxCounters event count
		m.Summed, m.Neutral = true, true
	case strings.EqualFold(label, "ipc"):
		m.HigherIsBetter = true
	case strings.EqualFold(label, "cpi") || unit == "#/op":
	case unit == primaryUnit: // a @Group member or a percentile
		m.HigherIsBetter = mode == "thrpt"
	default:
		m.Neutral = true
	}
	return m
}

// Abbreviates reports whether short is full as the table prints it: leading
// packages are dropped, or cut to their first letters.
func Abbreviates(short, full string) bool {
	shorts, fulls := strings.Split(short, "."), strings.Split(full, ".")
	if len(shorts) > len(fulls) {
		return false
	}
	fulls = fulls[len(fulls)-len(shorts):]
	for i, part := range shorts {
		if part != fulls[i] && (len(part) != 1 || !strings.HasPrefix(fulls[i], part)) {
			return false
		}
	}
	return true
}
