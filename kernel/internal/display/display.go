// Package display shows blocks and progress, as the outputs of a notebook's cells
// or in a terminal.
package display

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"html/template"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	pages "github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/exports/text"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/runners"
)

// Block returns a block's output: the block itself for exporters, HTML for
// viewers and plain text for consoles.
func Block(block report.Block) (ipynb.Output, error) {
	data, err := json.Marshal(block)
	if err != nil {
		return ipynb.Output{}, err
	}
	fragment, err := pages.Fragment(block)
	if err != nil {
		return ipynb.Output{}, err
	}
	var plain strings.Builder
	if err := text.Write(&plain, []report.Block{block}, text.Options{}); err != nil {
		return ipynb.Output{}, err
	}
	if block.Chart != nil && plain.Len() == 0 {
		plain.WriteString(strings.TrimSpace("[chart] " + block.Title))
	}
	output := newOutput(fragment, strings.TrimRight(plain.String(), "\n"))
	output.Data[report.MIMEType] = data
	return output, nil
}

// Note returns a remark in small print, which reports leave out.
func Note(remark string) ipynb.Output {
	if remark == "" {
		return Aside("", "")
	}
	return Aside(`<div style="opacity:.7;font-size:.9em;white-space:pre-wrap">`+html.EscapeString(remark)+`</div>`, remark)
}

// Aside returns an output that reports leave out.
func Aside(fragment, plain string) ipynb.Output {
	output := newOutput(fragment, plain)
	output.Metadata[ipynb.AsideKey] = true
	return output
}

func newOutput(fragment, plain string) ipynb.Output {
	output := ipynb.Output{Type: ipynb.DisplayOutput, Data: ipynb.Data{}, Metadata: map[string]any{}}
	output.Data.SetText("text/html", fragment)
	output.Data.SetText("text/plain", plain)
	return output
}

const (
	// maxRows bounds what a browser must draw while a process is being timed.
	maxRows = 12
	// axisWidth is the width of each row's axis, which has a gap of axisInset at either end.
	axisWidth, axisInset = 232, 4
)

var (
	//go:embed progress.html
	progressText     string
	progressTemplate = template.Must(template.New("progress").Parse(progressText))

	colours = map[report.Tone]string{report.Good: "#00a070", report.Bad: "#e0502a", report.Doubtful: "#c88a00", "": "#3b82d6"}
)

// Meter draws the successive snapshots of one experiment.
type Meter struct {
	// results is from the latest snapshot that had any.
	results *report.Results
	// low and high bound the axis, in logarithms. It never shrinks, so that the
	// intervals can be seen to narrow.
	low, high float64
}

type progressView struct {
	Experiment, Status, Legend      string
	Value, Max                      int64
	MarginLeft, MarginWidth, Parity float64
	Rows                            []rowView
}

type rowView struct {
	Label, Speedup, Interval, Colour string
	Known, Bounded                   bool
	Low, Middle, High                float64
}

// Draw returns a progress bar and the intervals so far or, at the end, one line.
func (m *Meter) Draw(p runners.Progress) ipynb.Output {
	status := describe(p)
	plain := status
	if p.Experiment != "" && status != "" {
		plain = p.Experiment + ": " + status
	}
	if p.Done {
		return Note(plain)
	}
	// A bar with no value is animated, which would keep the browser busy.
	view := progressView{Experiment: p.Experiment, Status: status, Value: p.Elapsed.Milliseconds()}
	view.Max = max(1, (p.Elapsed + p.Remaining).Milliseconds())
	if p.Results != nil {
		m.results = p.Results
	}
	if m.results != nil {
		m.plot(&view)
	}
	var fragment strings.Builder
	if err := progressTemplate.Execute(&fragment, view); err != nil {
		return Note(plain)
	}
	output := Aside(fragment.String(), plain)
	output.Metadata[unfinishedKey] = true
	return output
}

const unfinishedKey = "perfnb_unfinished"

// Unfinished reports whether an output is the progress of work that has not ended.
func Unfinished(output ipynb.Output) bool { return output.Metadata[unfinishedKey] == true }

func (m *Meter) plot(view *progressView) {
	rows := m.results.Rows[:min(len(m.results.Rows), maxRows)]
	margin := math.Log1p(m.results.Margin)
	reach := max(3*margin, 0.05)
	m.low, m.high = min(m.low, -reach), max(m.high, reach)
	manyArms := slices.ContainsFunc(rows, func(row report.Ratio) bool { return row.Head.Arm != rows[0].Head.Arm })
	for _, row := range rows {
		// An early interval can be vast. It runs off the axis rather than flatten the rest.
		if middle := math.Log(float64(row.Speedup)); report.Number(middle).Known() {
			room := reach + 0.2*math.Abs(middle)
			m.low, m.high = min(m.low, middle-room), max(m.high, middle+room)
		}
	}
	place := func(logarithm float64) float64 {
		return axisInset + math.Round(axisWidth*min(max((logarithm-m.low)/(m.high-m.low), 0), 1))
	}
	end := func(n report.Number, unknown float64) float64 {
		if !n.Known() || n <= 0 {
			return place(unknown)
		}
		return place(math.Log(float64(n)))
	}
	view.MarginLeft, view.MarginWidth, view.Parity = place(-margin), place(margin)-place(-margin), place(0)
	for _, row := range rows {
		label := row.Label()
		if manyArms {
			label += " · " + row.Head.Arm
		}
		bounded, interval := row.Low > 0 || row.High.Known(), "no interval yet"
		if bounded {
			interval = row.IntervalText()
		}
		view.Rows = append(view.Rows, rowView{
			Label: label, Speedup: row.SpeedupText(), Interval: interval, Colour: colours[row.Tone()], Bounded: bounded,
			Known: row.Speedup.Known(), Low: end(row.Low, m.low), Middle: end(row.Speedup, 0), High: end(row.High, m.high),
		})
	}
	view.Legend = fmt.Sprintf("Speedups so far, with %s intervals. The band is the %s margin around no change.",
		report.Percent(1-m.results.Alpha), report.Percent(m.results.Margin))
	if hidden := len(m.results.Rows) - len(rows); hidden > 0 {
		view.Legend += " Not shown: " + report.Plural(hidden, "more row") + "."
	}
}

// describe says in a few words how far an experiment has got.
func describe(p runners.Progress) string {
	var rounds string
	switch {
	case p.Done && p.Rounds > 0 && p.Elapsed > 0:
		rounds = report.Plural(p.Rounds, "round") + " in " + p.Elapsed.Round(100*time.Millisecond).String()
	case !p.Done && (p.Rounds > 0 || p.Remaining > 0):
		rounds = countRounds(p)
	}
	return show.Join(", ", rounds, p.Message)
}

// countRounds states a running experiment's rounds, its time left and its undecided rows.
func countRounds(p runners.Progress) string {
	text := report.Plural(p.Rounds, "round")
	if p.Remaining > 0 {
		text += ", at most " + max(p.Remaining.Round(time.Second), time.Second).String() + " left"
	}
	if p.Open > 0 {
		text += ", " + report.Plural(p.Open, "row") + " undecided"
	}
	return text
}
