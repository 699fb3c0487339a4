package assess

import (
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// AcrossHosts returns the comparisons that several hosts measured.
func (a *Assessment) AcrossHosts() []hosts.Effect { return a.across }

var findings = []report.Finding{report.Slower, report.Faster, report.Same, report.Unclear}

func (a *Assessment) effectLabel(e hosts.Effect) string {
	return a.label(report.Ratio{Name: e.Name, Params: e.Params, Head: report.Side{Arm: e.Arm}})
}

// acrossText is a sentence that says whether the findings hold on every host, or "".
func (a *Assessment) acrossText() string {
	found := lists.Filter(a.across, func(e hosts.Effect) bool { return e.Differs || e.Findings[report.Unclear] < len(e.Speedups) })
	open := lists.Filter(found, func(e hosts.Effect) bool { return e.Agreed() == report.Unclear })
	differing := lists.Filter(open, func(e hosts.Effect) bool { return e.Differs })
	switch {
	case len(found) == 0:
		return ""
	case len(differing) > 0:
		return "The effect depends on the host in " + report.List(lists.Map(differing, a.effectLabel), 3)
	case len(open) > 0:
		return "Not every host settles " + report.List(lists.Map(open, a.effectLabel), 3) + " alike, but the hosts are not shown to differ"
	}
	return "Each finding holds on every host that measured it"
}

// acrossBlocks sets each host's answer to a question beside the others'.
func (a *Assessment) acrossBlocks() []report.Block {
	if len(a.across) == 0 {
		return nil
	}
	speedup := func(n report.Number) report.Cell {
		return report.Value(float64(n), report.Ratio{Speedup: n}.SpeedupText())
	}
	enough := slices.ContainsFunc(a.across, func(e hosts.Effect) bool { return len(e.Speedups) >= hosts.MinForInterval })
	table := show.Table(20, "row", "#lowest", "#highest", "#speedup", "#"+a.confidence()+" interval", "on each host")
	differs := func(e hosts.Effect) bool { return e.Differs }
	for _, e := range slices.Concat(lists.Filter(a.across, differs), slices.DeleteFunc(slices.Clone(a.across), differs)) {
		var counts []string
		for _, finding := range findings {
			if n := e.Findings[finding]; n == 2 && len(e.Speedups) == 2 {
				counts = append(counts, string(finding)+" on both")
			} else if n == len(e.Speedups) {
				counts = append(counts, fmt.Sprintf("%s on all %d", finding, n))
			} else if n > 0 {
				counts = append(counts, fmt.Sprintf("%s on %d", finding, n))
			}
		}
		found := report.Text(show.Join(", ", counts...))
		if e.Differs {
			found.Text, found.Tone = found.Text+"; the hosts differ", report.Doubtful
		}
		whole := report.Ratio{Speedup: e.Speedup, Low: e.Low, High: e.High}
		cells := []report.Cell{
			report.Text(a.effectLabel(e)), speedup(slices.Min(e.Speedups)), speedup(slices.Max(e.Speedups)), speedup(e.Speedup),
			report.Value(float64(e.Low), whole.IntervalText()), found,
		}
		if !enough {
			cells = slices.Delete(cells, 4, 5)
		}
		table.Add(cells...)
	}
	caption := "The speedup is the geometric mean of the hosts' own. Its interval counts each host once, and speaks of hosts like these. A hypothesis must hold on every host."
	if !enough {
		table.Columns = slices.Delete(table.Columns, 4, 5)
		caption = fmt.Sprintf("The speedup is the geometric mean of the hosts' own. An interval across hosts needs %d of them.", hosts.MinForInterval)
	}
	return []report.Block{{Section: report.SectionResults, Title: "Across hosts", Table: table, Caption: caption}}
}
