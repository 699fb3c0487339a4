package grid

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/internal/textfile"
)

var (
	// quantity splits "1 234,5 ms" into its number and its unit.
	quantity = regexp.MustCompile(`^([-+]?[\d.,]*\d[.,]?(?:[eE][-+]?\d+)?)([\pLµ%][^\d]*)?$`)
	spacing  = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "\u2009", "", "'", "", "’", "", "−", "-")
	// grouped matches, for each mark, a number in which it may separate thousands.
	grouped = map[byte]*regexp.Regexp{
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d*)?$`),
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?$`),
	}
	absent = map[string]bool{
		"": true, "na": true, "n/a": true, "#n/a": true, "null": true, "none": true, "-": true, "–": true, "—": true,
	}
	notFinite = regexp.MustCompile(`(?i)^[-+−]?(?:nan|inf|infinity|∞)(?: .*)?$`)
)

// Number is a cell's value.
type Number struct {
	// Value is NaN for a cell that is empty or says that it has no number.
	Value float64
	// NotFinite is set if it says NaN or infinity.
	NotFinite bool
	// Step is the place value of the last digit.
	Step float64
	// Unit is whatever followed the number.
	Unit string
}

// Numbers reads the numbers of one table, which share a decimal mark.
type Numbers struct {
	table *Table
	// mark is 0 where the table does not settle it.
	mark byte
}

// Numbers works out the decimal mark from some columns. The hint is a number
// known to have decimals, or is empty.
func (t *Table) Numbers(hint string, columns ...int) Numbers {
	n := Numbers{table: t, mark: provenMark(hint)}
	if t.Sheet != "" {
		n.mark = '.'
	}
	for _, row := range t.Rows {
		for _, column := range columns {
			digits, _ := split(row.Cell(column))
			if mark := provenMark(digits); mark != 0 {
				n.mark = mark
				return n
			}
		}
	}
	return n
}

func split(cell string) (digits, unit string) {
	if cell != "" && strings.Trim(cell, "0123456789.") == "" {
		return cell, ""
	}
	if m := quantity.FindStringSubmatch(spacing.Replace(cell)); m != nil {
		return m[1], m[2]
	}
	return "", ""
}

// provenMark returns the decimal mark that a number proves, or 0.
func provenMark(digits string) byte {
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 {
		return 0
	}
	mark := digits[last]
	switch {
	case !grouped[mark].MatchString(digits):
		return mark
	case strings.IndexByte(digits, mark) != last:
		return otherMark(mark)
	}
	return 0
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// Read returns the number in a cell.
func (n Numbers) Read(row Row, column int) (Number, error) {
	cell := row.Cell(column)
	digits, unit := split(cell)
	if digits == "" && (absent[strings.ToLower(cell)] || notFinite.MatchString(cell)) {
		return Number{Value: math.NaN(), NotFinite: notFinite.MatchString(cell)}, nil
	}
	mark := provenMark(digits)
	if last := strings.LastIndexAny(digits, ".,"); last >= 0 && mark == 0 {
		// Such as 1,234. Semicolons separate where the comma is decimal, and there 1.234 may mean thousands.
		switch mark = n.mark; {
		case mark == 0 && (digits[last] == ',') == (n.table.delimiter == ';'):
			mark = digits[last]
		case mark == 0:
			return Number{}, fmt.Errorf("%s: %q could be a decimal or have a thousands separator; write the numbers without separators, or give one of them a fourth decimal",
				n.table.Place(row), cell)
		}
	}
	if mark != 0 && strings.IndexByte(digits, otherMark(mark)) >= 0 {
		if !grouped[otherMark(mark)].MatchString(digits) {
			digits = ""
		}
		digits = strings.ReplaceAll(digits, string(otherMark(mark)), "")
	}
	value, step, ok := textfile.Decimal(digits)
	if !ok {
		return Number{}, fmt.Errorf("%s: %q under %q is not a number; correct it, or leave the cell empty",
			n.table.Place(row), textfile.Excerpt(cell), n.table.Header[column])
	}
	return Number{Value: value, Step: step, Unit: unit}, nil
}

// Ungrouped returns a cell without the points of 10.000, in a table whose decimal mark is a comma.
func (n Numbers) Ungrouped(cell string) string {
	if n.mark == ',' && grouped['.'].MatchString(cell) {
		return strings.ReplaceAll(cell, ".", "")
	}
	return cell
}

// Count returns the whole number in a cell, or 0 if it is empty.
func (t *Table) Count(row Row, column int) (int, error) {
	const maxCount = 1e12
	cell := spacing.Replace(row.Cell(column))
	if absent[strings.ToLower(cell)] || strings.EqualFold(cell, "nan") {
		return 0, nil
	}
	if grouped[','].MatchString(cell) || grouped['.'].MatchString(cell) && strings.Count(cell, ".") > 1 {
		cell = strings.ReplaceAll(cell, cell[strings.IndexAny(cell, ".,"):][:1], "")
	} else if grouped['.'].MatchString(cell) && t.delimiter == ';' {
		cell = strings.ReplaceAll(cell, ".", "")
	}
	count, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if err != nil || count != math.Trunc(count) || count < 0 || count > maxCount {
		return 0, fmt.Errorf("%s: %q under %q is not a count; correct it", t.Place(row), textfile.Excerpt(row.Cell(column)), t.Header[column])
	}
	return int(count), nil
}
