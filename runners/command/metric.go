package command

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/excerpt"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

// Metric is a figure that a command prints.
type Metric struct {
	Name string `json:"name"`
	// Pattern is a regular expression. Group 1 is the number, and group 2, if there is one, its
	// unit. Each match in a run's standard output and standard error is one iteration.
	Pattern string `json:"pattern"`
	// Unit is for a number that is printed without one.
	Unit string `json:"unit,omitempty"`
	// Better is "higher" or "lower". It may be left out where the unit or the name tells.
	Better string `json:"better,omitempty"`
}

// parseMetric reads NAME[:UNIT][:higher|lower]=REGEXP.
func parseMetric(text string) (m Metric, err error) {
	head, pattern, found := strings.Cut(text, "=")
	parts := strings.Split(head, ":")
	if last := parts[len(parts)-1]; len(parts) > 1 && (last == "higher" || last == "lower") {
		m.Better, parts = last, parts[:len(parts)-1]
	}
	if !found || len(parts) > 2 {
		return m, fmt.Errorf(`--metric takes NAME[:UNIT][:higher|lower]=REGEXP, such as 'latency=took ([\d.]+) (ms|s)', not %q`, text)
	}
	m.Name, m.Unit, m.Pattern = parts[0], append(parts, "")[1], pattern
	return m, nil
}

// figure is a metric that is ready to be read.
type figure struct {
	Metric
	pattern *regexp.Regexp
}

func compileMetrics(metrics []Metric) (figures []figure, err error) {
	for _, m := range metrics {
		pattern, err := regexp.Compile("(?m)" + m.Pattern)
		switch {
		case m.Name == "" || slices.ContainsFunc(figures, func(f figure) bool { return f.Name == m.Name }):
			return nil, fmt.Errorf("each metric needs a name of its own, and %q is not one", m.Name)
		case err != nil:
			return nil, fmt.Errorf("the pattern of the metric %s is not a regular expression: %w", m.Name, err)
		case pattern.NumSubexp() < 1 || pattern.NumSubexp() > 2:
			return nil, fmt.Errorf(`the pattern of the metric %s needs a group for the number, and may have one for the unit, as in ([\d.]+) (ms|s); write any other as (?:…)`, m.Name)
		case pattern.NumSubexp() == 2 && m.Unit != "":
			return nil, fmt.Errorf("the metric %s has both a stated unit and a group for one; leave one out", m.Name)
		case !slices.Contains([]string{"", "higher", "lower"}, m.Better):
			return nil, fmt.Errorf("for the metric %s, better must be higher or lower, not %q", m.Name, m.Better)
		}
		figures = append(figures, figure{m, pattern})
	}
	return figures, nil
}

var (
	// grouped matches a number whose commas mark thousands. No other comma is read, or 0,900 would be less than a thousandth of 1,100.
	grouped  = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	bitRate  = regexp.MustCompile(`^([kKMG])(?:bits?/s(?:ec)?|bps)$`)
	rateName = regexp.MustCompile(`(?i)throughput|bandwidth|\b[frqt]ps\b|\biops\b|/s(ec)?$`)
	costName = regexp.MustCompile(`(?i)time|latency|duration|elapsed|memory|error|fail|miss|drop|^p\d+(\.\d+)?$`)
)

// shownOutput is how much of a command's output an error gives.
const shownOutput = 2000

func withOutput(err error, output []byte) error {
	if text := strings.TrimSpace(string(output)); text != "" {
		return fmt.Errorf("%w\nThe output ends:\n%s", err, excerpt.End(text, shownOutput))
	}
	return fmt.Errorf("%w\nIt printed nothing", err)
}

// read finds the figure in a run's output.
func (f figure) read(output []byte) (r runners.Reading, err error) {
	matches := f.pattern.FindAllSubmatch(output, -1)
	if matches == nil {
		return r, withOutput(fmt.Errorf("the pattern of the metric %s, `%s`, matches nothing; correct it", f.Name, f.Pattern), output)
	}
	for i, match := range matches {
		number := strings.TrimSpace(string(match[1]))
		if grouped.MatchString(number) {
			number = strings.ReplaceAll(number, ",", "")
		}
		value, step, ok := textfile.Decimal(number)
		if !ok || value < 0 || strings.Contains(number, ",") {
			return r, withOutput(fmt.Errorf("the pattern of the metric %s matches %q, which is not a number of 0 or more; make its first group match the number alone", f.Name, match[1]), output)
		}
		unit := f.Unit
		if len(match) > 2 {
			unit = strings.TrimSpace(string(match[2]))
		}
		unit, factor := baseUnit(collect.Unit(unit))
		if i > 0 && unit != r.Metric.Unit {
			return r, withOutput(fmt.Errorf("the pattern of the metric %s matches figures in both %q and %q; narrow it", f.Name, r.Metric.Unit, unit), output)
		}
		r.Values, r.Metric.Unit, r.Metric.Resolution = append(r.Values, value*factor), unit, max(r.Metric.Resolution, step*factor)
	}
	r.Metric.Name = f.Name
	r.Metric.HigherIsBetter, err = f.higherIsBetter(r.Metric.Unit)
	return r, err
}

// baseUnit returns the one unit for a kind of quantity, since a program may print 900 µs and then 1.1 ms.
func baseUnit(unit string) (base string, factor float64) {
	if bits := bitRate.FindStringSubmatch(unit); bits != nil {
		return "bit/s", math.Pow(1000, float64(strings.Index("KMG", strings.ToUpper(bits[1]))+1))
	}
	top, per, isRatio := strings.Cut(unit, "/")
	for _, base := range []string{"s", "B"} {
		if factor, ok := measure.Convert(top, base); ok && isRatio {
			return base + "/" + per, factor
		} else if ok {
			return base, factor
		}
	}
	return unit, 1
}

func (f figure) higherIsBetter(unit string) (bool, error) {
	higher, lower := collect.IsRate(unit) || rateName.MatchString(f.Name), collect.IsCost(unit) || costName.MatchString(f.Name)
	if f.Better != "" {
		return f.Better == "higher", nil
	} else if higher != lower {
		return higher, nil
	}
	return false, fmt.Errorf("its name and unit do not settle whether more or less of the metric %s (%s) is better; write %[1]s:higher=… or %[1]s:lower=…", f.Name, cmp.Or(unit, "no unit"))
}

// readFigures returns what a run printed, of which the first is primary.
func readFigures(figures []figure, output []byte) (readings []runners.Reading, err error) {
	for i, f := range figures {
		r, err := f.read(output)
		if err != nil {
			return nil, err
		}
		r.Metric.Primary = i == 0
		readings = append(readings, r)
	}
	return readings, nil
}
