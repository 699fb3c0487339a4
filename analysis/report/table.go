package report

import (
	"encoding/json"
	"math"
)

// Number is a float64 that may be unknown. NaN and the infinities are written
// to JSON as null, and null is read as NaN.
type Number float64

// Unknown returns the number that stands for a missing value.
func Unknown() Number { return Number(math.NaN()) }

// Known reports whether n is finite.
func (n Number) Known() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Number) UnmarshalJSON(data []byte) error {
	*n = Unknown()
	return json.Unmarshal(data, (*float64)(n))
}

// Table is a grid of cells with a header.
type Table struct {
	Columns []Column `json:"columns"`
	// Rows holds one cell for each column, most important row first.
	Rows [][]Cell `json:"rows"`
	// Lead, when above 0, is how many rows a reader needs. The rest are folded.
	Lead int `json:"lead,omitempty"`
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Column is a table's column.
type Column struct {
	Title string `json:"title"`
	// Numeric columns are aligned right and sorted by value.
	Numeric bool `json:"numeric,omitempty"`
}

// Cell is one entry of a table.
type Cell struct {
	// Text is what a reader sees.
	Text string `json:"text"`
	// Value is the number behind Text, for sorting and for spreadsheets.
	Value *Number `json:"value,omitempty"`
	Tone  Tone    `json:"tone,omitempty"`
}

// Tone colours a cell or a mark by what it means to the reader.
type Tone string

// The tones. The zero value is neutral.
const (
	Good     Tone = "good"
	Bad      Tone = "bad"
	Doubtful Tone = "doubtful"
)

// Text returns a cell of plain text.
func Text(text string) Cell { return Cell{Text: text} }

// Value returns a cell that shows text and holds v.
func Value(v float64, text string) Cell { return Cell{Text: text, Value: new(Number(v))} }
