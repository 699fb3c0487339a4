package ipynb

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

var validID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// Marshal returns the notebook's file, laid out as Jupyter writes it.
func (n *Notebook) Marshal() ([]byte, error) {
	cells := make([]any, len(n.Cells))
	taken := map[string]bool{}
	for i, cell := range n.Cells {
		for number := i + 1; !validID.MatchString(cell.ID) || taken[cell.ID]; number++ {
			cell.ID = fmt.Sprintf("cell-%d", number)
		}
		taken[cell.ID] = true
		cells[i] = cell.fields()
	}
	return encode(map[string]any{"cells": cells, "metadata": object(n.Metadata), "nbformat": formatMajor, "nbformat_minor": formatMinor})
}

func encode(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(value)
	return data.Bytes(), err
}

// fields returns exactly the keys that the schema allows for the cell's type.
func (c Cell) fields() map[string]any {
	fields := map[string]any{"cell_type": c.Type, "id": c.ID, "metadata": object(c.Metadata), "source": c.Source.lines()}
	if c.Type != CodeCell {
		if len(c.Attachments) > 0 && string(c.Attachments) != "null" {
			fields["attachments"] = c.Attachments
		}
		return fields
	}
	outputs := make([]any, len(c.Outputs))
	for i, output := range c.Outputs {
		outputs[i] = output.fields()
	}
	fields["outputs"], fields["execution_count"] = outputs, count(c.Count)
	return fields
}

func (o Output) fields() map[string]any {
	fields := map[string]any{"output_type": o.Type}
	switch o.Type {
	case StreamOutput:
		fields["name"], fields["text"] = o.Name, o.Text.lines()
	case ErrorOutput:
		fields["ename"], fields["evalue"], fields["traceback"] = o.ErrorName, o.ErrorValue, append([]string{}, o.Traceback...)
	case ResultOutput:
		fields["execution_count"] = count(o.Count)
		fallthrough
	default:
		fields["data"], fields["metadata"] = object(o.Data), object(o.Metadata)
	}
	return fields
}

func count(n int) any {
	if n == 0 {
		return nil
	}
	return n
}

// object keeps a nil map from being written as null.
func object[M ~map[string]V, V any](m M) M {
	if m == nil {
		return M{}
	}
	return m
}
