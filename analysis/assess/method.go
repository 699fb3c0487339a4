package assess

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/analysis/raw"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

var stopText = map[measure.StopReason]string{
	measure.Settled:     "Measuring stopped when the questions then declared were settled.",
	measure.BudgetSpent: "Measuring stopped when the time budget was spent.",
	measure.RoundLimit:  "Measuring stopped at the limit on rounds.",
	"":                  "Measuring was cut short.",
}

var estimatorText = []struct {
	estimator report.Estimator
	text      string
}{
	{report.Sequence, "The speedup is the geometric mean of the rounds' ratios. Its interval is an anytime-valid t sequence, " +
		"which keeps its error rate however often the results were looked at and whenever measuring stopped."},
	{report.PairedT, "The speedup is the geometric mean of the rounds' ratios. The number of rounds was fixed beforehand, " +
		"so its interval is the plain t interval on their logarithms."},
	{report.Welch, "The speedup is the ratio of the geometric means of the two sides' processes, with Welch's interval on their logarithms."},
	{report.Delta, "Where a side is one process or a summary, its mean and standard error come from its iterations, " +
		"and the interval is Welch's on the log ratio by the delta method."},
	{report.Fieller, "Where a metric reaches zero, the speedup is the ratio of arithmetic means, with Fieller's interval."},
}

func (a *Assessment) methodBlock() report.Block {
	var prose report.Prose
	if design := a.Set.Design; design != nil && !a.emptyShard() {
		prose.Paragraphs = append(prose.Paragraphs, a.designText(design))
	}
	text := "The process is the unit of replication: its value is the mean of its iterations."
	for _, e := range estimatorText {
		if slices.ContainsFunc(a.Results.Rows, func(r report.Ratio) bool { return r.Estimator == e.estimator }) {
			text += " " + e.text
		}
	}
	if slices.ContainsFunc(a.Results.Rows, func(r report.Ratio) bool { return r.BetweenRuns > 0 && r.Estimator == report.Delta }) {
		text += " Where both sides are like that, it also allows for variation between runs, from the spread across the rows and a floor."
	}
	if slices.ContainsFunc(a.Results.Rows, func(r report.Ratio) bool { return r.BetweenRuns > 0 && r.Estimator == report.Welch }) {
		text += " Where a side's processes show that the host drifted, it allows for as much drift between the two runs."
	}
	if slices.ContainsFunc(a.Results.Rows, func(r report.Ratio) bool { return r.Means != nil }) {
		text += " So that rare slow processes count in full, the ratio of arithmetic mean costs must agree before a row is the same or faster, " +
			"or a hypothesis holds. It can also show a row slower, or refute a hypothesis."
	}
	if slices.ContainsFunc(a.Results.Geomeans, func(r report.Ratio) bool { return r.Estimator == report.AcrossHosts }) {
		text += " Hosts share no rounds, so a geomean across them joins each host's own interval, widened for the number of hosts."
	}
	margin := a.Options.Margin
	prose.Paragraphs = append(prose.Paragraphs, text, fmt.Sprintf(
		"A finding is “same” when the whole %s interval lies between %.3f and %.3f, otherwise “faster” or “slower” when it excludes 1, "+
			"and otherwise “inconclusive”. A difference carries a question mark until it survives Bonferroni's correction for the number "+
			"of comparisons, or a hypothesis establishes it. A hypothesis holds when its interval lies wholly inside what it claims, and is refuted when it lies wholly outside.",
		a.confidence(), 1/(1+margin), 1+margin))
	return report.Block{Section: report.SectionMethod, Title: "Method", Detail: true, Prose: &prose}
}

func (a *Assessment) designText(design *measure.Design) string {
	minRounds, maxRounds, processes, seconds := math.MaxInt, 0, 0, 0.0
	for i := range a.Set.Rows {
		if row := &a.Set.Rows[i]; !row.Ruler && row.Measurable() {
			minRounds, maxRounds, processes = min(minRounds, a.Set.Rounds(i)), max(maxRounds, a.Set.Rounds(i)), processes+len(row.Runs)
			seconds += measure.Elapsed(row.Runs)
		}
	}
	identical := ""
	if slices.ContainsFunc(a.Set.Rows, func(row measure.Row) bool { return row.Identical }) {
		identical = " A row marked “identical code” took no rounds: it runs the same instructions on every arm, and read no file that differs."
	}
	if processes == 0 {
		return "Nothing was timed." + identical
	}
	rounds := report.Plural(maxRounds, "round")
	if minRounds < maxRounds {
		rounds = fmt.Sprintf("%d to %s", minRounds, rounds)
	}
	seed, stopped := fmt.Sprint("the seed ", design.Seed), stopText[design.Stopped]
	if design.FixedRounds > 0 && design.Stopped != "" {
		stopped = "The count was fixed beforehand."
	}
	stopped += fmt.Sprintf(" This is attempt %d under this name.", design.Attempt)
	if a.Set.Hosts != nil {
		seed, stopped = "each host's seed", "Each host measured and stopped on its own, and no row's rounds are pooled across hosts."
	}
	return fmt.Sprintf("Each measured row ran for %s: %s and %s in all. A round runs one fresh process for each arm%s "+
		"Rounds come in blocks in which each arm takes each position once, shuffled from %s. "+
		"They went first to the rows that looked worst, and then to those nearest to being settled. %s%s",
		rounds, report.Plural(processes, "process"), report.Quantity(seconds, "s"), a.turnsText(), seed, stopped, identical)
}

// turnsText ends the sentence that says how a round's processes ran.
func (a *Assessment) turnsText() string {
	has := func(design report.Design) bool {
		return slices.ContainsFunc(a.Results.Rows, func(r report.Ratio) bool { return r.Design == design })
	}
	const turns = "take turns of a few milliseconds on one CPU, so that they meet the same host, and each is timed for its own turns alone."
	switch {
	case !has(report.Lockstep):
		return ", back to back."
	case has(report.Processes):
		return ". In a lock-step row they " + turns + " In the other rows they run back to back."
	}
	return ", in lock-step: they " + turns
}

func (a *Assessment) limitsBlock() report.Block {
	bullets := []string{"Anything about other hosts, toolchains, inputs or workloads than those measured."}
	if a.Set.Design == nil {
		bullets = append(bullets, "That a difference comes from the change: the sides ran at different times, and the host may have drifted between them.")
		if len(a.Options.Hypotheses) > 0 {
			bullets = append(bullets, "That the hypotheses were declared first: the files existed before they were tested.")
		}
	} else if fewest := a.minRounds(); fewest > 0 && fewest < 100 {
		bullets = append(bullets, fmt.Sprintf("That neither arm has a rare slow mode: %s could miss one that strikes up to %.0f%% of processes.",
			report.Plural(fewest, "round"), 100*infer.MissedShare(fewest)))
	}
	if slices.ContainsFunc(a.primary(), func(r report.Ratio) bool { return r.Finding == report.Unclear }) {
		bullets = append(bullets, "That an inconclusive row is unchanged.")
	}
	if len(a.Results.Geomeans) > 0 {
		bullets = append(bullets, "That a geomean predicts any real program's gain: it weighs these rows equally.")
	}
	if !slices.ContainsFunc(a.Scorecard.Hypotheses, func(s report.Score) bool { return s.Kind == string(hypothesis.Check) }) {
		bullets = append(bullets, "That the arms compute the same thing: no correctness check was declared.")
	}
	return report.Block{Section: report.SectionLimits, Title: "What is not claimed", Detail: true, Prose: &report.Prose{Bullets: bullets}}
}

// minRounds returns the fewest rounds of any row that has an interval.
func (a *Assessment) minRounds() (fewest int) {
	for _, row := range a.primary() {
		if row.Rounds > 0 && row.Low.Known() && (fewest == 0 || row.Rounds < fewest) {
			fewest = row.Rounds
		}
	}
	return fewest
}

// settingBlocks lists what was chosen for each row before its rounds counted.
func (a *Assessment) settingBlocks() []report.Block {
	table := show.Table(20, "row", "settings of every arm")
	for _, row := range a.Set.Rows {
		settings := lists.Map(slices.Sorted(maps.Keys(row.Settings)), func(name string) string { return name + ": " + row.Settings[name] })
		if row.Turns != nil {
			design, reason := decide.DesignOf(*row.Turns)
			settings = append(settings, show.Design(design)+", since "+reason)
		}
		if len(settings) > 0 {
			table.Add(report.Text(row.String()), report.Text(strings.Join(settings, "; ")))
		}
	}
	return show.UnlessEmpty(report.Block{Section: report.SectionMethod, Title: "Settings chosen before the rounds", Detail: true, Table: table})
}

func (a *Assessment) rawBlock() report.Block {
	o := a.Options
	r := raw.Measurements{
		Version: raw.Version, Title: o.Title, Hypotheses: append([]string{}, lists.Map(o.Hypotheses, verdict.Hypothesis.String)...),
		Margin: o.Margin, Alpha: o.Alpha, Exploratory: o.Exploratory, Set: a.Set,
	}
	if a.Set.FirstRules {
		r.Version = 1
	}
	data, err := json.Marshal(r)
	if err != nil {
		w := measure.Warning{Code: "no-raw-data", Message: "The raw data is left out: " + err.Error() + ".", Remedy: "Give only finite numbers."}
		return show.Warnings(report.SectionResults, []measure.Warning{w})[0]
	}
	return report.Block{Raw: &report.Raw{Name: a.Set.Name, Format: raw.Format, Data: data}}
}
