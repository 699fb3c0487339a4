package gotext

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

var (
	timePerOp = regexp.MustCompile(`^(?:ns|us|µs|ms|s|sec)/op$`)
	// A unit may be qualified, as in "p99-ns" and "peak-RSS-bytes".
	cost = regexp.MustCompile(`^(?:.*-)?(?:ns|us|µs|ms|sec|[kKMG]?i?B|bytes|allocs)(?:/.+)?$`)
	rate = regexp.MustCompile(`^(?:.*-)?(?:[kKMG]?i?B|bytes|ops)/(?:s|sec)$`)
)

// unitLine reads the fields of a line such as "Unit x/op better=lower".
func (p *parser) unitLine(fields []string) {
	for i, field := range fields {
		if key, value, ok := strings.Cut(field, "="); ok && i >= 2 {
			if p.metadata[fields[1]] == nil {
				p.metadata[fields[1]] = map[string]string{}
			}
			p.metadata[fields[1]][key] = value
		}
	}
}

// describe returns the metric that a unit stands for. Besides the standard
// "better" and "assume", metadata may hold the keys that [Write] adds.
func describe(unit string, metadata map[string]string) measure.Metric {
	m := measure.Metric{Name: unit, Unit: unit}
	switch {
	case timePerOp.MatchString(unit):
		m.Name, m.Primary = "time", true
	case unit == "B/op" || unit == "allocs/op":
		m.Exact = true
	case rate.MatchString(unit):
		m.HigherIsBetter = true
	case !cost.MatchString(unit):
		m.Neutral = true
	}
	for key, value := range metadata {
		if text, err := url.PathUnescape(value); err == nil {
			value = text
		}
		switch key {
		case "better":
			m.HigherIsBetter, m.Neutral = value == "higher", value != "higher" && value != "lower"
		case "assume":
			m.Exact = value == "exact"
		case "metric":
			m.Name = value
		case "unit":
			m.Unit = value
		case "primary":
			m.Primary = value == "true"
		case "summed":
			m.Summed = value == "true"
		}
	}
	m.Negligible = jmhresult.Negligible(m.Name)
	return m
}
