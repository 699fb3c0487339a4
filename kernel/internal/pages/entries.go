package pages

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
)

// headerEntry is the head of a table of comparisons, which says which arm is which.
func headerEntry(r *report.Results) *entry {
	base, head := "base", "head"
	if len(r.Rows) > 0 && !slices.ContainsFunc(r.Rows, func(x report.Ratio) bool { return x.Base.Arm != r.Rows[0].Base.Arm || x.Head.Arm != r.Rows[0].Head.Arm }) {
		base, head = r.Rows[0].Base.Arm, r.Rows[0].Head.Arm
	}
	arms, confidence := say(base, head), say(fmt.Sprintf("%.4g%%", 100*(1-r.Alpha)))
	return &entry{name: "the columns " + base + " and " + head, shows: func(rest, _ phrase) bool {
		before, after, _ := strings.Cut(string(rest), string(arms))
		return phrase(" "+after).has(confidence) && claimsNothing(before+" "+strings.Replace(" "+after, string(confidence), " ", 1))
	}}
}

func claimsNothing(text string) bool {
	all := strings.Fields(text)
	for i := range all {
		if claims(all, i, true) {
			return false
		}
	}
	return true
}

// ratioEntry is a comparison's row after its label: any metric and arm, both means,
// the speedup, its interval, any count of rounds, and the finding.
func ratioEntry(x report.Ratio) *entry {
	name := fmt.Sprintf("%s (%s, %s against %s)", x.Label(), x.Metric, x.Head.Arm, x.Base.Arm)
	starts := []phrase{say(x.Metric, x.Head.Arm), say(x.Metric), say(x.Head.Arm), " "}
	return &entry{name: name, shows: func(rest, _ phrase) bool {
		return slices.ContainsFunc(starts, func(start phrase) bool {
			figures, ok := rest.after(start)
			return ok && showsFigures(figures, x)
		})
	}}
}

func showsFigures(p phrase, x report.Ratio) (ok bool) {
	for _, mean := range []report.Number{x.Base.Mean, x.Head.Mean} {
		if mean.Known() && x.Members == nil {
			if p, ok = quantity(p, float64(mean), x.Unit); !ok {
				return false
			}
		}
	}
	rest := slices.DeleteFunc(p.words(), func(w string) bool { return w != "∞" && !claims([]string{w}, 0, true) })
	take := func(matches func(w string) bool) bool {
		if len(rest) == 0 || !matches(rest[0]) {
			return false
		}
		rest = rest[1:]
		return true
	}
	number := func(n report.Number) bool { return take(func(w string) bool { return rounds(w, float64(n)) }) }
	if !x.Speedup.Known() {
		take(func(w string) bool { return w == "∞" && x.Confirmed })
	} else if !number(x.Speedup) {
		return false
	}
	// An interval that says nothing may be left out.
	if low, high := number(x.Low), number(x.High); x.Design != report.Identical && ((!low && x.Low.Known() && x.Low > 0) || (!high && x.High.Known())) {
		return false
	}
	take(func(w string) bool { return strings.ReplaceAll(w, ",", "") == strconv.Itoa(x.Rounds) })
	findings := []string{string(x.Finding), map[report.Finding]string{report.Faster: "better", report.Slower: "worse"}[x.Finding]}
	doubted := !x.Confirmed && x.Finding != report.Same && x.Finding != report.Unclear
	return take(func(w string) bool {
		finding, asks := strings.CutSuffix(w, "?")
		return slices.Contains(findings, finding) && asks == doubted
	}) && len(rest) == 0
}

// scoreEntry is a hypothesis after its id: its texts and its result, in any order.
func scoreEntry(h report.Score) *entry {
	statement, evidence, result := say(h.Statement), say(h.Evidence), say(string(h.Result))
	parts := []phrase{statement, evidence, say(h.Falsifier), say(h.Late)}
	slices.SortFunc(parts, func(a, b phrase) int { return len(b) - len(a) })
	return &entry{name: fmt.Sprintf("the hypothesis %s (%s)", h.ID, h.Result), shows: func(rest, next phrase) bool {
		if !rest.has(statement) || (!rest.has(evidence) && next != evidence) {
			return false
		}
		for _, part := range parts {
			rest = phrase(strings.Replace(string(rest), string(part), " ", 1))
		}
		return rest.has(result) && claimsNothing(strings.Replace(string(rest), string(result), " ", 1))
	}}
}
