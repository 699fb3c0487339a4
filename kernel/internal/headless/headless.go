// Package headless executes a notebook without Jupyter or Python.
package headless

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/session"
	"github.com/perfnb/perfnb/runners"
)

// Terminal is where a run is followed.
type Terminal struct {
	// Stdout and Stderr receive what cells print. Stderr also says which is running.
	Stdout, Stderr io.Writer
	Show           func(blocks ...report.Block) error
	Progress       func(runners.Progress)
}

// Error says which cell stopped a run.
type Error struct {
	// Cell is the cell's place in the notebook, from 1, and Count its execution count.
	Cell, Count int
	*session.Failure
}

func (e *Error) Error() string {
	return fmt.Sprintf("cell %d (In [%d]) failed: %s", e.Cell, e.Count, strings.Join(e.Traceback, "\n"))
}

// Execute runs the code cells in order, replacing their outputs. It stops at
// the first that fails and returns an [*Error]; later cells have no outputs.
func Execute(ctx context.Context, notebook *ipynb.Notebook, options session.Options, terminal Terminal) error {
	s, err := session.New(options)
	if err != nil {
		return err
	}
	defer s.Close()
	var runnable []int
	for i := range notebook.Cells {
		cell := &notebook.Cells[i]
		cell.Count, cell.Outputs = 0, nil
		delete(cell.Metadata, "execution") // the times of an earlier run
		cell.Unseal()
		if cell.HasCode() && !cell.Skipped() {
			runnable = append(runnable, i)
		}
	}
	options.Settings.Cell.Cells = len(runnable)
	r := &recorder{Terminal: terminal, displays: map[string][]ipynb.Data{}}
	for n, i := range runnable {
		r.cell, r.clearing = &notebook.Cells[i], false
		r.cell.Count = n + 1
		fmt.Fprintf(terminal.Stderr, "[%d/%d] %s\n", r.cell.Count, len(runnable), headline(string(r.cell.Source)))
		failure := s.Execute(ctx, cmp.Or(r.cell.ID, fmt.Sprint(i)), string(r.cell.Source), true, r)
		r.flush()
		if failure != nil {
			r.add(ipynb.Output{Type: ipynb.ErrorOutput, ErrorName: failure.Name, ErrorValue: failure.Value, Traceback: failure.Traceback})
			announceExports(ctx, notebook.Cells[i:], s)
			return &Error{Cell: i + 1, Count: r.cell.Count, Failure: failure}
		}
	}
	return nil
}

// announceExports runs the %export lines of cells that a failure cut off. They
// only note where a report belongs, so that an older one is not left there.
func announceExports(ctx context.Context, cells []ipynb.Cell, s *session.Session) {
	silent := Terminal{Stdout: io.Discard, Stderr: io.Discard}
	for _, cell := range cells {
		if cell.Type != ipynb.CodeCell || cell.Skipped() || !cellparse.Uses(string(cell.Source), "%export") {
			continue
		}
		for line := range strings.Lines(string(cell.Source)) {
			if cellparse.Only(line, "%export") {
				// A line that fails, as for a parameter never declared, names no place.
				_ = s.Execute(context.WithoutCancel(ctx), "", line, true, &recorder{Terminal: silent, cell: &ipynb.Cell{}})
			}
		}
	}
}

// headline returns the first line of a cell that tells it from others.
func headline(source string) string {
	const maxRunes = 70
	for line := range strings.Lines(source) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "%%" || words[0] == "import" || strings.HasPrefix(words[0], `"`) || words[0] == ")" {
			continue
		}
		text := []rune(strings.Join(words, " "))
		if len(text) > maxRunes {
			text = append(text[:maxRunes-1], '…')
		}
		return string(text)
	}
	return "Go"
}

// recorder keeps a cell's outputs as Jupyter would, and echoes them.
type recorder struct {
	Terminal
	cell *ipynb.Cell
	// printed is the text of the last output, if that is a stream still growing.
	printed strings.Builder
	// displays holds the outputs that a later message may update, by their id.
	displays map[string][]ipynb.Data
	// clearing is set when the next output is to replace those before it.
	clearing bool
}

func (r *recorder) flush() {
	if r.printed.Len() > 0 {
		r.cell.Outputs[len(r.cell.Outputs)-1].Text = ipynb.Text(r.printed.String())
		r.printed.Reset()
	}
}

func (r *recorder) add(output ipynb.Output) {
	r.flush()
	if r.clearing {
		r.cell.Outputs, r.clearing = nil, false
	}
	r.cell.Outputs = append(r.cell.Outputs, output)
}

func (r *recorder) Publish(msgType string, content json.RawMessage) {
	var message struct {
		ipynb.Output
		Transient struct {
			ID string `json:"display_id"`
		} `json:"transient"`
		Wait bool `json:"wait"`
	}
	if json.Unmarshal(content, &message) != nil {
		return
	}
	output, id := message.Output, message.Transient.ID
	switch output.Type = msgType; msgType {
	case ipynb.StreamOutput:
		r.print(output)
	case ipynb.DisplayOutput, ipynb.ResultOutput:
		r.add(output)
		if id != "" && output.Data != nil {
			r.displays[id] = append(r.displays[id], output.Data)
		}
	case "update_display_data":
		for _, data := range r.displays[id] {
			clear(data)
			maps.Copy(data, output.Data)
		}
	case "clear_output":
		r.flush()
		if r.clearing = message.Wait; !message.Wait {
			r.cell.Outputs = nil
		}
	}
}

func (r *recorder) print(output ipynb.Output) {
	if r.printed.Len() == 0 || r.cell.Outputs[len(r.cell.Outputs)-1].Name != output.Name {
		r.add(output)
	}
	r.printed.WriteString(string(output.Text))
	echo := r.Stdout
	if output.Name == "stderr" {
		echo = r.Stderr
	}
	fmt.Fprint(echo, output.Text)
}

func (r *recorder) Show(blocks []report.Block) error {
	for _, block := range blocks {
		output, err := display.Block(block)
		if err != nil {
			return err
		}
		r.add(output)
	}
	_ = r.Terminal.Show(blocks...) // The bundle is worth having even if standard output has failed.
	return nil
}

func (r *recorder) Progress(p runners.Progress) { r.Terminal.Progress(p) }

func (r *recorder) Note(text string) { fmt.Fprintln(r.Stderr, text) }

func (r *recorder) AskInput(json.RawMessage) error {
	return errors.New("the cell asks for input, which a headless run cannot give; use a %%params cell")
}
