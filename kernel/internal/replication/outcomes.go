package replication

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
)

func isClaim(s report.Score) bool { return s.Kind == "claim" }

func (p pair) hypotheses(e Experiment, rows []Row, version int) (all []Hypothesis) {
	if p.original == nil {
		return nil
	}
	reversed := slices.ContainsFunc(rows, func(row Row) bool { return row.Primary && row.Outcome == Contradicted })
	for _, before := range p.original.card.Hypotheses {
		h := Hypothesis{
			Experiment: e.Name, ID: before.ID, Kind: before.Kind, Statement: before.Statement,
			Original: &Result{before.Result, before.Evidence}, Counts: !e.Exploratory,
		}
		var after *report.Score
		if p.rerun != nil {
			scores := p.rerun.card.Hypotheses
			if at := slices.IndexFunc(scores, func(s report.Score) bool { return s.ID == before.ID }); at >= 0 {
				after = &scores[at]
				h.Rerun = &Result{after.Result, after.Evidence}
			}
		}
		if version > 1 { // A merge is measured again on one host.
			before.Statement = strings.Replace(before.Statement, decide.OnEveryHost, "", 1)
		}
		h.Outcome, h.Reason = p.judge(e, &before, after)
		if h.Outcome == Replicated && isClaim(before) && before.Result == report.Refuted && reversed {
			// One row can refute it here and another there, or one row in opposite ways.
			h.Outcome, h.Reason = Inconclusive, "both runs refute it, but their rows contradict each other"
		}
		all = append(all, h)
	}
	return all
}

func (p pair) judge(e Experiment, before, after *report.Score) (Outcome, string) {
	obstacle := e.Obstacle
	if before.Kind == "check" && obstacle == Inconclusive {
		// A check is not timed, so only other code puts it in doubt.
		if reason, _ := p.otherCode(); reason == "" {
			obstacle = ""
		}
	}
	switch {
	case obstacle != "":
		return obstacle, e.Reason
	case after == nil:
		return Missing, "the rerun did not test it"
	case before.Kind != after.Kind || before.Statement != after.Statement:
		return Inconclusive, "the rerun tested another statement: " + after.Statement
	case before.Result == report.Undecided:
		return Inconclusive, "the original left it open"
	case after.Result == report.Undecided:
		return Inconclusive, "the rerun left it open"
	case before.Result == after.Result:
		return Replicated, ""
	}
	return Contradicted, ""
}

func (p pair) rows(e Experiment, count bool) (rows []Row) {
	for _, ratios := range p.ratioPairs() {
		before, after := ratios[0], ratios[1]
		x := cmp.Or(before, after)
		row := Row{
			Experiment: e.Name, Name: x.Name, Params: x.Params, Metric: x.Metric, Primary: x.Primary, Geomean: x.Members != nil,
			Original: before, Rerun: after, Outcome: e.Obstacle,
		}
		row.Counts = count && before != nil && row.Primary && !row.Geomean && !e.Exploratory
		if row.Params == nil {
			row.Params = map[string]string{}
		}
		switch {
		case before == nil:
			row.Outcome, row.margin = Added, p.rerun.Results.Margin
		case after == nil:
			row.Outcome, row.margin = Missing, p.original.Results.Margin
		default:
			row.margin = p.original.Results.Margin
			row.Outcome = cmp.Or(row.Outcome, agreement(*before, *after, row.margin))
			row.Shifted = beyond(after.Low, before.High, row.margin) || beyond(before.Low, after.High, row.margin)
		}
		rows = append(rows, row)
	}
	return rows
}

// beyond reports whether a exceeds b by more than the margin. It is false if
// either is unknown.
func beyond(a, b report.Number, margin float64) bool {
	return a.Known() && b.Known() && float64(a) > float64(b)*(1+margin)
}

// settled reports whether a run found something: parity, or a confirmed change.
func settled(x report.Ratio) bool {
	return x.Finding == report.Same || (x.Finding != report.Unclear && x.Confirmed)
}

// agreement compares two findings.
func agreement(a, b report.Ratio, margin float64) Outcome {
	switch {
	case !settled(a) || !settled(b):
		return Inconclusive
	case a.Finding == report.Same && b.Finding == report.Same:
		return Replicated
	case a.Finding != report.Same && b.Finding != report.Same:
		// The bound, unlike the finding, gives a neutral metric's direction too.
		if (a.Low > 1) == (b.Low > 1) {
			return Replicated
		}
		return Contradicted
	}
	// A change of 3% is both faster and the same: only one beyond the margin is not.
	if a.Finding == report.Same {
		a = b
	}
	if beyond(a.Low, 1, margin) || beyond(1, a.High, margin) {
		return Contradicted
	}
	return Inconclusive
}
