// Package ipynb reads, builds and writes Jupyter notebooks (nbformat 4), and
// turns an executed one into a report.
package ipynb

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfnb/perfnb/internal/charset"
)

// KernelName is the name under which the kernel is registered with Jupyter.
const KernelName = "perfnb"

// DisplayName is what Jupyter calls the kernel.
const DisplayName = "Go (perfnb)"

const (
	formatMajor = 4
	formatMinor = 5 // the first with cell ids
	maxSize     = 512 << 20
)

// Notebook is the content of an .ipynb file.
type Notebook struct {
	Cells    []Cell
	Metadata map[string]any
}

// The types of cell.
const (
	CodeCell     = "code"
	MarkdownCell = "markdown"
	RawCell      = "raw"
)

// Cell is one cell of a notebook.
type Cell struct {
	Type string `json:"cell_type"`
	// ID is made up on writing if it is empty or not unique.
	ID          string          `json:"id"`
	Source      Text            `json:"source"`
	Metadata    map[string]any  `json:"metadata"`
	Attachments json.RawMessage `json:"attachments"`
	// Count is the execution count, or 0 for a cell that has not run.
	Count   int      `json:"execution_count"`
	Outputs []Output `json:"outputs"`
}

// HasCode reports whether the cell is a code cell that is not blank.
func (c Cell) HasCode() bool { return c.Type == CodeCell && strings.TrimSpace(string(c.Source)) != "" }

// Text is a string that a file may hold as a list of lines.
type Text string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Text) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(t))
	}
	var lines []string
	err := json.Unmarshal(data, &lines)
	*t = Text(strings.Join(lines, ""))
	return err
}

// lines splits the text as Jupyter does, so that files differ line by line.
func (t Text) lines() []string { return slices.AppendSeq([]string{}, strings.Lines(string(t))) }

// New returns a notebook for the perfnb kernel.
func New(cells ...Cell) *Notebook {
	n := &Notebook{Cells: cells}
	n.SetKernel()
	return n
}

// Markdown returns a cell of prose.
func Markdown(text string) Cell { return Cell{Type: MarkdownCell, Source: Text(text)} }

// Code returns a cell of Go or magics.
func Code(source string) Cell { return Cell{Type: CodeCell, Source: Text(source)} }

// SetKernel makes Jupyter open the notebook with the perfnb kernel.
func (n *Notebook) SetKernel() {
	if n.Metadata == nil {
		n.Metadata = map[string]any{}
	}
	n.Metadata["kernelspec"] = map[string]any{"name": KernelName, "display_name": DisplayName, "language": "go"}
	n.Metadata["language_info"] = map[string]any{"name": "go", "file_extension": ".go", "mimetype": "text/x-go"}
}

// Language returns the language of the notebook's kernel, if it names one.
func (n *Notebook) Language() string {
	spec, _ := n.Metadata["kernelspec"].(map[string]any)
	language, _ := spec["language"].(string)
	return language
}

// Stem returns a notebook's name without its folder and extension.
func Stem(path string) string {
	name := filepath.Base(path)
	if extension := filepath.Ext(name); strings.EqualFold(extension, ".ipynb") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// Read reads a notebook file.
func Read(path string) (*Notebook, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is larger than %d MiB; clear its outputs and save it again", path, maxSize>>20)
	if info, err := file.Stat(); err == nil && info.Size() > maxSize {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxSize:
		return nil, tooLarge
	}
	return Parse(path, data)
}

// Parse reads a notebook's bytes. The name is for error messages.
func Parse(name string, data []byte) (*Notebook, error) {
	data, err := io.ReadAll(charset.Reader(bytes.NewReader(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", name, err)
	}
	// encoding/json would quietly replace such bytes, and so change a cell's code.
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text; save the notebook as UTF-8", name, i+1)
		}
	}
	var file struct {
		Cells    []Cell         `json:"cells"`
		Metadata map[string]any `json:"metadata"`
		Format   int            `json:"nbformat"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, malformed(name, data, err)
	}
	switch {
	case file.Format == 0:
		return nil, fmt.Errorf("%s is not a notebook: it has no \"nbformat\"; give an .ipynb file saved by Jupyter", name)
	case file.Format != formatMajor:
		return nil, fmt.Errorf("%s has notebook format %d, not %d; convert it with `jupyter nbconvert --to notebook`", name, file.Format, formatMajor)
	case file.Cells == nil:
		return nil, fmt.Errorf("%s has no list of cells; give an .ipynb file saved by Jupyter", name)
	}
	for i := range file.Cells {
		cell := &file.Cells[i]
		if cell.Type != CodeCell && cell.Type != MarkdownCell && cell.Type != RawCell {
			return nil, fmt.Errorf("%s: cell %d has the unknown type %q; open it in Jupyter and save it again", name, i+1, cell.Type)
		}
		cell.Source = Text(strings.ReplaceAll(string(cell.Source), "\r\n", "\n"))
	}
	return &Notebook{Cells: file.Cells, Metadata: file.Metadata}, nil
}

func malformed(name string, data []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		name = fmt.Sprintf("%s:%d", name, 1+bytes.Count(data[:syntax.Offset], []byte("\n")))
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("found a JSON %s where it does not belong (%s)", mismatch.Value, strings.TrimSpace("in the notebook "+mismatch.Field))
	}
	return fmt.Errorf("%s: not a valid notebook: %w; give an .ipynb file saved by Jupyter", name, err)
}

// The types of output, which are also the names of their protocol messages.
const (
	StreamOutput  = "stream"
	DisplayOutput = "display_data"
	ResultOutput  = "execute_result"
	ErrorOutput   = "error"
)

// AsideKey is true in the metadata of an output that is for the notebook
// alone and stays out of reports: progress, notices and the chart library.
const AsideKey = "perfnb_aside"

// Output is one output of a code cell. Its type says which fields apply.
type Output struct {
	Type string `json:"output_type"`

	// Name is "stdout" or "stderr".
	Name string `json:"name"`
	Text Text   `json:"text"`

	Data     Data           `json:"data"`
	Metadata map[string]any `json:"metadata"`
	Count    int            `json:"execution_count"`

	ErrorName  string   `json:"ename"`
	ErrorValue string   `json:"evalue"`
	Traceback  []string `json:"traceback"`
}

// Data is one thing in several forms, keyed by MIME type.
type Data map[string]json.RawMessage

// Text returns the form of a textual MIME type, or "" if there is none.
func (d Data) Text(mimeType string) string {
	var text Text
	if json.Unmarshal(d[mimeType], &text) != nil {
		return ""
	}
	return string(text)
}

// Aside reports whether the output stays out of reports.
func (o Output) Aside() bool { return o.Metadata[AsideKey] == true }

// SetText adds the form of a textual MIME type.
func (d Data) SetText(mimeType, text string) {
	encoded, _ := encode(text) // A string can always be written.
	d[mimeType] = bytes.TrimSpace(encoded)
}
