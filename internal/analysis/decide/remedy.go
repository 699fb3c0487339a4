package decide

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// remedy says what would settle an inconclusive verdict.
func (r *Ruling) remedy() string {
	if ids := r.ids(report.Refuted, hypothesis.Control); len(ids) > 0 {
		return fmt.Sprintf("Something other than the change differs between the arms (%s), so more rounds will not help. "+
			"Find the cause, then measure again.", report.List(ids, 4))
	}
	set := r.judge.set
	var sentences []string
	if len(set.MissingShards()) > 0 && set.Shard.Copies > 0 && set.Hosts != nil {
		sentences = append(sentences, "To measure what is missing, give the same command with `--resume`.")
	} else if len(set.MissingShards()) > 0 {
		sentences = append(sentences, "Join all the shards with `perfnb merge`.")
	}
	if missing := set.Omitted(measure.Missing); len(missing) > 0 {
		where := ""
		if set.Hosts != nil {
			where = " on every host"
		}
		sentences = append(sentences, fmt.Sprintf("Restore what is missing or, if it is meant to go, add `--exclude %s`%s (in Go, Exclude).", exclusion(set, missing), where))
	}
	if rows := r.unlike(); len(rows) > 0 {
		cure := "Add `--copy-benchmarks` to run head's benchmark files on both sides (`--benchmark-files` can name their helpers too)"
		if rows[0].Unlike != measure.Edited {
			cure = "Run `git submodule update --init --recursive`, and fetch both sides' commits there"
		}
		sentences = append(sentences, cure+" or, if the sides do the same work as they are, add `--allow-changed` (in Go, AllowChanged).")
	}
	var needed time.Duration
	helps := false
	for i := range r.outcomes {
		o := &r.outcomes[i]
		if obstacle, stop := o.obstacle(); stop {
			sentences = append(sentences, obstacle)
			continue
		}
		questions := slices.DeleteFunc(o.questions(r.judge.Margin, false), func(q Question) bool { return q.part.partial })
		wait, count := TimeToSettle(set, questions), o.forecast()
		switch {
		case set.Design != nil && wait > 0:
			needed, helps = max(needed, wait), true
		case count > 0 && set.Design == nil && !slices.ContainsFunc(questions, func(q Question) bool { return q.part.processes <= 1 }):
			sentences, helps = append(sentences, fmt.Sprintf("%s needs about %s.", o.ID, report.Plural(count, "more process"))), true
		case (count > 0 && !atEdge(questions)) || slices.ContainsFunc(questions, r.imprecise):
			helps = true
		default:
			sentences = append(sentences, fmt.Sprintf("%s is too near the edge of what it claims for more data to help; "+
				"state a claim with room for doubt, such as a margin, and measure again.", o.ID))
		}
	}
	if helps {
		sentences = append(sentences, r.MoreData(needed))
	}
	return show.Join(" ", sentences...)
}

// atEdge reports whether there are questions, and no forecast for any.
func atEdge(questions []Question) bool {
	return len(questions) > 0 && !slices.ContainsFunc(questions, func(q Question) bool { return q.Forecast() > 0 })
}

func (r *Ruling) imprecise(q Question) bool {
	e := q.part.ratio
	return e != nil && (e.OneProcess || q.part.byMeans || !e.Within(r.judge.Margin, r.judge.Alpha))
}

// obstacle reports whether more data is beside the point for a hypothesis, and
// what it needs instead, if anything.
func (o *outcome) obstacle() (need string, found bool) {
	undecided := o.partsWith(report.Undecided)
	waiting := slices.ContainsFunc(undecided, func(p *part) bool { return !p.partial })
	switch {
	case o.result != report.Undecided || (len(o.absent) > 0 && !waiting):
		return "", true
	case o.Kind == hypothesis.Check:
		return o.ID + " needs its check to be run.", true
	case slices.ContainsFunc(undecided, func(p *part) bool { return p.lost > 0 }):
		return o.ID + " needs a finite number from every run; mend those that gave none, and measure again.", true
	case slices.ContainsFunc(undecided, func(p *part) bool { return p.corrected }):
		return o.ID + " needs whole processes; measure again with this hypothesis and --repeat, and without --lockstep on.", true
	case slices.ContainsFunc(undecided, (*part).isCensored):
		return o.ID + " needs longer processes or iterations, or a quieter host.", true
	case len(o.unmeasured) > 0:
		return fmt.Sprintf("%s needs figures for %s; measure again with this hypothesis.", o.ID, report.List(o.unmeasured, 3)), true
	case len(o.waiting) > 0:
		return fmt.Sprintf("%s needs the %s that had no round; measure with --extend.", o.ID, report.Plural(len(unique(o.waiting)), "row")), true
	case o.incomplete():
		return fmt.Sprintf("%s needs %s on every side; measure what is missing, or narrow the pattern.", o.ID, report.List(o.lacking, 3)), true
	case len(o.parts) == 0:
		return o.ID + " has no row left to compare.", true
	case !waiting:
		return o.ID + " is shown on some hosts but not on all; judge each host's own report.", true
	case o.Quantifier == hypothesis.Geomean && o.parts[0].ratio.Estimator == report.Fieller:
		return o.ID + " has no geomean, because a row measures zero; use all or any, or leave that row out.", true
	}
	return "", false
}

// TimeToSettle estimates how much more measuring would settle the questions that
// can be settled. If one is a suspect, that may be as soon as it is confirmed.
func TimeToSettle(set *measure.Set, questions []Question) (total time.Duration) {
	rounds := map[int]int{}
	var soonest time.Duration
	for _, q := range questions {
		n, alone := q.Forecast(), time.Duration(0)
		for _, row := range unique(slices.Clone(q.Rows)) {
			rounds[row] = max(rounds[row], n)
			alone += time.Duration(n) * set.RoundTime(row)
		}
		if q.Suspect() && alone > 0 && set.Rounds(q.Rows[0]) >= minSuspectRounds && (soonest == 0 || alone < soonest) {
			soonest = alone
		}
	}
	if soonest > 0 && !slices.ContainsFunc(questions, func(q Question) bool { return q.Control }) {
		return soonest
	}
	for row, n := range rounds {
		total += time.Duration(n) * set.RoundTime(row)
	}
	return total
}

// minSuspectRounds is the number of rounds from which a suspect is more than a wild reading.
const minSuspectRounds = 10

// ByResuming completes "finish it" for the user of a command and of a Go cell.
const ByResuming = "with --resume (in Jupyter, run its cell again)"

// MoreData says how to get the measuring time that the set still needs, which is 0
// if it is unknown.
func (r *Ruling) MoreData(needed time.Duration) string {
	set := r.judge.set
	if set.Design == nil {
		return "Measure more processes a side, or interleave them with `perfnb ab`."
	}
	var spent time.Duration
	for row := range set.Rows {
		spent += time.Duration(set.Rounds(row)) * set.RoundTime(row)
	}
	lead := "Settling this would take " + show.MoreTime(needed)
	if needed == 0 {
		lead, needed = "This needs more rounds", spent
	}
	switch {
	case set.Design.Stopped == "":
		return "Finish the experiment " + ByResuming + "."
	case set.Design.FixedRounds > 0:
		return fmt.Sprintf("%s: measure again with `--budget %s` (in Go, Budget) in place of the fixed rounds.", lead, show.Budget(spent+needed))
	case r.judge.Afresh:
		return fmt.Sprintf("%s: give the experiment `--budget %s` (in Go, Budget), and run the notebook again.", lead, show.Budget(spent+needed))
	case set.Shard.Copies > 0:
		each := (spent + needed) / time.Duration(max(len(set.Hosts), 1))
		return fmt.Sprintf("%s in all: measure again with `--budget %s`, which each shard gets.", lead, show.Budget(each))
	case set.Hosts != nil:
		return fmt.Sprintf("%s in all: add `--extend --budget %s` on each host, and merge again.", lead, show.Budget(needed))
	}
	return fmt.Sprintf("%s: add `--extend --budget %s` (in Go, nb.Extend).", lead, show.Budget(needed))
}

// exclusion writes a pattern, quoted for a shell, that matches the rows alone. It
// names a whole benchmark where none of its rows is left.
func exclusion(set *measure.Set, rows []*measure.Row) string {
	stem := func(row *measure.Row) string { name, _, _ := strings.Cut(row.Name, "/"); return name }
	kept, size := map[string]bool{}, map[string]int{}
	for i := range set.Rows {
		row := &set.Rows[i]
		kept[stem(row)] = kept[stem(row)] || row.Omission == nil
		size[stem(row)]++
	}
	var names []string
	for _, row := range rows {
		name := regexp.QuoteMeta(row.String())
		if !kept[stem(row)] && size[stem(row)] > 1 {
			name = regexp.QuoteMeta(stem(row)) + "(/.*)?"
		}
		names = lists.AddNew(names, name)
	}
	pattern := strings.Join(names, "|")
	if len(names) > 1 {
		pattern = "(" + pattern + ")"
	}
	return "'^" + strings.NewReplacer("'", `\x27`, "`", `\x60`).Replace(pattern) + "$'"
}
