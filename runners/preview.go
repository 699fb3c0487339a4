package runners

import (
	"fmt"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

// Preview is what an experiment would measure. See [Options.Preview].
type Preview struct {
	Name string       `json:"name"`
	Rows []PlannedRow `json:"rows"`
	// MinSeconds is the time of every row's fewest rounds, and MaxSeconds the most
	// that would be spent. Either is 0 if the harness cannot tell without measuring.
	MinSeconds float64 `json:"min_seconds,omitempty"`
	MaxSeconds float64 `json:"max_seconds,omitempty"`
	// Summary says all that in words.
	Summary string `json:"summary"`

	set *measure.Set
}

// PlannedRow is a row that would be measured, or one that would be skipped.
type PlannedRow struct {
	measure.ID
	// Skipped is "identical" or a [measure.Reason], and Detail says more.
	Skipped string `json:"skipped,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// RoundSeconds is the expected time of one round, if it is known.
	RoundSeconds float64 `json:"round_seconds,omitempty"`
}

// preview estimates the cost of a set that has no rounds yet.
func (r *run) preview(set *measure.Set, expected func(row int) time.Duration) *Preview {
	p, sources := &Preview{Name: set.Name, Rows: []PlannedRow{}, set: set}, r.sources(set)
	var round time.Duration
	measured := 0
	for i, row := range set.Rows {
		planned := PlannedRow{ID: row.ID}
		switch {
		case row.Ruler:
			continue
		case row.Omission != nil:
			planned.Skipped, planned.Detail = string(row.Omission.Reason), row.Omission.Detail
		case row.Identical:
			planned.Skipped, planned.Detail = string(report.Identical), "has the same code and data on every arm"
		default:
			if measured++; expected != nil {
				own := expected(sources[i].Row) * time.Duration(len(set.Arms))
				round, planned.RoundSeconds = round+own, own.Seconds()
			}
		}
		p.Rows = append(p.Rows, planned)
	}
	shortest, longest := time.Duration(r.plan.MinRounds)*round, r.plan.Limit(round)
	p.Summary = fmt.Sprintf("%d of %s would be measured.", measured, report.Plural(len(p.Rows), "row"))
	switch {
	case measured == 0:
		return p
	case round == 0 && r.Rounds > 0:
		p.Summary += fmt.Sprintf(" Each would run for %s.", report.Plural(r.Rounds, "round"))
		return p
	case round == 0 && r.plan.RoundsPerRow > 0:
		p.Summary += fmt.Sprintf(" Each needs at least %d rounds. The budget is %s, and the time of %d rounds of each.",
			r.plan.MinRounds, r.plan.Budget, r.plan.RoundsPerRow)
		return p
	case round == 0:
		p.Summary += fmt.Sprintf(" Each needs at least %d rounds, within the budget of %s.", r.plan.MinRounds, longest)
	case r.Rounds > 0:
		shortest, longest = time.Duration(r.Rounds)*round, time.Duration(r.Rounds)*round
		p.Summary += fmt.Sprintf(" %s of each would take about %s.", report.Plural(r.Rounds, "round"), longest.Round(time.Second))
	case shortest > longest:
		p.Summary += " " + r.tooShortText(measured, shortest, round)
	default:
		p.Summary += fmt.Sprintf(" Screening them all would take about %s, and their first intervals %s. The budget is %s; the run stops sooner once it has its answer.",
			max(round.Round(time.Second), time.Second), max(shortest.Round(time.Second), time.Second), longest.Round(time.Second))
		if r.plan.Overrun {
			p.Summary, longest = p.Summary+" It may take up to twice that to finish one that is near.", 2*longest
		}
	}
	p.MinSeconds, p.MaxSeconds = shortest.Seconds(), max(longest, round).Seconds()
	return p
}

// tooShortText says that the user's budget is too short to give every row an interval.
func (r *run) tooShortText(rows int, shortest, round time.Duration) string {
	return fmt.Sprintf("A budget of %s cannot settle %s, whose first intervals alone take about %s; it may still find a clear regression. "+
		"On a quiet host, --budget %s should do.",
		r.Budget, report.Plural(rows, "row"), shortest.Round(time.Second), show.Budget(time.Duration(plans[r.Effort].RoundsPerRow)*round))
}

// Blocks lays the preview out for reading.
func (p *Preview) Blocks() []report.Block {
	table := &report.Table{Columns: []report.Column{{Title: "row"}, {Title: "plan"}, {Title: "a round takes about", Numeric: true}}}
	for _, row := range p.Rows {
		plan, round := "measure", report.Cell{}
		if row.RoundSeconds > 0 {
			round = report.Value(row.RoundSeconds, report.Quantity(row.RoundSeconds, "s"))
		}
		switch row.Skipped {
		case "":
		case string(report.Identical):
			plan = "skip: it " + row.Detail
		default:
			continue
		}
		table.Rows = append(table.Rows, []report.Cell{report.Text(row.String()), report.Text(plan), round})
	}
	blocks := append([]report.Block{{Table: table}}, show.Omissions(p.set)...)
	if len(p.set.Warnings) > 0 {
		blocks = append(blocks, report.Block{Warnings: &report.Warnings{Items: p.set.Warnings}})
	}
	return append(blocks, report.Block{Prose: &report.Prose{Paragraphs: []string{p.Summary}}})
}
