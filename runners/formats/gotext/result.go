package gotext

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
)

// maxUnits bounds the metrics of one benchmark.
const maxUnits = 1000

// benchmark is the results of one name under one configuration.
type benchmark struct {
	name    string
	config  *configuration
	columns []column
	process int // the latest in which it ran, plus 1
}

// column is a benchmark's values in one unit.
type column struct {
	unit      string
	step      float64
	processes []measure.Process
	process   int // the number of the process that the last entry of processes records
}

func (b *benchmark) discard(process int) {
	for i := range b.columns {
		if c := &b.columns[i]; len(c.processes) > 0 && c.process == process {
			c.processes, c.process = c.processes[:len(c.processes)-1], -1
		}
	}
}

// resultLine reads a line of results, and reports whether it was one. What a
// benchmark prints comes between its name and its numbers, which are then on a
// line of their own.
func (p *parser) resultLine(line []byte, unfinished bool) bool {
	fields := p.split(line)
	if len(fields) == 0 {
		return true
	}
	name, named := bytes.CutPrefix(fields[0], benchmarkPrefix)
	if first, _ := utf8.DecodeRune(name); unicode.IsLower(first) && !p.isResult(fields[1:]) {
		named = false
	}
	if !named {
		if p.started == "" || !p.isResult(fields) || !bytes.Contains(line, []byte("/")) {
			return false
		}
		p.record([]byte(p.started), fields, unfinished)
		return true
	}
	if len(name) == 0 || name[0] == '-' || name[0] == '/' { // a function called just Benchmark
		name = fields[0]
	}
	p.reportIncomplete()
	if p.isResult(fields[1:]) {
		p.record(name, fields[1:], unfinished)
		return true
	}
	numeric := len(fields) > 1 && isCount(fields[1]) && len(fields[0]) > len(benchmarkPrefix)
	_, rest, tabbed := bytes.Cut(line, []byte("\t"))
	switch {
	case unfinished && numeric:
		p.truncated(name)
	case numeric || tabbed:
		p.started, p.pendingAt = string(name), p.where()
		// The rest may say how the benchmark ended.
		p.otherLine(string(rest))
	case len(fields) == 1 && len(fields[0]) > len(benchmarkPrefix):
		// -v announces benchmarks, and their parents, which have no results.
		p.started = string(name)
	}
	return true
}

// reportIncomplete reports a line that began like a result and was never completed, if there is one.
func (p *parser) reportIncomplete() {
	if p.pendingAt != "" && p.started != "" {
		p.out.Fail(p.started, "its result at "+p.pendingAt+" is truncated or unreadable, and is left out",
			"Keep other output away from the benchmarks' standard output, and run them again.")
		p.started = ""
	}
	p.pendingAt = ""
}

func (p *parser) truncated(name []byte) {
	p.out.Fail(string(name), fmt.Sprintf("%s is truncated and is left out", p.where()), remedyTruncated)
	p.started = ""
}

// split is [bytes.Fields] without the allocation.
func (p *parser) split(line []byte) [][]byte {
	fields := p.fields[:0]
	for i := 0; i < len(line); i++ {
		if line[i] <= ' ' {
			continue
		}
		start := i
		for i < len(line) && line[i] > ' ' {
			i++
		}
		fields = append(fields, line[start:i])
	}
	p.fields = fields
	return fields
}

func isCount(field []byte) bool {
	return !slices.ContainsFunc(field, func(c byte) bool { return c < '0' || c > '9' })
}

// reading is a value, and the place of its last digit.
type reading struct{ value, step float64 }

// isResult reports whether fields are a count and then pairs of value and unit. It leaves
// the values in p.readings.
func (p *parser) isResult(fields [][]byte) bool {
	if len(fields) < 3 || len(fields)%2 == 0 || !isCount(fields[0]) {
		return false
	}
	p.readings = p.readings[:0]
	for i := 1; i < len(fields); i += 2 {
		value, step, ok := number(fields[i])
		if !ok {
			return false
		}
		p.readings = append(p.readings, reading{value, step})
	}
	return true
}

// number reads a value, which may be NaN or infinite, and its last digit's place.
func number(field []byte) (value, step float64, ok bool) {
	// Up to 15 digits and their power of ten are exact, and so is the quotient.
	digits, scale, plain := 0, 0, len(field) <= 15 && len(field) > 0 && field[0] != '.'
	for i := 0; plain && i < len(field); i++ {
		switch c := field[i]; {
		case c >= '0' && c <= '9':
			digits, scale = digits*10+int(c-'0'), scale*10
		case c == '.' && scale == 0:
			scale = 1
		default:
			plain = false
		}
	}
	if plain {
		divisor := float64(max(scale, 1))
		return float64(digits) / divisor, 1 / divisor, true
	}
	value, err := strconv.ParseFloat(string(field), 64)
	return value, textfile.Step(string(field)), err == nil
}

// record takes the fields after a name, which isResult has just accepted.
func (p *parser) record(name []byte, fields [][]byte, unfinished bool) {
	pairs := fields[1:]
	// Go prints no iterations and no time after some failures. Other programs give a real time and no count.
	if string(fields[0]) == "0" {
		if value := p.readings[0].value; value <= 0 || !textfile.Finite(value) {
			p.out.Warn("no-iterations", fmt.Sprintf("%s has no iterations at %s, so that result is left out.", name, p.where()), remedyFailed)
			p.started, p.pendingAt = "", ""
			return
		}
	}
	b := p.last
	if b == nil || b.name != string(name) {
		if b != nil {
			p.previousCount = min(p.lastCount, 64)
		}
		p.lastCount = 0
		c := p.configuration()
		if b = c.benchmarks[string(name)]; b == nil {
			b = &benchmark{name: string(name), config: c, columns: make([]column, 0, min(len(pairs)/2, maxUnits))}
			c.benchmarks[b.name] = b
			p.benchmarks = append(p.benchmarks, b)
		}
	}
	if unfinished && p.isCutUnit(pairs[len(pairs)-1]) {
		p.truncated(name)
		return
	}
	if b.process != p.process+1 {
		b.process = p.process + 1
		p.ran = append(p.ran, b)
	}
	p.last, p.started, p.pendingAt = b, "", ""
	p.lastCount++
	for i := 0; i < len(pairs); i += 2 {
		value, step := p.readings[i/2].value, p.readings[i/2].step
		c := b.column(pairs[i+1], i/2)
		if c == nil {
			continue
		}
		if len(c.processes) == 0 || c.process != p.process {
			// Every benchmark of a run usually has the same count.
			c.processes, c.process = append(c.processes, measure.Process{Values: make([]float64, 0, p.previousCount)}), p.process
		}
		last := &c.processes[len(c.processes)-1]
		last.Values = append(last.Values, value)
		if textfile.Finite(value) {
			c.step = textfile.Finer(c.step, step)
		}
	}
}

// isCutUnit reports whether unit looks like a known unit that was cut short.
func (p *parser) isCutUnit(unit []byte) bool {
	known := []string{"ns/op", "B/op", "allocs/op", "MB/s"}
	if p.last != nil {
		known = append(known, lists.Map(p.last.columns, func(c column) string { return c.unit })...)
	}
	return !slices.Contains(known, string(unit)) && slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(k, string(unit)) })
}

// column finds or adds the column of a unit, which is probably at a given place.
func (b *benchmark) column(unit []byte, place int) *column {
	if place < len(b.columns) && b.columns[place].unit == string(unit) {
		return &b.columns[place]
	}
	for i := range b.columns {
		if b.columns[i].unit == string(unit) {
			return &b.columns[i]
		}
	}
	if len(b.columns) == maxUnits {
		return nil
	}
	b.columns = append(b.columns, column{unit: string(unit)})
	return &b.columns[len(b.columns)-1]
}
