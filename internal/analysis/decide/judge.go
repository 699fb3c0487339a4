// Package decide judges hypotheses against measurements. It gives the verdict, words
// it as a scorecard, and says which comparisons need more rounds.
package decide

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/lists"
)

// The margin and the error rate that apply unless others are given.
const (
	DefaultMargin = 0.05
	DefaultAlpha  = 0.05
)

// Judge decides hypotheses on a set, as often as the set grows.
type Judge struct {
	set      *measure.Set
	bindings []binding
	// Margin and Alpha are those in force, with the defaults filled in.
	Margin, Alpha float64
	// Afresh says that the set cannot be extended, only measured again.
	Afresh bool
}

// NewJudge finds each hypothesis's rows and arms in the set, which need not
// hold data yet. The margin serves hypotheses that state none; a margin or an
// alpha of 0 stands for the default.
func NewJudge(set *measure.Set, stated []verdict.Hypothesis, margin, alpha float64) (*Judge, error) {
	j := &Judge{set: set, Margin: cmp.Or(margin, DefaultMargin), Alpha: cmp.Or(alpha, DefaultAlpha)}
	if !(j.Margin > 0 && j.Margin <= 1) {
		return nil, fmt.Errorf("the margin must be above 0 and at most 1 (0.05 is 5%%), not %g", margin)
	}
	if !(j.Alpha > 0 && j.Alpha <= 0.5) {
		return nil, fmt.Errorf("alpha must be above 0 and at most 0.5 (0.05 gives 95%% intervals), not %g", alpha)
	}
	layout, err := hosts.NewLayout(set)
	if err != nil {
		return nil, err
	}
	hypotheses := lists.Map(stated, verdict.Hypothesis.Terms)
	controlled := slices.ContainsFunc(hypotheses, judgesControlRow)
	comparer := compare.NewComparer(set)
	for i, h := range hypotheses {
		if h.HasMargin() && h.Amount == 0 {
			h.Amount = j.Margin
		}
		b, err := bind(h, layout.Whole, controlled)
		if err != nil {
			return nil, h.Errorf("%w", err)
		}
		b.place(layout, set)
		b.comparer, b.declared = comparer, stated[i].String()
		j.bindings = append(j.bindings, b)
	}
	return j, hypothesis.CheckUnique(hypotheses)
}

// Declarations returns the hypotheses as they stand, dated by the set's latest
// round. The text has margins filled in and titles left out, so that it changes
// exactly when the meaning does.
func (j *Judge) Declarations() []measure.Declaration {
	return lists.Map(j.bindings, func(b binding) measure.Declaration {
		b.Title = ""
		text := b.String()
		if j.Alpha != DefaultAlpha && b.Kind != hypothesis.Check {
			text += " # alpha " + hypothesis.Number(j.Alpha)
		}
		return measure.Declaration{ID: b.ID, Text: text, AfterRounds: j.set.LastRound()}
	})
}

// Rows returns the indexes of the rows that the hypotheses name. controls holds those for
// which a control compares the primary metric of every arm with the base.
func (j *Judge) Rows() (named, controls []int) {
	for _, b := range j.bindings {
		named = slices.Concat(named, b.chosen, b.others)
		if b.Kind == hypothesis.Control && b.Metric == "" && b.ThanRow == nil &&
			b.reference == j.set.Arms[0].Name && len(b.arms) == len(j.set.Arms)-1 {
			controls = append(controls, b.chosen...)
		}
	}
	return unique(named), unique(controls)
}

func unique(rows []int) []int {
	slices.Sort(rows)
	return slices.Compact(rows)
}

// Ruling is the state of every hypothesis at one look.
type Ruling struct {
	judge    *Judge
	outcomes []outcome
}

// outcome is the state of one hypothesis.
type outcome struct {
	*binding
	coverage
	result                 report.Result
	holdAlpha, refuteAlpha float64
	check                  *measure.Check
}

// Look decides the hypotheses on the data that the set holds now, which must be
// at least one round of every row that they name.
func (j *Judge) Look() (*Ruling, error) {
	r := &Ruling{judge: j}
	for i := range j.bindings {
		o := outcome{binding: &j.bindings[i], result: report.Undecided}
		if o.Kind == hypothesis.Check {
			o.decideCheck(j.set.Checks)
		} else if err := o.decide(j.set, j.Alpha); err != nil {
			return nil, o.Errorf("%w", err)
		}
		r.outcomes = append(r.outcomes, o)
	}
	return r, nil
}

func (o *outcome) decideCheck(checks []measure.Check) {
	at := slices.IndexFunc(checks, func(c measure.Check) bool { return c.Command == o.Command })
	if at < 0 {
		return
	}
	o.check, o.result = &checks[at], report.Refuted
	if o.check.Passed {
		o.result = report.Holds
	}
}

// quantified returns the result that a single part can give the hypothesis, and the result
// that needs every part.
func (o *outcome) quantified() (byOne, byAll report.Result) {
	if o.Quantifier == hypothesis.Any {
		return report.Holds, report.Refuted
	}
	return report.Refuted, report.Holds
}

func (o *outcome) decide(set *measure.Set, alpha float64) (err error) {
	if o.coverage, err = o.cover(set); err != nil {
		return err
	}
	// A result that any one part can give has as many chances to be wrong as there are
	// parts, so they share alpha. A result that needs every part needs no such correction.
	o.holdAlpha, o.refuteAlpha = alpha, alpha/float64(max(o.family(), 1))
	if o.Quantifier == hypothesis.Any {
		o.holdAlpha, o.refuteAlpha = o.refuteAlpha, o.holdAlpha
	}
	for i := range o.parts {
		o.parts[i].decide(o.holdAlpha, o.refuteAlpha)
	}
	byOne, byAll := o.quantified()
	deciding := o.partsWith(byOne)
	if o.Quantifier == hypothesis.Any {
		deciding = o.witnesses()
	}
	switch {
	case o.Quantifier == hypothesis.Geomean && len(o.unmeasured) > 0:
	case len(deciding) > 0:
		o.result = byOne
	case len(o.parts)+len(o.absent)+len(o.waiting) == 0 && o.coversAllRows() && len(set.Omitted(measure.Added)) > 0 && len(set.Omitted(measure.Broken)) == 0:
		o.result = report.Holds // a project's first benchmarks cannot be worse than before
	case len(o.parts) > 0 && len(o.partsWith(byAll)) == len(o.parts) && !o.incomplete() && len(o.absent) == 0:
		o.result = byAll
	}
	if o.Kind == hypothesis.Control && o.result == report.Holds && set.Hosts != nil && len(o.holdsOn(set)) < len(hosts.Measuring(set)) {
		o.result = report.Undecided
	}
	return nil
}

// incomplete reports whether a row that the hypothesis singles out cannot be compared. A
// bare * and a geomean cover only the rows that can be; the verdict deals with missing ones.
func (o *outcome) incomplete() bool {
	return len(o.unmeasured)+len(o.waiting) > 0 || len(o.lacking) > 0 && o.Quantifier != hypothesis.Geomean && (o.Rows.Pattern != "*" || len(o.Rows.Filters) > 0)
}

func (o *outcome) partsWith(result report.Result) []*part {
	var parts []*part
	for i := range o.parts {
		if o.parts[i].result == result {
			parts = append(parts, &o.parts[i])
		}
	}
	return parts
}

// forecast returns how many more rounds should decide the hypothesis, or 0 if
// no practical number will.
func (o *outcome) forecast() int {
	// The first part to give byOne decides it. Failing that, it waits for the last part.
	byOne, _ := o.quantified()
	first, last, stuck := 0, 0, false
	for _, p := range o.partsWith(report.Undecided) {
		switch n, result := p.forecast(o.holdAlpha, o.refuteAlpha); {
		case n == 0:
			stuck = true
		case result != byOne:
			last = max(last, n)
		case first == 0 || n < first:
			first = n
		}
	}
	if first > 0 || stuck {
		return first
	}
	return last
}

// Verdict returns the experiment's verdict. It is FAIL if the change breaks a
// benchmark, otherwise "" if nothing was hypothesised, and never PASS while a
// shard or a benchmark is missing, or the arms may not do the same work.
func (r *Ruling) Verdict() report.Verdict {
	set := r.judge.set
	switch {
	case len(set.Omitted(measure.Failing)) > 0:
		return report.Fail
	case len(r.outcomes) == 0:
		return ""
	case len(r.ids(report.Holds, hypothesis.Claim, hypothesis.Control, hypothesis.Check)) == len(r.outcomes) && len(set.MissingShards())+len(set.Omitted(measure.Missing))+len(r.unlike()) == 0:
		return report.Pass
	case len(r.ids(report.Refuted, hypothesis.Check)) > 0:
		return report.Fail
	case slices.ContainsFunc(r.outcomes, func(o outcome) bool { return o.Kind == hypothesis.Claim && o.result == report.Refuted && r.refutes(o) }):
		return report.Fail
	}
	return report.Inconclusive
}

// unlike returns the rows under some hypothesis on which the arms may not do the same work.
func (r *Ruling) unlike() []*measure.Row {
	set := r.judge.set
	var rows []int
	for _, o := range r.outcomes {
		for i := range o.parts {
			rows = append(rows, lists.Filter(o.parts[i].members, func(row int) bool { return set.Rows[row].Unlike != "" })...)
		}
	}
	return lists.Map(unique(rows), func(row int) *measure.Row { return &set.Rows[row] })
}

// ids lists the hypotheses of some kinds that have a result.
func (r *Ruling) ids(result report.Result, kinds ...hypothesis.Kind) []string {
	found := lists.Filter(r.outcomes, func(o outcome) bool { return o.result == result && slices.Contains(kinds, o.Kind) })
	return lists.Map(found, func(o outcome) string { return o.ID })
}
