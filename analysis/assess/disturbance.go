package assess

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/internal/noise"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

// whatIf is a comparison as it stands, and without its flagged processes.
type whatIf struct {
	with, without report.Ratio
	// row indexes the set's rows.
	row int
}

func (a *Assessment) whatIfs() []whatIf {
	byRow := map[int][]noise.Flag{}
	for _, f := range a.flags {
		byRow[f.Row] = append(byRow[f.Row], f)
	}
	var whatIfs []whatIf
	family, comparer := decide.Family(a.Set, a.pairs), compare.NewComparer(a.Set)
	for i, pair := range a.pairs {
		flags, row := byRow[pair.Row], &a.Set.Rows[pair.Row]
		if len(flags) == 0 {
			continue
		}
		base := row.Find(pair.Estimate.Metric.Name, pair.Estimate.Base.Arm)
		head := compare.Counterpart(row, base, pair.Estimate.Head.Arm)
		if e, err := comparer.Ratio(pair.Row, noise.Without(base, flags), noise.Without(head, flags)); err == nil {
			whatIfs = append(whatIfs, whatIf{a.Results.Rows[i], e.Row(row.ID, a.Options.Margin, a.Options.Alpha, family), pair.Row})
		}
	}
	return whatIfs
}

// flagWarning warns if leaving out the flagged processes would change a finding. It
// ignores controls, which are judged by a margin of their own.
func (a *Assessment) flagWarning() []measure.Warning {
	var changed []string
	for _, w := range a.whatIfs() {
		if w.with.Finding != w.without.Finding && w.without.Low.Known() && !slices.Contains(a.controls, w.row) {
			changed = append(changed, fmt.Sprintf("%s would be %s (%s)", a.label(w.with), w.without.FindingText(), w.without.SpeedupText()))
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return []measure.Warning{{
		Code:    "flagged",
		Message: fmt.Sprintf("Without the %s, %s.", report.Plural(len(a.flags), "flagged process"), report.List(changed, 3)),
		Remedy:  "That is only a what-if: the results rest on every process. Measure for longer, or on a quieter host.",
	}}
}

// maxListed bounds the supporting tables. The raw data has the rest.
const maxListed = 200

func (a *Assessment) flagBlocks() []report.Block {
	if len(a.flags) == 0 {
		return []report.Block{{
			Section: report.SectionFlagged, Title: "Flagged processes", Detail: true,
			Prose: show.Paragraphs("No process stood out from the others of its row and arm."),
		}}
	}
	flags := slices.Clone(a.flags)
	slices.SortStableFunc(flags, func(x, y noise.Flag) int { return cmp.Compare(y.Severity, x.Severity) })
	listed := show.Table(10, "row", "arm", "#round", "#value", "why")
	if a.Set.Design == nil {
		listed.Columns[2].Title = "process"
	}
	for _, f := range flags[:min(len(flags), maxListed)] {
		p := f.Series.Processes[f.Process]
		listed.Add(report.Text(a.Set.Rows[f.Row].String()), report.Text(f.Series.Arm), report.Count(cmp.Or(p.Round, f.Process+1)),
			show.Quantity(p.Mean(), f.Series.Metric.Unit), report.Text(f.Reason))
	}
	blocks := []report.Block{{
		Section: report.SectionFlagged, Title: report.Plural(len(flags), "flagged process"), Detail: true, Table: listed,
		Caption: "The most disturbed come first. All of them count in the results and the verdict.",
	}}
	table := show.Table(10, "row", "#speedup", "finding", "#without them", "#its interval", "its finding")
	whatIfs := a.whatIfs()
	for _, w := range whatIfs[:min(len(whatIfs), maxListed)] {
		table.Add(report.Text(a.label(w.with)), report.Value(float64(w.with.Speedup), w.with.SpeedupText()), report.Text(w.with.FindingText()),
			report.Value(float64(w.without.Speedup), w.without.SpeedupText()),
			report.Value(float64(w.without.Low), w.without.IntervalText()), report.Text(w.without.FindingText()))
	}
	return append(blocks, show.UnlessEmpty(report.Block{
		Section: report.SectionFlagged, Title: "What if they were left out", Detail: true, Table: table,
		Caption: "A what-if only. Choosing processes by their values makes an interval too narrow, so no verdict uses it.",
	})...)
}

// rulerBlocks shows how steady the host was while the experiment ran.
func (a *Assessment) rulerBlocks() []report.Block {
	table := show.Table(0, "ruler", "#readings", "#median", "#spread", "drift, first round to last")
	for i := range a.Set.Rows {
		row := &a.Set.Rows[i]
		if !row.Ruler || len(row.Series) == 0 {
			continue
		}
		means := measure.Series{}
		for _, s := range row.Series {
			for _, p := range s.Processes {
				means.Processes = append(means.Processes, measure.Process{Values: []float64{p.Mean()}})
			}
		}
		d, drift := infer.Describe(&means), "too few readings"
		if e := noise.Drift(a.Set, row); e.P < 0.01 {
			drift = noise.Change(e.Size)
		} else if !math.IsNaN(e.Size) {
			drift = "none detected"
		}
		table.Add(report.Text(row.String()), report.Count(len(means.Processes)), show.Quantity(d.Median, row.Series[0].Metric.Unit),
			percent(d.Between/means.Score()), report.Text(drift))
	}
	caption := "Fixed arithmetic, pointer chasing and page allocation, timed between the rounds. Spread is the standard deviation over the mean."
	steal, queue := noise.Pressure(a.Set)
	if !math.IsNaN(steal) && a.Set.Hosts == nil {
		caption += fmt.Sprintf(" Steal time was %.1f%% of the measured time.", 100*steal)
	}
	if !math.IsNaN(queue) && a.Set.Hosts == nil {
		caption += fmt.Sprintf(" Tasks waited for a CPU during %.1f%% of it.", 100*queue)
	}
	return show.UnlessEmpty(report.Block{Section: report.SectionControls, Title: "Rulers", Caption: caption, Detail: true, Table: table})
}
