package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/jupyter"
	"github.com/perfnb/perfnb/kernel/internal/lineage"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/echarts"
)

const (
	// redrawPeriod is the minimum time between two drawings of running rounds.
	redrawPeriod = time.Second
	// redrawPause lets Jupyter and a browser on this host finish drawing before
	// the next process is timed.
	redrawPause = 40 * time.Millisecond
)

// execute runs a cell. halt is set if the cells queued behind it must not run.
func (s *server) execute(ctx context.Context, m *jupyter.Message) (answer *jupyter.Message, halt bool) {
	request := struct {
		Code        string `json:"code"`
		Silent      bool   `json:"silent"`
		Counted     bool   `json:"store_history"`
		AllowStdin  bool   `json:"allow_stdin"`
		StopOnError bool   `json:"stop_on_error"`
	}{Counted: true, StopOnError: true}
	if err := m.Decode(&request); err != nil {
		return errorReply(m, err), false
	}
	count := len(s.session.History())
	if request.Counted = request.Counted && !request.Silent; request.Counted {
		count++
	}
	front := &frontend{server: s, ctx: ctx, request: m, silent: request.Silent, allowStdin: request.AllowStdin}
	front.cell = s.charts.begin(m, request.Code)
	front.send("execute_input", content{"code": request.Code, "execution_count": count})

	failure := s.session.Execute(ctx, front.cell, request.Code, request.Counted, front)
	if failure == nil || front.stamped != nil {
		front.finishStamp()
	}
	if failure == nil {
		return reply(m, content{"execution_count": count, "payload": []any{}, "user_expressions": content{}}), false
	}
	front.send(ipynb.ErrorOutput, failure)
	return reply(m, content{
		"status": "error", "execution_count": count,
		"ename": failure.Name, "evalue": failure.Value, "traceback": failure.Traceback,
	}), request.StopOnError && !request.Silent
}

// frontend sends one cell's output to Jupyter.
type frontend struct {
	*server
	ctx                context.Context
	request            *jupyter.Message
	cell               string
	silent, allowStdin bool

	// meterID names the display that progress is drawn in, and is empty when
	// there is none.
	meterID string
	meter   display.Meter
	drawn   time.Time
	// stamped is the latest stamp that an output carries, or nil.
	stamped *lineage.Stamp
}

func (f *frontend) send(msgType string, content any) {
	if !f.silent {
		f.sockets.Publish(jupyter.NewMessage(f.request, msgType, content))
	}
}

func (f *frontend) display(msgType, id string, output ipynb.Output) {
	transient := content{}
	if id != "" {
		transient["display_id"] = id
	}
	f.send(msgType, content{"data": output.Data, "metadata": output.Metadata, "transient": transient})
}

func (f *frontend) Publish(msgType string, message json.RawMessage) {
	var shown struct {
		ipynb.Output
		Transient content `json:"transient"`
	}
	// A display with an id may be replaced, so it carries no stamp.
	if msgType == ipynb.DisplayOutput && json.Unmarshal(message, &shown) == nil && len(shown.Transient) == 0 && f.stamp(&shown.Output) {
		f.display(msgType, "", shown.Output)
		return
	} else if msgType == "clear_output" {
		f.stamped = nil
	}
	f.send(msgType, message)
}

// stamp puts the cell's stamp on an output, unless an earlier one has it. A kernel
// can leave nothing in a notebook but outputs.
func (f *frontend) stamp(output *ipynb.Output) bool {
	now := f.session.Stamp()
	if reflect.DeepEqual(f.stamped, &now) {
		return false
	}
	if output.Metadata == nil {
		output.Metadata = map[string]any{}
	}
	f.stamped, output.Metadata[ipynb.StampKey] = &now, now
	return true
}

// finishStamp adds an empty output if none carries the cell's final stamp.
func (f *frontend) finishStamp() {
	if empty := display.Note(""); f.stamp(&empty) {
		f.display(ipynb.DisplayOutput, "", empty)
	}
}

func (f *frontend) Note(text string) { f.display(ipynb.DisplayOutput, "", display.Note(text)) }

func (f *frontend) Show(blocks []report.Block) error {
	for _, block := range blocks {
		output, err := display.Block(block)
		if err != nil {
			return err
		}
		f.stamp(&output)
		f.display(ipynb.DisplayOutput, "", output)
	}
	if !f.silent && f.charts.holder == "" && slices.ContainsFunc(blocks, func(b report.Block) bool { return b.Chart != nil || b.Flame != nil || b.ECharts != nil }) {
		f.charts.holder = f.cell
		library, err := echarts.Library(f.ctx)
		if err != nil && !f.charts.warned {
			f.charts.warned = true
			f.Note("Charts are not interactive: " + err.Error())
		}
		f.display(ipynb.DisplayOutput, "", display.Aside(html.Library(library), ""))
	}
	return nil
}

func (f *frontend) Progress(p runners.Progress) {
	msgType := "update_display_data"
	switch {
	case f.meterID == "" && p.Done && p.Message == "":
		return
	case f.meterID == "":
		f.meterID, f.meter, msgType = rand.Text(), display.Meter{}, ipynb.DisplayOutput
	case p.Rounds > 0 && !p.Done && time.Since(f.drawn) < redrawPeriod:
		return
	}
	f.display(msgType, f.meterID, f.meter.Draw(p))
	if p.Done {
		f.meterID = ""
	} else if p.Rounds > 0 {
		f.drawn = time.Now()
		time.Sleep(redrawPause)
	}
}

func (f *frontend) AskInput(request json.RawMessage) error {
	if !f.allowStdin {
		return errors.New("the cell asks for input, which this front end cannot give; use a %%params cell")
	}
	f.sockets.SendStdin(jupyter.NewMessage(f.request, "input_request", request))
	return nil
}

// chartLibrary keeps one copy of the chart library in the notebook: in the
// output of the first cell to show a chart, until that output is discarded.
type chartLibrary struct {
	// holder identifies that cell, or is empty.
	holder string
	warned bool
}

// begin returns what identifies a cell that is about to run.
func (c *chartLibrary) begin(request *jupyter.Message, code string) (cell string) {
	// JupyterLab and VS Code send these. With other front ends a cell is identified by its code.
	var metadata struct {
		Cell    string   `json:"cellId"`
		Deleted []string `json:"deletedCells"`
	}
	_ = json.Unmarshal(request.Metadata, &metadata)
	if cell = cmp.Or(metadata.Cell, code); cell == c.holder || slices.Contains(metadata.Deleted, c.holder) {
		c.holder = ""
	}
	return cell
}
