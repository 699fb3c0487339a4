package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// restated replaces the result of a hypothesis that was declared more than once with
// different texts, since a set does not record which text is current.
const restated report.Result = "changed after measuring"

// scores decides the hypotheses that were declared for a set.
func scores(set *measure.Set) ([]report.Score, error) {
	if set.Design == nil || len(set.Design.Declarations) == 0 {
		return nil, nil
	}
	var lines []string
	forms := map[string]int{}
	for _, declared := range set.Design.Declarations {
		if forms[declared.ID]++; forms[declared.ID] == 1 {
			lines = append(lines, declared.Text)
		}
	}
	hypotheses, err := verdict.Parse(set.Name, strings.Join(lines, "\n"))
	if err != nil {
		return nil, err
	}
	judge, err := decide.NewJudge(set, hypotheses, 0, 0)
	if err != nil {
		return nil, err
	}
	ruling, err := judge.Look()
	if err != nil {
		return nil, err
	}
	all := ruling.Scorecard().Hypotheses
	for i := range all {
		if forms[all[i].ID] > 1 {
			all[i].Result = restated
		}
	}
	return all, nil
}

// Scorecard sets the published H1 to H8 beside the hypotheses that were declared
// under those numbers for each set, decided at the default error rate. H4a and H4b
// are both parts of H4. A result that covers only some of its hypothesis says so.
func Scorecard(sets ...*measure.Set) report.Block {
	table := show.Table(0, "id", "hypothesis", "published")
	for i, text := range publishedHypotheses {
		table.Rows = append(table.Rows, []report.Cell{report.Text(fmt.Sprint("H", i+1)), report.Text(text), report.Text(string(report.Holds))})
	}
	for _, set := range sets {
		table.Columns = append(table.Columns, report.Column{Title: set.Name})
		all, err := scores(set)
		for i, row := range table.Rows {
			cell := scoreCell(set, all, row[0].Text)
			if err != nil {
				cell = report.Text("cannot be decided: " + err.Error())
			}
			table.Rows[i] = append(row, cell)
		}
	}
	return report.Block{Title: "H1 to H8, published and on this host", Table: table, Caption: "Each experiment's own scorecard has its exact statements and its evidence."}
}

// scoreCell shows the results of a hypothesis's parts.
func scoreCell(set *measure.Set, all []report.Score, id string) report.Cell {
	all = lists.Filter(all, func(s report.Score) bool { return strings.TrimRight(s.ID, "abcdefghijklmnopqrstuvwxyz") == id })
	parts := lists.Map(all, func(s report.Score) string { return s.ID + " " + string(s.Result) })
	found := lists.AddNew(nil, lists.Map(all, func(s report.Score) report.Result { return s.Result })...)
	cell := report.Cell{Text: strings.Join(parts, ", "), Tone: report.Doubtful}
	switch {
	case len(parts) == 0:
		return report.Text("not tested")
	case len(parts) == 1 && !strings.HasPrefix(parts[0], id+" "):
		return report.Text(parts[0] + "; the rest is not tested")
	case len(found) == 1:
		cell.Text = string(found[0])
	}
	cell.Text += scope(set, id)
	if slices.Contains(found, report.Refuted) {
		cell.Tone = report.Bad
	} else if len(found) == 1 && found[0] == report.Holds {
		cell.Tone = report.Good
	}
	return cell
}

// scope names the arities on which H1 or H5 was tested, if they are not all four.
func scope(set *measure.Set, id string) string {
	kinds := map[string][]string{"H1": {"site", "dynamic"}, "H5": {"alone"}}[id]
	tested := slices.Compact(arities(lists.Filter(results(set), func(r result) bool { return r.treated() && slices.Contains(kinds, r.kind) })))
	if len(tested) == 0 || len(tested) == controlArity-1 {
		return ""
	}
	return " (only arity " + report.List(tested, controlArity) + " tested)"
}

// subjects begins a sentence about each kind of row.
var subjects = map[string]string{
	"site": "A call through the site", "alone": "The guard alone", "dynamic": "A dynamic call", "cs": "A @CompileStatic call",
	classic + "dynamic": "A classic dynamic call", classic + "cs": "A classic @CompileStatic call",
}

// Findings says in a few sentences what a set of [Mechanism] or [Groovy] shows,
// where that differs from the published results, and what its controls say.
func Findings(set *measure.Set) report.Block {
	var bullets []string
	all := results(set)
	for _, kind := range kinds {
		rows := lists.Filter(all, func(r result) bool { return r.kind == kind })
		direction := byArity(rows, func(r result) string {
			return cmp.Or(map[string]string{show.Higher: "faster", show.Lower: "slower"}[show.Beside(r.speed, 1)], "not shown to differ")
		})
		if direction == "" {
			continue
		}
		text := fmt.Sprintf("%s is %s.", subjects[kind], direction)
		if beside := byArity(rows, func(r result) string { return show.Beside(r.speed, published(r.row.Name).speedup) }); beside != "" {
			text += " Beside the published speedup: " + beside + "."
		}
		if rows[0].collects() {
			text += " The collector's array is " + byArity(rows, func(r result) string { return arrayOutcome(r.bytes.Base.Values, arraySize(set, r.arity)) }) + "."
		}
		bullets = append(bullets, text)
	}
	if means := geomeans(set, all); len(means) > 0 {
		speed := means[0].speed
		bullets = append(bullets, fmt.Sprintf("The %s, is %s (%s).", speed.Name, speed.SpeedupText(), speed.IntervalText()))
	}
	if h1 := lists.Filter(all, func(r result) bool { return r.kind == "dynamic" && r.treated() }); len(h1) > 0 {
		seconds := lists.Sum(h1, func(r result) float64 { return measure.Elapsed(r.row.Runs) })
		bullets = append(bullets, fmt.Sprintf("The forks for H1 took %.0f s. The published protocol spends %d s on %s.",
			seconds, len(h1)*publishedSeconds, report.Plural(len(h1), "row")))
	}
	return report.Block{
		Title:      fmt.Sprintf("Findings of “%s”: %s against %s", set.Name, set.Arms[1].Name, set.Arms[0].Name),
		Experiment: set.Name, Prose: &report.Prose{Bullets: append(bullets, controlsSentence(set))},
	}
}

// byArity groups rows by a word about each, and leaves out those without one.
func byArity(rows []result, word func(result) string) string {
	var clauses []string
	for _, group := range lists.Group(rows, word) {
		if w := word(group[0]); w != "" {
			clauses = append(clauses, w+" at arity "+report.List(arities(group), controlArity))
		}
	}
	return strings.Join(clauses, "; ")
}

// controlsSentence says how far the set's checks and controls let its findings count.
func controlsSentence(set *measure.Set) string {
	all, err := scores(set)
	if err != nil {
		return "The hypotheses cannot be decided: " + err.Error() + "."
	}
	ids := func(kind string, results ...report.Result) string {
		found := lists.Filter(all, func(s report.Score) bool { return s.Kind == kind && slices.Contains(results, s.Result) })
		return report.List(lists.Map(found, func(s report.Score) string { return s.ID }), len(found))
	}
	if failed := ids("check", report.Refuted); failed != "" {
		return "A check fails (" + failed + "), so these figures do not speak for the change."
	}
	if moved := ids("control", report.Refuted); moved != "" {
		return "A control moved (" + moved + "), so the arms differ in more than the guard, and these figures cannot be put down to it alone."
	}
	if open := ids("control", report.Undecided, restated); open != "" {
		return "Not every control is decided (" + open + "), so these figures cannot yet be put down to the guard."
	}
	if held := ids("control", report.Holds); held != "" {
		return "Every control holds (" + held + "): what the guard cannot affect stayed within its margin."
	}
	return "No control was declared."
}
