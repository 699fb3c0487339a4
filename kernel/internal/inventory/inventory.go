// Package inventory lists and deletes what a store holds: experiments, and the
// data that nb.Collect kept.
package inventory

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/collected"
)

// Inventory is the content of a store.
type Inventory struct {
	Collected   []Data       `json:"collected"`
	Experiments []Experiment `json:"experiments"`
}

// Experiment describes the latest attempt at a stored experiment.
type Experiment struct {
	Name     string    `json:"name"`
	Source   string    `json:"source"`
	Attempts int       `json:"attempts"`
	Rows     int       `json:"rows"`
	Rounds   int       `json:"rounds"`
	Started  time.Time `json:"started,omitzero"`
	// State is why measuring stopped, or why the experiment cannot be read.
	State string `json:"state"`
	// Base and Head are the commits compared, if any. Uncommitted says that head had more work on top.
	Base        string `json:"base,omitempty"`
	Head        string `json:"head,omitempty"`
	Uncommitted bool   `json:"uncommitted,omitempty"`
	// Verdict is that of the hypotheses declared for it, if there are any.
	Verdict report.Verdict `json:"verdict,omitempty"`
	// Main is the worst regression, or else the geomean of all rows, or else the row that changed most.
	Main *report.Ratio `json:"main,omitempty"`
}

// Data describes what nb.Collect stored under one name.
type Data struct {
	Name    string    `json:"name"`
	Started time.Time `json:"started,omitzero"`
	// State is "collected", or why the data cannot be read.
	State string `json:"state"`
}

// List describes the store in a folder.
func List(dir string) (Inventory, error) {
	found := Inventory{Collected: []Data{}, Experiments: []Experiment{}}
	experiments, storeErr := store.Open(dir).Names()
	for _, name := range experiments {
		found.Experiments = append(found.Experiments, describe(dir, name))
	}
	data, dataErr := collected.Names(dir)
	for _, name := range data {
		if file, err := collected.Read[json.RawMessage](dir, name); err != nil {
			found.Collected = append(found.Collected, Data{Name: name, State: err.Error()})
		} else {
			found.Collected = append(found.Collected, Data{name, file.Started, "collected"})
		}
	}
	return found, cmp.Or(storeErr, dataErr)
}

func describe(dir, name string) Experiment {
	set, err := store.Open(dir).Load(name)
	if err != nil {
		return Experiment{Name: name, State: err.Error()}
	}
	x := Experiment{
		Name: name, Source: set.Source, Attempts: set.Design.Attempt,
		Started: set.Design.Started, State: cmp.Or(string(set.Design.Stopped), "unfinished"),
	}
	for i, row := range set.Rows {
		if !row.Ruler && row.Omission == nil {
			x.Rows, x.Rounds = x.Rows+1, max(x.Rounds, set.Rounds(i))
		}
	}
	revisions := spec.Revisions(set)
	x.Base, x.Head, x.Uncommitted = revisions.Base, revisions.Head, revisions.Uncommitted
	// What failed, or has no round yet, has only its state to show.
	if a, err := reassess.AsMeasured(set); err == nil {
		x.Verdict, x.Main = a.Scorecard.Verdict, mainFigure(a.Results.Figures())
	}
	return x
}

func mainFigure(results *report.Results) *report.Ratio {
	rows := lists.Filter(results.Rows, func(r report.Ratio) bool { return r.Primary && r.Name != measure.ControlRow })
	if len(rows) == 0 {
		return nil
	}
	first := slices.MinFunc(rows, report.ByImportance)
	if first.Tone() != report.Bad && len(results.Geomeans) == 1 {
		first = results.Geomeans[0]
		first.Members = nil
	}
	return &first
}

var verdictTones = map[report.Verdict]report.Tone{report.Pass: report.Good, report.Fail: report.Bad, report.Inconclusive: report.Doubtful}

// outcome returns the cells for the commits, the verdict and the main figure.
func (x Experiment) outcome() (commits, verdict, figure report.Cell) {
	if x.Base != "" {
		commits.Text = fmt.Sprintf("%.7s..%.7s", x.Base, x.Head)
	}
	if x.Uncommitted {
		commits.Text += "+"
	}
	if r := x.Main; r != nil {
		if figure.Text = r.SpeedupText(); r.Low.Known() && r.Design != report.Identical {
			figure.Text += " (" + r.IntervalText() + ")"
		}
		if x.Rows > 1 {
			figure.Text += " " + r.Label()
		}
	}
	return commits, report.Cell{Text: string(x.Verdict), Tone: verdictTones[x.Verdict]}, figure
}

// Blocks shows the inventory as a table.
func (v Inventory) Blocks() []report.Block {
	if len(v.Experiments)+len(v.Collected) == 0 {
		return []report.Block{{Prose: show.Paragraphs("No measurements are stored in this folder.")}}
	}
	table := show.Table(0, "name", "verdict", "speedup", "commits", "harness", "#attempts", "#rows", "#rounds", "started", "state")
	when := func(started time.Time) report.Cell {
		if started.IsZero() {
			return report.Cell{}
		}
		return report.Text(started.Local().Format("2006-01-02 15:04"))
	}
	for _, x := range v.Experiments {
		commits, verdict, figure := x.outcome()
		table.Add(report.Text(x.Name), verdict, figure, commits, report.Text(x.Source), report.Count(x.Attempts), report.Count(x.Rows),
			report.Count(x.Rounds), when(x.Started), report.Text(x.State))
	}
	for _, d := range v.Collected {
		table.Rows = append(table.Rows, []report.Cell{report.Text(d.Name), {}, {}, {}, report.Text("nb.Collect"), {}, {}, {}, when(d.Started), report.Text(d.State)})
	}
	return []report.Block{{Table: table}}
}

// Remove deletes the experiment and the collected data of a name.
func Remove(dir, name string) error {
	err := store.Open(dir).Remove(name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if found, failure := collected.Remove(dir, name); found {
		return failure
	}
	return err
}
