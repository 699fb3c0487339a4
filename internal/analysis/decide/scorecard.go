package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// Scorecard writes the ruling out in plain words. Its Finding gives the reason
// for the verdict, and is empty if nothing was hypothesised and nothing is missing.
func (r *Ruling) Scorecard() *report.Scorecard {
	design := r.judge.set.Design
	card := &report.Scorecard{Verdict: r.Verdict(), Finding: r.reason(), Hypotheses: []report.Score{}}
	if design != nil {
		card.Attempts = design.Attempt
	}
	for i, declared := range r.judge.Declarations() {
		o := &r.outcomes[i]
		card.Hypotheses = append(card.Hypotheses, report.Score{
			ID: o.ID, Kind: string(o.Kind), Text: o.declared, Statement: o.statement(), Falsifier: o.falsifier(),
			Result: o.result, Evidence: o.evidence(), Late: lateNote(declared, design),
			Rows: lists.Map(o.parts, func(p part) report.RowResult {
				return report.RowResult{Row: p.id.String(), Metric: p.metric.Name, Arm: p.arm, Result: p.result}
			}),
		})
	}
	card.Omitted = lists.Map(r.judge.set.Omitted(), func(row *measure.Row) report.Omitted {
		return report.Omitted{ID: row.ID, Reason: row.Omission.Reason, Detail: row.Omission.Detail}
	})
	if card.Verdict == report.Inconclusive {
		card.Remedy, card.Unlike = r.remedy(), lists.Map(r.unlike(), (*measure.Row).String)
	}
	return card
}

// lateNote says how a hypothesis came after its data, or "" if it came first.
// Files keep no declarations, and their report says so once instead.
func lateNote(now measure.Declaration, design *measure.Design) string {
	if design == nil {
		return ""
	}
	after := now.AfterRounds
	if at := slices.IndexFunc(design.Declarations, func(d measure.Declaration) bool { return d.Text == now.Text }); at >= 0 {
		after = design.Declarations[at].AfterRounds
	}
	if after == 0 {
		return ""
	}
	for _, d := range design.Declarations {
		if d.ID == now.ID && d.Text != now.Text && d.AfterRounds < after {
			return fmt.Sprintf("Changed after %s had been measured. It was first declared as “%s”.", report.Plural(after, "round"), d.Text)
		}
	}
	return fmt.Sprintf("Added after %s had been measured.", report.Plural(after, "round"))
}

// reason returns a clause that says why the verdict is what it is.
func (r *Ruling) reason() string {
	set := r.judge.set
	clauses := slices.Concat(
		omissionText(set, measure.Failing, "fail, and not on "+set.Arms[0].Name),
		omissionText(set, measure.Missing, "of "+set.Arms[0].Name+" could not be compared"),
	)
	if rows := r.unlike(); len(rows) > 0 && r.Verdict() == report.Inconclusive {
		who := rows[0].String()
		if len(rows) > 1 {
			who += " (like " + report.Plural(len(rows)-1, "other benchmark") + ")"
		}
		clauses = append(clauses, who+" "+rows[0].Unlike+", so the sides may not do the same work")
	}
	add := func(result report.Result, kind hypothesis.Kind, one, many string) {
		found := lists.Filter(r.outcomes, func(o outcome) bool { return o.result == result && o.Kind == kind })
		ids := report.List(r.ids(result, kind), 4)
		if len(found) == 1 {
			clauses = append(clauses, fmt.Sprintf("the %s %s %s%s", kind, ids, one, gloss(found)))
		} else if len(found) > 1 {
			clauses = append(clauses, fmt.Sprintf("the %ss %s %s%s", kind, ids, many, gloss(found)))
		}
	}
	switch ids := r.ids(report.Holds, hypothesis.Claim, hypothesis.Control, hypothesis.Check); {
	case r.Verdict() != report.Pass || len(ids) == 0:
	case len(ids) > maxGlossed:
		return fmt.Sprintf("all %d hypotheses hold", len(ids))
	case len(ids) == 1:
		clauses = append(clauses, "the hypothesis "+ids[0]+" holds"+gloss(r.outcomes))
	default:
		clauses = append(clauses, "the hypotheses "+report.List(ids, maxGlossed)+" hold"+gloss(r.outcomes))
	}
	add(report.Refuted, hypothesis.Check, "fails", "fail")
	add(report.Refuted, hypothesis.Control, "is refuted", "are refuted")
	add(report.Refuted, hypothesis.Claim, "is refuted", "are refuted")
	if r.Verdict() == report.Inconclusive {
		for _, kind := range []hypothesis.Kind{hypothesis.Claim, hypothesis.Control, hypothesis.Check} {
			add(report.Undecided, kind, "could not be decided", "could not be decided")
		}
	}
	return show.Join("; ", report.List(clauses, len(clauses)), missingText(set))
}

// maxGlossed is the most hypotheses that one clause spells out.
const maxGlossed = 2

// gloss says what a few hypotheses state, for a reader to whom their ids mean nothing.
func gloss(outcomes []outcome) string {
	if len(outcomes) > maxGlossed {
		return ""
	}
	texts := lists.Map(outcomes, func(o outcome) string {
		if o.Title == "" && o.Kind == hypothesis.Check {
			return "“" + o.Command + "”"
		}
		return "“" + strings.TrimSuffix(cmp.Or(o.Title, o.statement()), ".") + "”"
	})
	return " (" + strings.Join(texts, "; ") + ")"
}

// omissionText is a clause about the rows that are left out for one reason.
func omissionText(set *measure.Set, reason measure.Reason, many string) []string {
	rows := set.Omitted(reason)
	if len(rows) == 0 {
		return nil
	}
	if len(rows) == 1 {
		return []string{rows[0].String() + " " + rows[0].Omission.Detail}
	}
	names := lists.Map(rows, (*measure.Row).String)
	return []string{fmt.Sprintf("%s %s (%s)", report.Plural(len(rows), "benchmark"), many, report.List(names, 3))}
}
