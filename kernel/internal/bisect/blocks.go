package bisect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
)

// maxFiles is how many of a culprit's files are named.
const maxFiles = 12

// Blocks returns the whole account if complete is set, and otherwise a terminal's.
func (r *Result) Blocks(complete bool) []report.Block {
	subject := report.Block{Section: report.SectionSubject, Environment: &report.Environment{Facts: []measure.Fact{
		{Name: "Good", Value: describe(r.Line[0])}, {Name: "Bad", Value: describe(r.Line[len(r.Line)-1])},
		{Name: "Searched", Value: report.Plural(len(r.Line)-1, "commit") + ", in " + report.Plural(len(r.comparisons), "comparison")},
	}}}
	card := report.Block{Section: report.SectionSummary, Scorecard: r.scorecard()}
	if !complete {
		blocks := slices.Concat([]report.Block{subject}, r.changeTable(), r.culpritTable())
		for _, c := range r.culprits() {
			blocks = slices.Concat(blocks, []report.Block{r.culpritFacts(c)}, c.explanationBlocks(), show.Warnings(report.SectionResults, c.shown.Warnings))
		}
		return append(withoutRepeatedWarnings(append(blocks, show.Warnings(report.SectionResults, r.ends[0].shown.Warnings)...)), card)
	}
	blocks := slices.Concat([]report.Block{card, subject}, r.culpritTable(), r.charts())
	for i, c := range r.culprits() {
		blocks = slices.Concat(blocks, []report.Block{r.culpritFacts(c)}, c.evidence("Confirmation", false, i == 0), c.explanationBlocks())
	}
	blocks = append(blocks, r.changeTable()...)
	for i, c := range r.ends {
		blocks = append(blocks, c.evidence("The ends", r.hunts != nil, i == 0 && r.culprits() == nil)...)
	}
	return append(withoutRepeatedWarnings(blocks), r.stepTable(), r.method())
}

// withoutRepeatedWarnings keeps the first warning of each kind, since the experiments share a host.
func withoutRepeatedWarnings(blocks []report.Block) []report.Block {
	seen := map[string]bool{}
	return lists.Filter(blocks, func(b report.Block) bool {
		if b.Warnings == nil {
			return true
		}
		b.Warnings.Items = lists.Filter(b.Warnings.Items, func(w measure.Warning) bool { return !seen[w.Code] })
		for _, w := range b.Warnings.Items {
			seen[w.Code] = true
		}
		return b.Warnings.Items != nil
	})
}

// evidence returns the blocks by which an experiment can be verified and reproduced. Only
// the main one tells of its method and its host, which all share.
func (c *comparison) evidence(title string, folded, main bool) (blocks []report.Block) {
	for _, b := range c.shown.Blocks() {
		shared := slices.Contains([]report.Section{report.SectionMethod, report.SectionEnvironment, report.SectionLimits}, b.Section)
		switch {
		case b.Scorecard != nil:
			b.Section, b.Title, b.Detail = report.SectionResults, title+": "+c.shown.Options.Title, folded
		case b.Results != nil || (b.Chart != nil && !folded):
			if b.Section, b.Detail = report.SectionResults, b.Detail || folded || b.Chart != nil; b.Detail {
				b.Title = title + ": " + cmp.Or(strings.ToLower(b.Title), map[bool]string{true: "figures", false: "chart"}[b.Chart == nil])
			}
		case b.Raw == nil && b.Warnings == nil && (!shared || !main):
			continue
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (c *comparison) explanationBlocks() []report.Block {
	if c.explanation == nil {
		return nil
	}
	return c.explanation.Blocks
}

func (r *Result) culpritFacts(c *culprit) report.Block {
	title := "Commit " + commits.Short(c.to.Hash)
	var facts []measure.Fact
	for _, commit := range c.candidates {
		facts = append(facts, measure.Fact{Name: commit.Time.Format("2006-01-02"), Value: commit.Hash + " " + commit.Subject})
	}
	if len(c.candidates) > 1 {
		title = "Commits " + commits.Short(c.candidates[0].Hash) + " to " + commits.Short(c.to.Hash)
	}
	if c.merge != nil {
		facts = append(facts, measure.Fact{Name: "Merged by", Value: describe(c.merge.to)})
	}
	facts = append(facts, measure.Fact{Name: "Files", Value: report.List(c.files, maxFiles)}, measure.Fact{Name: "Stored as", Value: c.name})
	return report.Block{Section: report.SectionResults, Title: title, Environment: &report.Environment{Facts: facts}}
}

func (o outcome) cells() []report.Cell {
	speedup := report.Value(float64(o.Speedup), o.SpeedupText())
	speedup.Tone = o.Tone()
	return []report.Cell{report.Text(o.title()), speedup, report.Value(float64(o.Low), o.IntervalText())}
}

func (r *Result) culpritTable() []report.Block {
	table := show.Table(20, "commit", "subject", "row", "#speedup", "#95% interval")
	for _, c := range r.culprits() {
		hash, subject := commits.Short(c.to.Hash), c.to.Subject
		if len(c.candidates) > 1 {
			hash, subject = commits.Short(c.candidates[0].Hash)+" to "+hash, fmt.Sprintf("one of %d commits", len(c.candidates))
		}
		for _, o := range r.changes(c) {
			table.Add(append([]report.Cell{report.Text(hash), report.Text(subject)}, o.cells()...)...)
		}
	}
	return show.UnlessEmpty(report.Block{
		Section: report.SectionSummary, Title: "Culprits", Table: table,
		Caption: "Each commit against its parent, on rounds that had no part in the search. A speedup below 1 is worse.",
	})
}

func (r *Result) changeTable() []report.Block {
	table := show.Table(20, "row", "#speedup", "#95% interval", "since", "cause")
	for _, h := range r.hunts {
		var causes []string
		for _, c := range r.culprits() {
			if slices.ContainsFunc(r.changes(c), func(o outcome) bool { return o.key() == h.key() }) {
				causes = append(causes, commits.Short(c.to.Hash))
			}
		}
		if other := map[cause]string{edited: "an edit to the benchmark", gradual: "many small changes", unknown: "something not found"}[h.cause()]; other != "" {
			causes = append(causes, other)
		}
		table.Add(append(h.cells(), report.Text(commits.Short(h.line[0].Hash)), report.Text(report.List(causes, 5)))...)
	}
	return show.UnlessEmpty(report.Block{Section: report.SectionResults, Title: "Changes over the whole range", Table: table})
}

// searched returns a comparison's outcomes for the targets.
func (r *Result) searched(c *comparison) []outcome {
	return lists.Filter(c.outcomes, func(o outcome) bool {
		return slices.ContainsFunc(r.hunts, func(h *hunt) bool { return h.key() == o.key() })
	})
}

func (r *Result) stepTable() report.Block {
	table := show.Table(0, "#order", "purpose", "base", "head", "subject", "row", "#speedup", "#rounds", "note")
	for i, c := range r.comparisons {
		start := []report.Cell{
			report.Count(i + 1), report.Text(string(c.purpose)), report.Text(commits.Short(c.from.Hash)), report.Text(commits.Short(c.to.Hash)), report.Text(c.to.Subject),
		}
		outcomes := r.searched(c)
		for _, o := range outcomes {
			note := ""
			if o.Design == report.Identical {
				note = "identical code"
			}
			table.Add(append(slices.Clip(start), report.Text(o.title()), report.Value(float64(o.Speedup), o.SpeedupText()), report.Count(o.Rounds), report.Text(note))...)
		}
		if outcomes == nil && (c.purpose != theEnds || c.err != nil) {
			note := "the benchmark does not run there"
			if c.err != nil {
				note, _, _ = strings.Cut(c.err.Error(), "\n")
			}
			table.Add(append(start, report.Cell{}, report.Cell{}, report.Cell{}, report.Cell{Text: note, Tone: report.Doubtful})...)
		}
	}
	if len(table.Rows) == 0 {
		return report.Block{Section: report.SectionMethod, Prose: show.Paragraphs("No commit between the ends was measured.")}
	}
	return report.Block{Section: report.SectionResults, Title: "The course of the search", Detail: true, Table: table}
}

func (r *Result) method() report.Block {
	margin := r.Experiment.Margin
	return report.Block{Section: report.SectionMethod, Title: "The search", Prose: show.Paragraphs(
		fmt.Sprintf("The ends were compared first, and only the rows that differ by more than %s were searched. Each step compared two commits in paired rounds, "+
			"and followed the half with more of the change. Steps only guide the search. A commit is blamed if fresh rounds against its parent show a change of more than %s. "+
			"Where that did not explain the whole change, the commits on each side were searched again.", report.Percent(margin), report.Percent(margin/2)),
		"Changes that cancel out between two measured commits are not seen.",
	)}
}
