package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/analysis/internal/noise"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// emptyShard reports whether the set holds only shards that got no row.
func (a *Assessment) emptyShard() bool { return a.Set.Division != nil && len(a.Set.Rows) == 0 }

// shardWarnings reports the shards that are missing or repeated.
func (a *Assessment) shardWarnings() (warnings []measure.Warning) {
	set := a.Set
	if missing := set.MissingShards(); len(missing) > 0 {
		w := measure.Warning{
			Code:    "shards-missing",
			Message: fmt.Sprintf("Missing: %s of %d.", numbered("shard", missing), set.Shard.Count),
			Remedy:  "The results cover only the rows shown. Measure what is missing, and merge again with it.",
		}
		if set.Shard.Copies > 0 {
			w.Remedy = "The results cover only the rows and hosts shown. To measure the rest, give the same command with --resume."
		}
		if set.Shard.Index > 0 {
			w.Code, w.Message = "shard", fmt.Sprintf("This is shard %d of %d.", set.Shard.Index, set.Shard.Count)
			w.Remedy = "Write each shard's bundle with -o, and join them with `perfnb merge`."
		}
		if absent := a.absentRows(); len(absent) > 0 {
			w.Message += fmt.Sprintf(" Not measured here: %s.", report.List(absent, 5))
		}
		warnings = append(warnings, w)
	}
	var repeated []string
	for _, copies := range lists.Group(set.Hosts, func(h measure.Host) int { return h.Shard }) {
		if set.Shard.Count > 1 && len(copies) > max(set.Shard.Copies, 1) {
			numbers := lists.Map(copies, func(h measure.Host) int { return h.Number })
			repeated = append(repeated, fmt.Sprintf("shard %d (%s)", copies[0].Shard, numbered("host", numbers)))
		}
	}
	if len(repeated) > 0 {
		warnings = append(warnings, measure.Warning{
			Code: "shards-repeated", Message: fmt.Sprintf("Measured more than once: %s.", report.List(repeated, 10)),
			Remedy: "Each is shown on its own, and a hypothesis must hold on all. Leaving one out for its result would break the error rate.",
		})
	}
	return warnings
}

func (a *Assessment) absentRows() (names []string) {
	for i, p := range a.Set.Division {
		if !p.Ruler && len(a.layout.Copies[i]) == 0 {
			names = append(names, p.String())
		}
	}
	if a.Set.Unlisted() > 0 {
		names = slices.Insert(names, 0, report.Plural(a.Set.Unlisted(), "unlisted row"))
	}
	return names
}

// mergedFrom counts the parts of a merged set. On a cluster, one node may have run several shards.
func (a *Assessment) mergedFrom() string {
	if a.Set.Shard.Copies == 0 {
		return report.Plural(len(a.Set.Hosts), "host")
	}
	text := report.Plural(len(lists.Group(a.Set.Hosts, func(h measure.Host) int { return h.Shard })), "job") + " on a cluster"
	if a.Set.Shard.Copies > 1 {
		text += fmt.Sprintf(", each on %d nodes", a.Set.Shard.Copies)
	}
	return text
}

// numbered writes "host 2" or "hosts 2 and 3".
func numbered(noun string, numbers []int) string {
	if len(numbers) > 1 {
		noun += "s"
	}
	return noun + " " + report.List(lists.Map(numbers, strconv.Itoa), 10)
}

// noiseWarnings looks at each host alone, so that quiet ones cannot hide another.
func (a *Assessment) noiseWarnings() (warnings []measure.Warning) {
	if a.Set.Hosts == nil {
		return noise.Warnings(a.Set, a.Options.Margin)
	}
	for i, part := range hosts.Parts(a.Set) {
		for _, w := range noise.Warnings(part, a.Options.Margin) {
			w.Message = fmt.Sprintf("Host %d: %s", a.Set.Hosts[i].Number, w.Message)
			warnings = append(warnings, w)
		}
	}
	return warnings
}

// hostBlocks says what each host of a merged set was, and what it measured.
func (a *Assessment) hostBlocks() []report.Block {
	if a.Set.Hosts == nil {
		return nil
	}
	table := show.Table(20, "#host", "shard", "CPU", "measured", "#attempt", "stopped")
	byHost := hosts.Rows(a.Set)
	for _, host := range a.Set.Hosts {
		var rows []string
		for _, i := range byHost[host.Number] {
			if !a.Set.Rows[i].Ruler {
				rows = append(rows, a.layout.Whole.Rows[a.layout.Origin[i]].String())
			}
		}
		shard := fmt.Sprintf("%d of %d", host.Shard, a.Set.Shard.Count)
		if a.Set.Shard.Count == 1 {
			shard = "whole"
		}
		table.Add(report.Count(host.Number), report.Text(shard), report.Text(measure.FactValue(host.Environment, "CPU")),
			report.Text(cmp.Or(report.List(rows, 4), "nothing")), report.Count(host.Design.Attempt),
			report.Text(cmp.Or(string(host.Design.Stopped), "cut short")))
	}
	return []report.Block{{
		Section: report.SectionSubject, Title: "Hosts", Table: table,
		Caption: "Both arms of a row ran on one host. Speedups can be compared between hosts more safely than times can.",
	}}
}

// hostEnvironmentBlocks lists the facts that the hosts do not share.
func (a *Assessment) hostEnvironmentBlocks() []report.Block {
	if a.Set.Hosts == nil {
		return nil
	}
	titles := []string{"#host", "seed", "started (UTC)"}
	const fixed = 3
	for _, host := range a.Set.Hosts {
		for _, fact := range host.Environment {
			if !slices.Contains(a.Set.Environment, fact) && !slices.Contains(titles[fixed:], fact.Name) {
				titles = append(titles, fact.Name)
			}
		}
	}
	table := show.Table(20, titles...)
	for _, host := range a.Set.Hosts {
		cells := []report.Cell{report.Count(host.Number), report.Text(fmt.Sprint(host.Design.Seed)), report.Text(host.Design.Started.Format("2006-01-02 15:04"))}
		for _, name := range titles[fixed:] {
			cells = append(cells, report.Text(measure.FactValue(host.Environment, name)))
		}
		table.Add(cells...)
	}
	return []report.Block{{Section: report.SectionEnvironment, Title: "How the hosts differ", Detail: true, Table: table}}
}
