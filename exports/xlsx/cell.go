package xlsx

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
)

// cell is a value, or a formula with the value that it gives.
type cell struct {
	// value is a string, a float64 or nil.
	value   any
	formula string
	style
}

// text returns a cell that shows s as it was typed, cut to what Excel allows.
func text(s string) cell {
	if s == "" {
		return cell{}
	}
	c := cell{value: clip(strings.Join(content.Lines(s), "\n"), excelize.TotalCellChars)}
	if strings.ContainsAny(s[:1], "=+-@") {
		// Without the text format, editing the cell would turn it into a formula.
		c.format = "@"
	}
	return c
}

// clip cuts s to so many UTF-16 units, which is how Excel counts.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	units, fits := 0, 0
	for i, r := range s {
		if units < limit {
			fits = i
		}
		if units += utf16.RuneLen(r); units > limit {
			return s[:fits] + "…"
		}
	}
	return s
}

// number returns a cell that holds v, or an empty one if v is not finite.
func number(v float64, format string) cell {
	c := cell{style: style{format: format, numeric: true}}
	if report.Number(v).Known() {
		c.value = v
	}
	return c
}

func whole(n int) cell { return number(float64(n), "") }

// measured returns a cell that shows about four significant digits of v.
func measured(v float64) cell {
	switch size := math.Abs(v); {
	case !report.Number(v).Known() || (size < 1e15 && (size >= 1000 || v == math.Trunc(v))):
		return number(v, "#,##0")
	case size < 1e-5 || size >= 1e15:
		return number(v, "0.000E+00")
	default:
		return number(v, "0."+strings.Repeat("0", 3-int(math.Floor(math.Log10(size)))))
	}
}

// withFormula makes the cell's value the stored result of a formula.
func (c cell) withFormula(formula string) cell {
	c.formula = formula
	return c
}

func (c cell) withLook(l look) cell {
	c.look = l
	return c
}

func (c cell) withTone(tone report.Tone) cell {
	c.tone = tone
	return c
}

// column returns the letters of a column, counted from 0.
func column(index int) string {
	name, _ := excelize.ColumnNumberToName(index + 1)
	return name
}

// span returns an absolute reference to a column's rows on a sheet.
func span(sheet, column string, first, last int) string {
	return sheet + "!$" + column + "$" + strconv.Itoa(first) + ":$" + column + "$" + strconv.Itoa(last)
}

// address returns an absolute reference to one cell on a sheet.
func address(sheet, column string, row int) string {
	return sheet + "!$" + column + "$" + strconv.Itoa(row)
}

// literal writes a number for use in a formula.
func literal(v float64) string { return strconv.FormatFloat(v, 'G', 15, 64) }
