package assess

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

// Blocks returns the whole account of the experiment, with its charts, its
// method and its raw data.
func (a *Assessment) Blocks() []report.Block {
	return a.withExperiment(slices.Concat(
		[]report.Block{a.scorecardBlock(), a.subjectBlock()},
		a.hostBlocks(), a.checkBlocks(), a.forestBlocks(), a.resultBlocks(), a.acrossBlocks(), a.omissionBlocks(), a.secondaryBlocks(true), show.Warnings(report.SectionResults, a.Warnings),
		a.sweepBlocks(), a.processBlocks(), a.spreadBlocks(), a.controlBlocks(), a.rulerBlocks(), a.flagBlocks(),
		[]report.Block{a.methodBlock()}, a.settingBlocks(), a.environmentBlocks(), a.hostEnvironmentBlocks(), []report.Block{a.limitsBlock(), a.rawBlock()},
	))
}

// Brief returns the tables and the verdict alone, for a terminal.
func (a *Assessment) Brief() []report.Block {
	return a.withExperiment(slices.Concat(
		[]report.Block{a.subjectBlock()}, a.hostBlocks(), a.resultBlocks(), a.acrossBlocks(), a.secondaryBlocks(false), a.omissionBlocks(), show.Warnings(report.SectionResults, a.Warnings),
		a.checkBlocks(), []report.Block{a.scorecardBlock()},
	))
}

func (a *Assessment) withExperiment(blocks []report.Block) []report.Block {
	for i := range blocks {
		blocks[i].Experiment = a.Set.Name
	}
	return blocks
}

func (a *Assessment) scorecardBlock() report.Block {
	if len(a.Options.Hypotheses) == 0 {
		return report.Block{Section: report.SectionSummary, Scorecard: a.Scorecard}
	}
	return report.Block{Section: report.SectionHypotheses, Title: a.Options.Title, Scorecard: a.Scorecard}
}

func (a *Assessment) subjectBlock() report.Block {
	var facts []measure.Fact
	for _, arm := range a.Set.Arms {
		if arm.Detail != "" {
			facts = append(facts, measure.Fact{Name: arm.Name, Value: arm.Detail})
		}
	}
	facts = append(facts, a.Set.Subject...)
	if a.Set.Hosts != nil {
		facts = append(facts, measure.Fact{Name: "Merged", Value: fmt.Sprintf("%s, from %s", a.Set.Name, a.mergedFrom())})
	} else if design := a.Set.Design; design != nil {
		facts = append(facts, measure.Fact{Name: "Stored as", Value: fmt.Sprintf("%s, attempt %d", a.Set.Shard.StoredName(a.Set.Name), design.Attempt)})
	} else if a.Set.Source != "" {
		facts = append(facts, measure.Fact{Name: "Read from", Value: a.Set.Source})
	}
	return report.Block{Section: report.SectionSubject, Environment: &report.Environment{Facts: facts}}
}

func (a *Assessment) environmentBlocks() []report.Block {
	if len(a.Set.Environment) == 0 {
		return nil
	}
	return []report.Block{{
		Section: report.SectionEnvironment, Title: "Environment", Detail: true, Environment: &report.Environment{Facts: a.Set.Environment},
	}}
}

// checkBlocks shows what each failing check printed.
func (a *Assessment) checkBlocks() []report.Block {
	var blocks []report.Block
	for _, h := range a.decided {
		for _, check := range a.Set.Checks {
			if check.Command == h.Command() && !check.Passed {
				blocks = append(blocks, report.Block{
					Section: report.SectionHypotheses, Title: "Output of check " + h.ID(),
					Listing: &report.Listing{Panes: []report.Pane{{Text: check.Output}}},
				})
			}
		}
	}
	return blocks
}

func (a *Assessment) resultBlocks() []report.Block {
	if a.emptyShard() || (len(a.pairs) == 0 && len(a.Set.Arms) > 1) {
		return nil
	}
	if len(a.pairs) == 0 {
		return []report.Block{{Section: report.SectionResults, Table: a.levelTable()}}
	}
	results := *a.Results
	results.Rows = a.primary()
	caption := fmt.Sprintf("A speedup above 1 is better than %s. “same” means within %s.", a.Set.Arms[0].Name, report.Percent(results.Margin))
	if len(a.controls) > 0 {
		caption += " A control is judged by the margin in its hypothesis."
	}
	return []report.Block{{Section: report.SectionResults, Results: &results, Caption: caption}}
}

// secondaryBlocks shows allocation, and the confirmed changes in other metrics that do
// not merely echo the primary one. If all is set, it adds the rest as detail.
func (a *Assessment) secondaryBlocks(all bool) []report.Block {
	echoes := a.echoes()
	notable := report.Results{Margin: a.Results.Margin, Alpha: a.Results.Alpha}
	rest, restated := notable, notable
	for _, row := range a.Results.Rows[len(a.pairs):] {
		allocation := row.Unit == "B/op" && (row.Base.Mean > 0 || row.Head.Mean > 0) && (row.Confirmed || len(a.pairs) <= forestRows)
		if allocation || (row.Confirmed && !row.Neutral && !echoes(row)) {
			notable.Rows = append(notable.Rows, row)
		} else if !all {
			continue
		} else if row.HigherIsBetter && strings.HasSuffix(row.Unit, "B/s") && !row.Neutral && echoes(row) {
			restated.Rows = append(restated.Rows, row)
		} else {
			rest.Rows = append(rest.Rows, row)
		}
	}
	var blocks []report.Block
	if len(notable.Rows) > 0 {
		blocks = append(blocks, report.Block{Section: report.SectionAllocation, Title: "Allocation, and other metrics that changed", Results: &notable})
	}
	if all && len(rest.Rows) > 0 {
		blocks = append(blocks, report.Block{
			Section: report.SectionAllocation, Title: "Remaining metrics", Detail: true, Results: &rest,
			Caption: "Rounds are not added to settle these unless a hypothesis names them.",
		})
	}
	if all && len(restated.Rows) > 0 {
		blocks = append(blocks, report.Block{
			Section: report.SectionResults, Title: "The same results as throughput", Detail: true, Results: &restated,
		})
	}
	return blocks
}

// echoes returns a test of whether another metric's speedup merely repeats that
// of its row's primary one, as MB/s repeats the time. A metric that a hypothesis
// speaks of is wanted for its own sake.
func (a *Assessment) echoes() func(report.Ratio) bool {
	key := func(r report.Ratio) [2]string { return [2]string{r.Label(), r.Head.Arm} }
	speedups := sync.OnceValue(func() map[[2]string]report.Number {
		all := map[[2]string]report.Number{}
		for _, row := range a.primary() {
			all[key(row)] = row.Speedup
		}
		return all
	})
	asked := map[string]bool{}
	for _, score := range a.Scorecard.Hypotheses {
		for _, row := range score.Rows {
			asked[row.Metric] = true
		}
	}
	return func(row report.Ratio) bool {
		return !asked[row.Metric] && math.Abs(math.Log(float64(row.Speedup/speedups()[key(row)]))) < math.Log1p(a.Options.Margin)
	}
}

// controlBlocks says what the controls were, or that there were none.
func (a *Assessment) controlBlocks() []report.Block {
	var prose report.Prose
	for _, score := range a.Scorecard.Hypotheses {
		if score.Kind == string(hypothesis.Control) {
			prose.Bullets = append(prose.Bullets, fmt.Sprintf("%s (%s): %s", score.ID, score.Result, score.Evidence))
		}
	}
	if len(prose.Bullets) == 0 {
		prose.Paragraphs = []string{"No control was declared. A control is a row that the change cannot affect: " +
			"if it moves, something else differs between the arms."}
	}
	return []report.Block{{Section: report.SectionControls, Title: "Controls", Detail: true, Prose: &prose}}
}

// eachSeries visits at most limit series, passing over the rulers.
func (a *Assessment) eachSeries(onlyPrimary bool, limit int, visit func(row *measure.Row, s *measure.Series, design *measure.Design)) {
	for i := range a.Set.Rows {
		row := &a.Set.Rows[i]
		for _, s := range show.Series(a.Set, row) {
			if !row.Ruler && (s.Metric.Primary || !onlyPrimary) && limit > 0 {
				visit(row, &s, a.Set.DesignOf(i))
				limit--
			}
		}
	}
}

// levelTable stands in for the results when there is only one arm.
func (a *Assessment) levelTable() *report.Table {
	table := show.Table(0, "row", "metric", "#mean", "#"+a.confidence()+" interval", "#processes")
	a.eachSeries(false, math.MaxInt, func(row *measure.Row, s *measure.Series, design *measure.Design) {
		level, unit := compare.Mean(s, design), s.Metric.Unit
		interval := report.Value(math.NaN(), report.Digits(math.NaN(), 1))
		if i := level.Interval(a.Options.Alpha); !math.IsInf(i.High, 1) {
			if infer.Describe(s).Min >= 0 {
				i.Low = max(i.Low, 0)
			}
			interval = report.Value(i.Low, report.Quantity(i.Low, unit)+" to "+report.Quantity(i.High, unit))
		}
		table.Add(report.Text(row.String()), report.Text(s.Metric.Name), show.Quantity(level.Mean, unit), interval, report.Count(len(s.Processes)))
	})
	return table
}

// spreadBlocks describes the iterations behind each primary figure.
func (a *Assessment) spreadBlocks() []report.Block {
	table := show.Table(20, "row", "arm", "#processes", "#median", "#90th percentile", "#between processes", "#within a process", "#pooled mean ± 99.9%")
	a.eachSeries(true, maxListed, func(row *measure.Row, s *measure.Series, _ *measure.Design) {
		if len(s.Processes) == 0 {
			return
		}
		d, unit, mean := infer.Describe(s), s.Metric.Unit, s.Score()
		pooled := show.Quantity(mean, unit)
		if !math.IsNaN(d.PooledError) && mean != 0 {
			pooled.Text += " ± " + percent(d.PooledError/mean).Text
		}
		table.Add(report.Text(row.String()), report.Text(s.Arm), report.Count(len(s.Processes)),
			show.Quantity(d.Median, unit), show.Quantity(d.P90, unit), percent(d.Between/mean), percent(d.Within/mean), pooled)
	})
	return show.UnlessEmpty(report.Block{
		Section: report.SectionResults, Title: "Spread", Detail: true, Table: table,
		Caption: "Spread is a standard deviation over the mean. The last column is the interval that JMH prints, " +
			"which treats all iterations as independent; no finding uses it.",
	})
}

func percent(fraction float64) report.Cell {
	return report.Value(100*fraction, report.Percent(math.Round(1000*fraction)/1000))
}

// maxOutputs bounds the failures whose output is shown. The raw data has the rest.
const maxOutputs = 3

// omissionBlocks lists the rows that were not compared, and what the first
// failures printed.
func (a *Assessment) omissionBlocks() []report.Block {
	blocks := show.Omissions(a.Set)
	for _, row := range slices.Concat(a.Set.Omitted(measure.Failing), a.Set.Omitted(measure.Missing, measure.Broken)) {
		if strings.Contains(row.Omission.Output, "\n") && len(blocks) <= maxOutputs {
			blocks = append(blocks, report.Block{
				Section: report.SectionResults, Title: row.String() + " " + row.Omission.Detail, Detail: row.Omission.Reason == measure.Broken,
				Listing: &report.Listing{Panes: []report.Pane{{Text: row.Omission.Output}}},
			})
		}
	}
	return blocks
}
