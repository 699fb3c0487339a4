package pages

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const figurePattern = `[-+−]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?`

var (
	// word matches a version, a figure, a word or a sign. All else is punctuation or markup.
	word   = regexp.MustCompile(`\d+(?:\.\d+){2,}[\w+.-]*|` + figurePattern + `[×%]?|\pL[\pL\pN]*\??|[∞≤≥<=]`)
	figure = regexp.MustCompile(`^(` + figurePattern + `)([×%kMG]?)$`)
	// spelledOut matches a control character as a page writes it.
	spelledOut = regexp.MustCompile(`\\(x[0-9a-f]{2}|u[0-9a-f]{4}|[abfvr])`)
)

func words(texts ...string) []string {
	text := strings.Join(texts, " ")
	if strings.Contains(text, `\`) {
		text = spelledOut.ReplaceAllString(text, " ")
	}
	return word.FindAllString(text, -1)
}

// phrase is words with a space around each, so that one phrase is found in another as a string.
type phrase string

func phraseOf(words []string) phrase {
	if len(words) == 0 {
		return " "
	}
	return phrase(" " + strings.Join(words, " ") + " ")
}

func say(texts ...string) phrase { return phraseOf(words(texts...)) }

func (p phrase) has(part phrase) bool { return strings.Contains(string(p), string(part)) }

// after returns what follows a phrase's start.
func (p phrase) after(start phrase) (rest phrase, ok bool) {
	if !strings.HasPrefix(string(p), string(start)) {
		return p, false
	}
	return p[len(start)-1:], true
}

func (p phrase) words() []string { return strings.Fields(string(p)) }

func isStamp(word string) bool { return word == "PASS" || word == "FAIL" || word == "INCONCLUSIVE" }

var conclusions = strings.Fields("holds hold refuted inconclusive faster slower better worse same changed replicated contradicted fail failed passes")

// claims reports whether the ith word states a verdict or a result. A bare whole
// number outside a table is taken to count rows or lines.
func claims(words []string, i int, inTable bool) bool {
	w := words[i]
	if isStamp(w) || w == "Pass" || slices.Contains(conclusions, strings.ToLower(strings.TrimSuffix(w, "?"))) {
		return true
	}
	unit := i+1 < len(words) && (scales[words[i+1]] > 0 || slices.Contains([]string{"x", "times", "percent"}, words[i+1]))
	return figure.MatchString(w) && (inTable || unit || strings.ContainsAny(w, ".×%"))
}

// scales gives the units to which a page rescales times and sizes.
var scales = map[string]float64{
	"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30,
}

// parse returns a figure's value and the value of its last digit.
func parse(text string) (value, last float64, ok bool) {
	m := figure.FindStringSubmatch(text)
	if m == nil {
		return 0, 0, false
	}
	digits := strings.NewReplacer(",", "", "−", "-").Replace(m[1])
	value, err := strconv.ParseFloat(digits, 64)
	mantissa, exponent, _ := strings.Cut(digits, "e")
	_, decimals, _ := strings.Cut(mantissa, ".")
	power, _ := strconv.Atoi(exponent) // Most have none.
	scale := map[string]float64{"": 1, "×": 1, "%": 0.01, "k": 1e3, "M": 1e6, "G": 1e9}[m[2]]
	return value * scale, math.Pow10(power-len(decimals)) * scale, err == nil
}

// rounds reports whether a figure is a value, rounded to at least two digits.
func rounds(text string, v float64) bool {
	shown, last, ok := parse(text)
	return ok && !math.IsInf(v, 0) && math.Abs(shown-v) <= min(0.501*last, 0.051*math.Abs(v))+1e-12*math.Abs(v)
}

// quantity takes a value with its unit from the start of a phrase.
func quantity(p phrase, v float64, unit string) (rest phrase, ok bool) {
	text, tail, _ := strings.Cut(string(p[1:]), " ")
	rest, units := phrase(" "+tail), words(unit)
	if shown, _, _ := strings.Cut(tail, " "); len(units) > 0 && scales[units[0]] > 0 && scales[shown] > 0 &&
		strings.HasSuffix(shown, "B") == strings.HasSuffix(units[0], "B") {
		v, units[0] = v*scales[units[0]]/scales[shown], shown
	}
	rest, ok = rest.after(phraseOf(units))
	return rest, ok && rounds(text, v)
}
