package series

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/internal/textfile"
)

var (
	// groupedByCommas and groupedByPoints match numbers with thousands separators.
	groupedByCommas = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	spacing         = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "")
	groupedBySpaces = regexp.MustCompile(`^\d{1,3}([ \x{a0}\x{202f}'’]\d{3})+([.,]\d*)?$`)
)

// decimalComma works out from all of a file's numbers whether its decimal mark
// is a comma. It refuses a file in which 1,234 could be read either way.
func decimalComma(numbers []string) (bool, error) {
	doubtful := ""
	for _, n := range numbers {
		commas, points := strings.Count(n, ","), strings.Count(n, ".")
		switch {
		case commas > 0 && points > 0:
			return strings.LastIndex(n, ",") > strings.LastIndex(n, "."), nil
		case commas > 1 || (points == 1 && !groupedByPoints.MatchString(n)):
			return false, nil
		case points > 1 && groupedByPoints.MatchString(n), commas == 1 && !groupedByCommas.MatchString(n):
			return true, nil
		case commas == 1:
			doubtful = n
		}
	}
	if doubtful != "" {
		return false, fmt.Errorf("the comma in %s may mark decimals or thousands; save the numbers with a decimal point and no separators", doubtful)
	}
	return false, nil
}

// parseTime reads a time that may have thousands separators.
func parseTime(text string, decimalComma bool) (float64, error) {
	number, foreign := text, ","
	if decimalComma {
		foreign = "."
	}
	switch {
	case strings.ContainsAny(text, " \u00a0\u202f'’") && groupedBySpaces.MatchString(text):
		number = spacing.Replace(text)
	case !strings.Contains(text, foreign):
	case decimalComma && groupedByPoints.MatchString(text), !decimalComma && groupedByCommas.MatchString(text):
		number = strings.ReplaceAll(text, foreign, "")
	}
	v, _, ok := textfile.Decimal(number)
	if !ok || v < 0 || strings.Contains(number, foreign) {
		return 0, fmt.Errorf("%q is not a time; write a number of 0 or more like the others, or remove it", textfile.Excerpt(text))
	}
	return v, nil
}
