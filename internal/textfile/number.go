package textfile

import (
	"math"
	"strconv"
	"strings"
)

// Finite reports whether v is a number that statistics can use. It rules out
// NaN, the infinities and sizes whose squares would overflow.
func Finite(v float64) bool { return math.Abs(v) <= 1e100 }

// Decimal reads a number whose decimal mark is a point or a comma and that has
// no thousands separators. It also returns the place value of the last digit.
func Decimal(text string) (value, step float64, ok bool) {
	text = strings.Replace(text, ",", ".", 1)
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !Finite(value) {
		return 0, 0, false
	}
	return value, Step(text), true
}

// Step returns the place value of the last digit of a valid number: 0.01 for
// "1.50" and 100 for "1.5e3".
func Step(number string) float64 {
	power, end := 0, len(number)
	for i := len(number) - 1; i >= 0; i-- {
		switch number[i] {
		case 'e', 'E':
			power, _ = strconv.Atoi(number[i+1:])
			end = i
		case '.':
			power -= end - i - 1
		}
	}
	return math.Pow10(min(power, 100))
}

// Finer returns the smaller of two steps, where 0 stands for none yet.
func Finer(a, b float64) float64 {
	if a == 0 || (b != 0 && b < a) {
		return b
	}
	return a
}
