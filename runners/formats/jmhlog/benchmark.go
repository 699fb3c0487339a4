package jmhlog

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

// benchmark is the part of a log from a benchmark's first fork to its results.
type benchmark struct {
	jmhresult.Run
	labels map[string]*jmhresult.Result
	// iterations counts the measured iterations of each fork so far.
	iterations []int
	// finished is set by the "Result" heading, and tabled by the summary table.
	finished, tabled bool
	failure          string
}

func (b *benchmark) result(label, unit string) *jmhresult.Result {
	r := b.labels[label]
	if r == nil {
		r = &jmhresult.Result{Label: label}
		b.labels[label] = r
		b.Results = append(b.Results, r)
	}
	r.Unit = cmp.Or(r.Unit, unit)
	return r
}

// fork returns a result's process for the fork in progress.
func (b *benchmark) fork(r *jmhresult.Result) *measure.Process {
	for len(r.Forks) < len(b.iterations) {
		r.Forks = append(r.Forks, measure.Process{})
	}
	return &r.Forks[len(b.iterations)-1]
}

// record adds a score of the iteration in progress.
func (b *benchmark) record(label, unit string, score reading, warmup bool) {
	r := b.result(label, unit)
	fork := b.fork(r)
	if label == "" && !warmup {
		b.iterations[len(b.iterations)-1]++
	}
	switch {
	case warmup:
		fork.Warmup = append(fork.Warmup, score.value)
	case jmhresult.ZeroWhenAbsent(label):
		fork.Values = append(padded(fork.Values, b.iterations[len(b.iterations)-1]-1), score.value)
	default:
		fork.Values = append(fork.Values, score.value)
	}
	r.Step = max(r.Step, score.step)
}

// close fills in the zeros that JMH did not print.
func (b *benchmark) close() {
	for _, r := range b.Results {
		if jmhresult.ZeroWhenAbsent(r.Label) && slices.ContainsFunc(r.Forks, func(p measure.Process) bool { return len(p.Values) > 0 }) {
			b.fork(r)
			for i, count := range b.iterations {
				r.Forks[i].Values = padded(r.Forks[i].Values, count)
			}
		}
	}
}

// samples returns how many samples JMH's result for a label rests on.
func (b *benchmark) samples(r *jmhresult.Result) int {
	if len(r.Forks) == 0 { // from an external profiler, once for each fork
		return len(b.iterations)
	}
	return lists.Sum(b.iterations, func(count int) int { return count })
}

func padded(values []float64, length int) []float64 {
	return append(values, make([]float64, max(0, length-len(values)))...)
}

// The parts of a printed score. "±" and "≈" survive few encodings, so any short
// run of symbols stands for them.
const (
	symbol      = `[^\s\d.,()]{1,3}`
	number      = `(?:-?\d+(?:,\d{3})*(?:[.,]\d+)?|NaN|-?Infinity|∞)`
	approximate = symbol + ` (?:10[^\s\d]+|0)`
	score       = `(` + approximate + `|` + number + `)`
	interval    = `(?: ?` + symbol + `\(99[.,]9%\) +(` + number + `))?`
	timeUnit    = jmhresult.TimeUnit
)

var (
	// What a benchmark prints may come before an iteration's score.
	iterationScore = regexp.MustCompile(score + interval + ` (ops/` + timeUnit + `|` + timeUnit + `/op|` + timeUnit + `)$`)
	oldSampleScore = regexp.MustCompile(`n = \d+, mean = ` + score + `() (\S+/op),`)
	secondaryScore = regexp.MustCompile(`^\s+(\S.*?): +` + score + interval + ` (\S+)$`)
	resultScore    = regexp.MustCompile(`^\s*(?:mean = +)?` + score + interval + ` (\S+)(?: \[[\w ]+\])?$`)

	superscripts = strings.NewReplacer("⁻", "-", "⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
)

// defaultStep is the last digit that JMH prints unless told otherwise. Scores
// under half of it appear as an order of magnitude.
const defaultStep = 0.001

// reading is a printed score.
type reading struct {
	value, step float64
	approximate bool
}

// read converts text that matched score. What is not a number becomes NaN.
func read(text string) reading {
	if _, magnitude, ok := strings.Cut(text, " "); ok {
		r := reading{step: defaultStep, approximate: true}
		// An exponent lost to the encoding leaves only "too small to print".
		if power, err := strconv.Atoi(superscripts.Replace(strings.TrimPrefix(magnitude, "10"))); err == nil && power < 0 {
			r.value = math.Pow10(power)
		}
		return r
	}
	if strings.Contains(text, ".") {
		text = strings.ReplaceAll(text, ",", "")
	}
	value, step, ok := textfile.Decimal(text)
	if !ok {
		value = math.NaN()
	}
	return reading{value: value, step: step}
}
