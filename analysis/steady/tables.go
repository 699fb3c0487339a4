package steady

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	// leadRows is how many rows of a long table are shown unfolded.
	leadRows = 20
	// maxCharts is how many benchmarks get charts.
	maxCharts = 12
)

// Blocks returns the whole report: the tables, each benchmark's curves, the
// timeline of each one's first process if its compiler was watched, and the data.
func (a *Analysis) Blocks() []report.Block {
	blocks := a.Tables()
	for i, b := range a.Benchmarks[:min(len(a.Benchmarks), maxCharts)] {
		blocks = append(blocks, a.Curves(i))
		if b.series[0].logged {
			timeline := a.Timeline(i, b.series[0].Process)
			timeline[1].Detail = true
			blocks = append(blocks, timeline...)
		}
	}
	if len(a.Benchmarks) > maxCharts {
		note := fmt.Sprintf("Only the first %d of the %d benchmarks are drawn.", maxCharts, len(a.Benchmarks))
		blocks = append(blocks, a.block(report.Block{Prose: show.Paragraphs(note)}))
	}
	blocks = append(blocks, a.method())
	// An experiment's assessment already carries its measurements.
	if data, err := json.Marshal(a.set); err == nil && a.set.Design == nil {
		blocks = append(blocks, a.block(report.Block{Raw: &report.Raw{Name: a.set.Name, Format: "warmup series", Data: data}}))
	}
	return blocks
}

// Tables returns a table of benchmarks, one of processes, one of steps if a
// compiler was watched, and any warnings.
func (a *Analysis) Tables() []report.Block {
	blocks := append([]report.Block{a.benchmarkTable(), a.processTable()}, show.UnlessEmpty(a.stepTable())...)
	return append(blocks, lists.Map(show.Warnings("", a.Warnings), a.block)...)
}

func (a *Analysis) block(b report.Block) report.Block {
	b.Experiment = a.set.Name
	return b
}

func fold(table *report.Table) *report.Table {
	if len(table.Rows) > leadRows+leadRows/2 {
		table.Lead = leadRows
	}
	return table
}

func whole(n report.Number) report.Cell {
	return report.Value(float64(n), report.Digits(math.Ceil(float64(n)), 1))
}

var classTones = map[Class]report.Tone{Slowdown: report.Doubtful, NoSteadyState: report.Bad}

// class names the benchmark's class, or its kind of inconsistency: Barrett et
// al. call a mixture of flat and warmup good, and any other bad.
func (b Benchmark) class() report.Cell {
	switch {
	case b.Consistent:
		return report.Cell{Text: string(b.series[0].Class), Tone: classTones[b.series[0].Class]}
	case b.Classes[Flat]+b.Classes[Warmup] == len(b.series):
		return report.Text("inconsistent (good)")
	}
	return report.Cell{Text: "inconsistent (bad)", Tone: report.Doubtful}
}

func (a *Analysis) benchmarkTable() report.Block {
	table := show.Table(0, "benchmark", "class", "#settled", "#first", "#steady", "#spread", "#steady from", "#after")
	for _, b := range a.Benchmarks {
		settled := len(b.series) - b.Classes[NoSteadyState]
		spread := float64(b.HighestLevel/b.LowestLevel - 1)
		if settled < 2 {
			spread = math.NaN()
		}
		table.Add(report.Text(b.Name), b.class(), report.Value(float64(settled), fmt.Sprintf("%d of %d", settled, len(b.series))),
			show.Quantity(b.First, b.Unit), show.Quantity(b.SteadyLevel, b.Unit),
			report.Value(spread, report.Percent(math.Round(1000*spread)/1000)), whole(b.SteadyFrom), show.Quantity(b.SteadySeconds, "s"))
	}
	return a.block(report.Block{
		Title: "Warm-up by benchmark", Table: fold(table),
		Caption: "Medians over processes; the steady figures count only those that settled. Spread is how far the highest " +
			"steady level lies above the lowest. A benchmark is inconsistent if its processes differ in class, and that is good if all are flat or warmup.",
	})
}

func (a *Analysis) processTable() report.Block {
	table := show.Table(0, "benchmark", "class", "#process", "#first", "#steady", "#reached", "#steady from", "#after", "#spikes")
	for _, s := range a.Series {
		table.Add(report.Text(s.Name), report.Cell{Text: string(s.Class), Tone: classTones[s.Class]}, report.Count(s.Process),
			show.Quantity(s.First, s.Unit), show.Quantity(s.SteadyLevel, s.Unit), report.Count(s.Reached),
			whole(s.SteadyFrom), show.Quantity(s.SteadySeconds, "s"), whole(s.Spikes))
	}
	return a.block(report.Block{
		Title: "Warm-up by process", Table: fold(table),
		Caption: "Reached is the iteration at which the process first held its last speed, and steady from is where it stopped " +
			"leaving it. Spikes are later iterations that took over twice the steady level.",
	})
}

func (a *Analysis) stepTable() report.Block {
	table := show.Table(0, "benchmark", "#process", "#iteration", "#from", "#to", "nearby compiler event")
	unexplained := 0
	for _, s := range lists.Filter(a.Series, func(s Series) bool { return s.logged }) {
		for _, step := range s.Steps {
			cause := report.Cell{Text: "unexplained", Tone: report.Doubtful}
			if step.Event == nil {
				unexplained++
			} else {
				cause = report.Text(step.Event.String())
			}
			table.Add(report.Text(s.Name), report.Count(s.Process), report.Count(step.Iteration),
				show.Quantity(step.From, s.Unit), show.Quantity(step.To, s.Unit), cause)
		}
	}
	return a.block(report.Block{
		Title: "Steps in the curves", Table: fold(table),
		Caption: fmt.Sprintf("Unexplained: %d of %d. No code was installed or withdrawn near those, so look to the machine or the "+
			"collector. A nearby event is a likely cause, not a proven one.", unexplained, len(table.Rows)),
	})
}

func (a *Analysis) method() report.Block {
	outliers := fmt.Sprintf("After the first %d iterations, one is set aside as an outlier if it lies further from the median of "+
		"the %[1]d around it than %d times their 10–90%% range.", window, outlierReach)
	if a.options.KeepOutliers {
		outliers = "Outliers were kept."
	}
	return a.block(report.Block{Title: "How curves are classed", Section: report.SectionMethod, Detail: true, Prose: show.Paragraphs(show.Join(" ",
		"The method follows Barrett et al., “Virtual Machine Warmup Blows Hot and Cold” (OOPSLA 2017).", outliers,
		fmt.Sprintf("PELT cuts each series where its mean or variance changes, with a penalty of %d ln n.", penaltyFactor),
		fmt.Sprintf("Segments are equal if their levels lie within %s, and a departure that lasts at most %s of the series is a spike.",
			report.Percent(a.options.tolerance()), report.Percent(briefShare)),
		"The steady state is the last run of equal segments, and must cover the last quarter of the series.",
	))})
}
