package report

import (
	"math"
	"strconv"
	"strings"
)

// missing is shown in place of an unknown number.
const missing = "–"

// Digits writes v to so many significant digits, with commas between thousands.
// Digits before the decimal point are never rounded away.
func Digits(v float64, significant int) string {
	size := math.Abs(v)
	switch {
	case !Number(v).Known():
		return missing
	case size == 0:
		return "0"
	case size < 1e-4 || size >= 1e15:
		return strconv.FormatFloat(v, 'g', significant, 64)
	}
	// Rounding comes first because it can add a digit: 9.996 becomes 10.0.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(size, 'e', significant-1, 64), 64)
	decimals := max(0, significant-1-int(math.Floor(math.Log10(rounded)+1e-9)))
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(size, 'f', decimals, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if v < 0 {
		whole = "-" + whole
	}
	if fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

// Count returns a cell that holds a whole number.
func Count(n int) Cell { return Value(float64(n), Digits(float64(n), 1)) }

// Percent writes a fraction as a percentage to at most three significant digits.
func Percent(fraction float64) string {
	if !Number(fraction).Known() {
		return missing
	}
	text := Digits(100*fraction, 3)
	if strings.Contains(text, ".") && !strings.Contains(text, "e") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text + "%"
}

// Quantity writes a measured value with its unit. Times are rescaled to be easy
// to read (0.0052 s becomes 5.20 ms), and so are sizes in bytes.
func Quantity(v float64, unit string) string {
	if !Number(v).Known() {
		return missing
	}
	v, unit = Rescale(v, unit)
	top, _, _ := strings.Cut(unit, "/")
	if _, isTime := secondsIn[top]; !isTime && v == math.Trunc(v) {
		return strings.TrimSpace(Digits(v, 1) + " " + unit)
	}
	return strings.TrimSpace(Digits(v, 3) + " " + unit)
}

var (
	secondsIn = map[string]float64{"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1}
	timeUnits = []string{"s", "ms", "µs", "ns"}
	sizeUnits = []string{"B", "KiB", "MiB", "GiB"}
)

// Rescale returns v in the unit that is easiest to read at its size.
func Rescale(v float64, unit string) (float64, string) {
	top, _, _ := strings.Cut(unit, "/")
	per := unit[len(top):]
	if seconds := v * secondsIn[top]; seconds != 0 {
		for _, name := range timeUnits {
			if math.Abs(seconds) >= 0.9995*secondsIn[name] || name == "ns" {
				return seconds / secondsIn[name], name + per
			}
		}
	}
	if top == "B" {
		step := 0
		for ; math.Abs(v) >= 10*1024 && step < len(sizeUnits)-1; step++ {
			v /= 1024
		}
		return v, sizeUnits[step] + per
	}
	return v, unit
}

// List joins items as a sentence would, naming at most so many.
func List(items []string, limit int) string {
	switch last := len(items) - 1; {
	case len(items) > limit:
		return strings.Join(items[:limit], ", ") + " and " + Digits(float64(len(items)-limit), 1) + " more"
	case last < 1:
		return strings.Join(items, "")
	default:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
}

// Plural writes a count with its noun, such as "1 row" or "2 processes".
func Plural(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return Digits(float64(n), 1) + " " + noun
}
