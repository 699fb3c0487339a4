package jmhlog

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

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
