// Package collect assembles a [measure.Set] from what a reader finds in a file.
// It keeps distinct benchmarks apart, pools repeated ones, and records failed
// runs in one way for every format.
package collect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/internal/textfile"
)

// Arm names the only arm of a file that does not name its arms.
const Arm = "results"

// Entries of a row's context that matter when sides are matched.
const (
	// Work is what one iteration does, as in "1024 B".
	Work = "work"
	// Procs is the GOMAXPROCS suffix that was cut from a Go benchmark's name, or 1.
	Procs = "gomaxprocs"
)

// Key identifies a benchmark within a file. An entry of Context or Setup
// becomes a parameter of just those benchmarks that it tells apart.
type Key struct {
	measure.ID
	// Context also tells benchmarks apart between files: a Go package.
	Context map[string]string
	// Setup does so only within one file, since it may be the very thing that
	// two files are meant to compare: a JDK's version.
	Setup map[string]string
}

// Builder collects the results of one file, or of several trials.
type Builder struct {
	set      measure.Set
	keys     []Key    // one for each row
	ids      []string // the Key() of each row's ID
	last     Key
	lastText string
	rows     map[string]int
	series   map[seriesKey]int // indexes the series of a row after its first maxSearched
	arms     map[string]bool
	facts    map[string][]string
	failures int
	losses   []loss
	err      error
}

// New returns an empty builder for a format, such as "JMH JSON".
func New(source string) *Builder {
	return &Builder{
		set:  measure.Set{Source: source},
		rows: map[string]int{}, series: map[seriesKey]int{}, arms: map[string]bool{}, facts: map[string][]string{},
	}
}

// Grow makes room for so many more rows.
func (b *Builder) Grow(rows int) {
	b.set.Rows, b.keys, b.ids = slices.Grow(b.set.Rows, rows), slices.Grow(b.keys, rows), slices.Grow(b.ids, rows)
	if len(b.rows) == 0 {
		b.rows = make(map[string]int, rows)
	}
}

// Add records series of a benchmark and takes over their slices. Those without
// data are ignored. A metric that the benchmark already has gains processes. Values
// that are not finite count as failed runs.
func (b *Builder) Add(key Key, series ...measure.Series) {
	for i := range series {
		s := &series[i]
		if s.Arm = cmp.Or(s.Arm, Arm); len(s.Processes) > 0 || s.Summary != nil {
			b.addArm(s.Arm)
		}
		b.dropLost(key.ID, s)
	}
	series = slices.DeleteFunc(series, func(s measure.Series) bool { return len(s.Processes) == 0 && s.Summary == nil })
	if len(series) == 0 {
		return
	}
	id := key.Key()
	text := id + b.qualifiers(key)
	row, ok := b.rows[text]
	if !ok {
		row = len(b.keys)
		b.rows[text] = row
		b.keys, b.ids = append(b.keys, key), append(b.ids, id)
		b.set.Rows = append(b.set.Rows, measure.Row{ID: key.ID, Context: key.Context, Series: make([]measure.Series, 0, len(series))})
	}
	for _, s := range series {
		b.addSeries(row, s)
	}
}

func (b *Builder) addArm(name string) {
	if !b.arms[name] {
		b.arms[name] = true
		b.set.Arms = append(b.set.Arms, measure.Arm{Name: name})
	}
}

// qualifiers returns a key's context and setup as text. They seldom change.
func (b *Builder) qualifiers(key Key) string {
	if b.lastText == "" || !maps.Equal(key.Context, b.last.Context) || !maps.Equal(key.Setup, b.last.Setup) {
		b.last, b.lastText = key, "\x02"+measure.ID{Params: key.Context}.Key()+"\x02"+measure.ID{Params: key.Setup}.Key()
	}
	return b.lastText
}

// Fact records something about the environment. Different values of one fact
// are listed together.
func (b *Builder) Fact(name, value string) {
	const maxValues = 8
	known := b.facts[name]
	if value == "" || len(known) == maxValues || slices.Contains(known, value) {
		return
	}
	if known == nil {
		b.set.Environment = append(b.set.Environment, measure.Fact{Name: name})
	}
	b.facts[name] = append(known, value)
}

// Warn records a doubt. Only the first few with one code are kept.
func (b *Builder) Warn(code, message, remedy string) {
	const maxPerCode = 10
	warning := measure.Warning{Code: code, Message: Anonymous(message), Remedy: remedy}
	same := 0
	for _, w := range b.set.Warnings {
		if w == warning {
			return
		}
		if w.Code == code {
			same++
		}
	}
	if same == maxPerCode {
		warning.Message = "The file has more of the same."
	}
	if same <= maxPerCode {
		b.set.Warnings = append(b.set.Warnings, warning)
	}
}

// Fail records that a run in the file failed or was cut short: as a warning,
// and as a failed check, so that no verdict on the file can be PASS. The caller
// leaves the run's measurements out.
func (b *Builder) Fail(what, cause, remedy string) {
	b.fail(measure.Check{Command: what, Output: cause}, remedy)
}

// FailBenchmark is like [Builder.Fail], for one benchmark that failed while the
// others went on. A comparison does not blame head if it failed in base too.
func (b *Builder) FailBenchmark(name, cause, remedy string) {
	b.fail(measure.Check{Command: name, Output: cause, Benchmark: true}, remedy)
}

func (b *Builder) fail(check measure.Check, remedy string) {
	const maxFailures = 100
	check.Command, check.Output = Anonymous(textfile.Excerpt(check.Command)), Anonymous(check.Output)
	if b.failures++; b.failures <= maxFailures && !slices.Contains(b.set.Checks, check) {
		b.set.Checks = append(b.set.Checks, check)
		b.Warn("failed-run", fmt.Sprintf("%s: %s.", check.Command, strings.TrimSuffix(check.Output, ".")), remedy)
	}
}

// Set returns what was collected. It is an error if that is nothing.
func (b *Builder) Set() (*measure.Set, error) {
	set, measured := &b.set, len(b.set.Rows)
	distinguish(set.Rows, b.keys, b.ids)
	b.reportLosses()
	switch {
	case b.err != nil:
		return nil, b.err
	case measured > 0:
	case len(set.Warnings) > 0:
		w := set.Warnings[max(0, slices.IndexFunc(set.Warnings, func(w measure.Warning) bool { return w.Code == "failed-run" }))]
		return nil, fmt.Errorf("no usable results. %s %s", w.Message, w.Remedy)
	default:
		return nil, errors.New("no results in this " + set.Source + "; check that the benchmarks ran, and that a filter did not exclude them all")
	}
	direction.Warn(set)
	for i, fact := range set.Environment {
		set.Environment[i].Value = Anonymous(strings.Join(b.facts[fact.Name], "; "))
	}
	return set, nil
}

var homeFolder = regexp.MustCompile(`(?:/home/|/Users/|[A-Za-z]:[\\/]+Users[\\/]+)[^\\/\s:;"']+|/root\b`)

// Anonymous replaces the home folders in text with "~". They need not be this
// host's, since result files travel.
func Anonymous(text string) string { return homeFolder.ReplaceAllString(text, "~") }

type seriesKey struct {
	row         int
	metric, arm string
}

// maxSearched is how many of a row's series are searched before the index is used.
const maxSearched = 32

func (b *Builder) addSeries(index int, s measure.Series) {
	row := &b.set.Rows[index]
	key := seriesKey{index, s.Metric.Name, s.Arm}
	known := (&measure.Row{Series: row.Series[:min(len(row.Series), maxSearched)]}).Find(key.metric, key.arm)
	if i, ok := b.series[key]; ok {
		known = &row.Series[i]
	}
	if known == nil {
		if len(row.Series) >= maxSearched {
			b.series[key] = len(row.Series)
		}
		row.Series = append(row.Series, s)
		return
	}
	factor := 1.0
	if s.Metric.Unit != known.Metric.Unit {
		var ok bool
		if factor, ok = measure.Convert(s.Metric.Unit, known.Metric.Unit); !ok {
			b.err = fmt.Errorf("%s has %s in both %q and %q, which cannot be converted; give each its own metric name, or read them apart",
				row.ID, s.Metric.Name, known.Metric.Unit, s.Metric.Unit)
			return
		}
	}
	more := processesOf(&s)
	for _, p := range more {
		floats.Scale(factor, p.Values)
		floats.Scale(factor, p.Warmup)
	}
	known.Lost += s.Lost
	known.Processes = append(processesOf(known), more...)
	known.Metric.Resolution = max(known.Metric.Resolution, s.Metric.Resolution*factor)
	// The tool's own result describes only one of the runs.
	known.Summary = nil
}

// processesOf lets a run that left only its mean count as one process.
func processesOf(s *measure.Series) []measure.Process {
	if len(s.Processes) > 0 {
		return s.Processes
	}
	return []measure.Process{{Values: []float64{s.Summary.Mean}}}
}
