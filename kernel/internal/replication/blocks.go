package replication

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

// Title heads the replication report.
func (r *Report) Title() string { return "Replication of " + cmp.Or(r.Original.Title, "a report") }

// Blocks returns the whole account, with the report itself as raw data.
func (r *Report) Blocks() ([]report.Block, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		[]report.Block{{Section: report.SectionHypotheses, Scorecard: r.Scorecard()}, r.runsBlock()},
		r.obstacleBlocks(), r.chartBlocks(), r.hypothesisBlocks(),
		r.rowBlocks(true), r.rowBlocks(false), r.profiles, r.warningBlocks(), r.factBlocks(true),
		[]report.Block{methodBlock, limitsBlock, {Raw: &report.Raw{Name: Format, Format: Format, Data: data}}},
	), nil
}

// Brief returns the tables and the outcome alone, for a terminal.
func (r *Report) Brief() []report.Block {
	card := r.Scorecard()
	card.Hypotheses = nil
	return slices.Concat(r.factBlocks(false), r.rowBlocks(true), r.profiles, r.hypothesisBlocks(), r.obstacleBlocks(), []report.Block{{Scorecard: card}})
}

// Scorecard gives the outcome as a verdict on one claim, that the original
// replicates. The original's own hypotheses may well be refuted in both runs.
func (r *Report) Scorecard() *report.Scorecard {
	t := r.tally()
	score := report.Score{
		ID: "replication", Kind: "claim", Result: report.Undecided,
		Statement: "Every " + t.one + " of the original comes out the same when it is measured again.",
		Falsifier: "One comes out the opposite way, while the controls hold.",
		Evidence:  fmt.Sprintf("%d of %d replicated, and %d contradicted.", len(t.names[Replicated]), t.total, len(t.names[Contradicted])),
	}
	card := &report.Scorecard{Verdict: r.Outcome.Verdict(), Finding: r.Finding}
	switch r.Outcome {
	case Replicated:
		score.Result = report.Holds
	case Contradicted:
		score.Result = report.Refuted
	default:
		card.Remedy = r.remedy()
	}
	card.Hypotheses = []report.Score{score}
	return card
}

// remedy speaks of what either run left open. Obstacles carry their own.
func (r *Report) remedy() string {
	if r.shard.Index > 0 {
		return "One shard cannot settle what is claimed of all rows. Merge the shards, and reproduce the merged bundle."
	}
	var open [2]bool
	for _, h := range r.Hypotheses {
		if h.Counts && h.Outcome == Inconclusive && h.Rerun != nil {
			open[0] = open[0] || h.Original.Result == report.Undecided
			open[1] = open[1] || (h.Original.Result != report.Undecided && h.Rerun.Result == report.Undecided)
		}
	}
	for _, row := range r.Rows {
		if row.Counts && row.Outcome == Inconclusive {
			open[0] = open[0] || !settled(*row.Original)
			open[1] = open[1] || (settled(*row.Original) && !settled(*row.Rerun))
		}
	}
	var sentences []string
	for i, remedy := range []string{
		"What the original left open cannot replicate; read the rerun's report as a result of its own.",
		"Reproduce again with --effort thorough, on a quiet host.",
	} {
		if open[i] {
			sentences = append(sentences, remedy)
		}
	}
	return strings.Join(sentences, " ")
}

func (r *Report) runsBlock() report.Block {
	describe := func(o Origin, folder string) string {
		text := o.Finding
		if o.Failure != "" {
			text = "It did not finish: " + o.Failure
		} else if o.Verdict != nil {
			text = fmt.Sprintf("%s. %s", *o.Verdict, text)
		}
		return strings.TrimSpace(fmt.Sprintf("%s (%s UTC, in %s/report.html)", text, o.Created.Format(time.DateOnly+" 15:04"), folder))
	}
	return report.Block{Section: report.SectionSubject, Environment: &report.Environment{Facts: []measure.Fact{
		{Name: "Original", Value: describe(r.Original, runNames[0])}, {Name: "Rerun", Value: describe(r.Rerun, runNames[1])},
	}}}
}

func (r *Report) obstacleBlocks() []report.Block {
	var items []measure.Warning
	for _, e := range r.Experiments {
		if e.Obstacle != "" {
			items = append(items, measure.Warning{
				Code: "not-comparable", Message: fmt.Sprintf("%s can neither replicate nor be contradicted: %s.", e.Name, e.Reason), Remedy: e.Remedy,
			})
		}
	}
	return show.Warnings(report.SectionSummary, items)
}

func (r *Report) warningBlocks() []report.Block {
	blocks := slices.Clone(r.warnings)
	for i, block := range blocks {
		blocks[i].Title = r.qualify(block.Experiment, "Warnings that only the rerun has")
	}
	return blocks
}

func (r *Report) factBlocks(all bool) (blocks []report.Block) {
	for _, group := range []struct {
		title, caption string
		facts          []Fact
	}{
		{"Artifacts", "A hash differs if the source, the toolchain, a setting or a path does. perfnb cannot tell which.", r.Artifacts},
		{"Settings", "", r.Settings},
		{"Hosts and toolchains", "", r.Environment},
	} {
		facts := merged(group.facts)
		unlike := len(slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { return f.Same }))
		if !all {
			facts = slices.DeleteFunc(facts, func(f Fact) bool { return f.Same })
		}
		if len(facts) == 0 {
			continue
		}
		block := report.Block{Section: report.SectionEnvironment, Title: group.title, Table: r.factTable(facts)}
		if block.Caption = "All of these match."; unlike > 0 {
			block.Caption = group.caption
		}
		if !all {
			block.Title += " that differ"
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// merged lists once a fact that is the same for every experiment that has it,
// and puts the differences first.
func merged(facts []Fact) []Fact {
	var list []Fact
	for i, fact := range facts {
		named := func(other Fact) bool { return other.Name == fact.Name }
		varies := slices.ContainsFunc(facts, func(other Fact) bool {
			return named(other) && (other.Original != fact.Original || other.Rerun != fact.Rerun)
		})
		if !varies && slices.ContainsFunc(facts[:i], named) {
			continue
		}
		if !varies && slices.ContainsFunc(facts[i+1:], named) {
			fact.Experiment, fact.Host = "", 0
		}
		list = append(list, fact)
	}
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(list, func(a, b Fact) int { return rank[a.Same] - rank[b.Same] })
	return list
}

var longHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{28,}\b`)

func (r *Report) factTable(facts []Fact) *report.Table {
	table := &report.Table{Lead: leadRows, Columns: []report.Column{{Title: "what"}, {Title: "original"}, {Title: "rerun"}, {Title: "match"}}}
	value := func(text string) report.Cell {
		return report.Text(cmp.Or(longHash.ReplaceAllString(text, "$1"), absent))
	}
	for _, fact := range facts {
		match := report.Cell{Text: "differs", Tone: report.Doubtful}
		if fact.Same {
			match = report.Text("same")
		}
		if fact.Host > 0 {
			fact.Name += fmt.Sprintf(" (host %d)", fact.Host)
		}
		table.Rows = append(table.Rows, []report.Cell{report.Text(r.qualify(fact.Experiment, fact.Name)), value(fact.Original), value(fact.Rerun), match})
	}
	return table
}

var methodBlock = report.Block{Section: report.SectionMethod, Prose: &report.Prose{
	Paragraphs: []string{"The original bundle was verified, and its code was run again with no stored measurements. " +
		"Each run was then judged on its own raw data; the two are never pooled."},
	Bullets: []string{
		"A hypothesis is replicated if it holds in both runs or is refuted in both, and contradicted if it holds in one and is refuted in the other. " +
			"If either run leaves it open, it is inconclusive.",
		"A row is replicated if both runs find it the same, or both confirm a change in one direction. It is contradicted if they confirm " +
			"opposite changes, or if one finds it the same and the other confirms a change beyond the margin.",
		"Nothing in an experiment replicates or is contradicted if a control does not hold in both runs, or if the runs have different rows or commits.",
		"PASS means that every hypothesis replicated, whatever the original's own verdict, and FAIL that one was contradicted. " +
			"Where the original states no hypotheses, its rows take their place. Exploratory experiments do not count.",
	},
}}

var limitsBlock = report.Block{Section: report.SectionLimits, Prose: &report.Prose{Bullets: []string{
	"That the effect has the same size. Intervals on two hosts need not overlap; where they lie further apart than the margin, the table says so.",
	"That either run is wrong, if they disagree. A speedup may belong to a processor or a toolchain.",
	"That the same code was measured, where artifacts differ.",
	"Anything about a study's own tables, charts and prose. Read those in the two reports.",
}}}
