package hotspots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// Blocks shows the analysis: its findings and warnings, and for each kind of
// sample a flame graph with its tables.
func (a *Analysis) Blocks() []report.Block {
	all := append([]*Analysis{a}, a.Others...)
	warnings := slices.Concat(lists.Map(all, func(each *Analysis) []measure.Warning { return each.Warnings })...)
	blocks := append([]report.Block{{Prose: show.Paragraphs(lists.Map(all, (*Analysis).findings)...)}}, show.Warnings("", warnings)...)
	for _, each := range all {
		if each.Kind == Wall && a.Kind == CPU {
			blocks = append(blocks, a.besideWall(each))
		}
		graph := report.Block{
			Title: each.Kind.title() + " of " + a.Name, Flame: each.flame(), Detail: each != a,
			Caption: show.Join(" ", "Self is a method's own cost, and total includes what it calls. Plateaus are highlighted. "+
				"The intervals are 95% sampling intervals.",
				truncationNote(len(first(a.options, each.Methods, maxMethods)), len(each.Methods), "method")),
		}
		if each.Kind == Allocation && each != a {
			blocks = slices.Concat(blocks, each.allocationTables(), []report.Block{graph})
		} else {
			blocks = slices.Concat(blocks, []report.Block{graph}, each.allocationTables())
		}
		if each.callee != "" {
			blocks = append(blocks, each.callSiteTable())
		}
		if each == a && len(a.Threads) > 1 {
			blocks = append(blocks, a.threadTable())
		}
	}
	return inSection(blocks)
}

func inSection(blocks []report.Block) []report.Block {
	for i := range blocks {
		blocks[i].Section = report.SectionProfile
	}
	return blocks
}

func (k Kind) title() string { return strings.ToUpper(k.noun()[:1]) + k.noun()[1:] + " profile" }

func (a *Analysis) findings() string {
	sentences := []string{a.hottest()}
	for i, m := range a.Methods[:min(len(a.Methods), 4)] {
		if i == 0 || m.Plateau {
			sentences = append(sentences, holds(m.Name, m.Inlined))
		}
	}
	return show.Join(" ", sentences...)
}

func (a *Analysis) hottest() string {
	s := a.selection
	size := a.Name + " has " + report.Plural(int(a.Samples), a.Kind.noun()+" sample")
	if !s.counted {
		size = a.Name + " has " + a.Kind.noun() + " costs"
	}
	switch {
	case len(a.Threads) > 1:
		size += " in " + report.Plural(len(a.Threads), "thread")
	case len(a.Threads) == 1:
		size += " in the thread " + a.Threads[0].Name
	}
	if a.options.Thread != "" && len(a.Threads) > 1 {
		size += fmt.Sprintf(" like %q", a.options.Thread)
	}
	if len(s.processes) > 1 {
		size += " from " + report.Plural(len(s.processes), "process")
	}
	if s.weighted {
		size += ", worth " + s.amountCell(a.Samples, a.Weight).Text
	}
	describe := func(m Method) string {
		if !s.counted {
			return fmt.Sprintf("%s at %s%%", m.Name, points(m.SelfShare.Value))
		}
		return fmt.Sprintf("%s at %s%% (%s)", m.Name, points(m.SelfShare.Value), intervalText(m.SelfShare))
	}
	plateaus := lists.Map(lists.Filter(a.Methods, func(m Method) bool { return m.Plateau }), describe)
	switch {
	case a.Kind == Allocation:
		return size + ". The most is allocated by " + describe(a.Methods[0]) + "."
	case a.Kind == Wall:
		return size + ". Running or waiting, the most is spent in " + describe(a.Methods[0]) + "."
	case len(plateaus) == 0:
		return size + ". No method stands out as a plateau; the hottest is " + describe(a.Methods[0]) + "."
	case len(plateaus) == 1:
		return size + ". Its plateau, a method whose own body is costly, is " + plateaus[0] + "."
	}
	return size + ". Its plateaus, methods whose own bodies are costly, are " + report.List(plateaus, 4) + "."
}

// methodTable lists the hottest methods. If they do not all fit, up to half of the rows
// go to the methods with the largest totals.
func (a *Analysis) methodTable(methods []Method, limit int) *report.Table {
	s := a.selection
	table := show.Table(a.options.top(), "method", "#self", "#interval", "#self "+s.amountTitle(), "#total", "#interval", "#total "+s.amountTitle())
	room := len(first(a.options, methods, limit))
	hottest := min(room, max(a.options.top(), room/2))
	byTotal := func(a, b Method) int { return cmp.Compare(b.TotalShare.Value, a.TotalShare.Value) }
	rest := slices.SortedStableFunc(slices.Values(methods[hottest:]), byTotal)[:room-hottest]
	slices.SortStableFunc(rest, func(a, b Method) int { return cmp.Compare(b.SelfShare.Value, a.SelfShare.Value) })
	for _, m := range slices.Concat(methods[:hottest], rest) {
		self := shareCell(m.SelfShare.Value)
		if m.Plateau {
			self.Tone = report.Doubtful
		}
		table.Add(report.Text(m.Name), self, intervalCell(m.SelfShare), s.amountCell(m.Self, m.SelfWeight),
			shareCell(m.TotalShare.Value), intervalCell(m.TotalShare), s.amountCell(m.Total, m.TotalWeight))
	}
	return table
}

// besideWall sets each method's CPU time beside its wall-clock time.
func (a *Analysis) besideWall(wall *Analysis) report.Block {
	table := show.Table(a.options.top(), "method", "#self CPU", "#self wall", "#total CPU", "#total wall")
	onCPU := map[string]Method{}
	for _, m := range a.Methods {
		onCPU[m.Name] = m
	}
	for _, m := range first(a.options, wall.Methods, maxMethods) {
		cpu := onCPU[m.Name]
		table.Add(report.Text(m.Name), a.selection.amountCell(cpu.Self, cpu.SelfWeight), wall.selection.amountCell(m.Self, m.SelfWeight),
			a.selection.amountCell(cpu.Total, cpu.TotalWeight), wall.selection.amountCell(m.Total, m.TotalWeight))
	}
	return report.Block{Title: "CPU beside wall time", Table: table, Caption: show.Join(" ",
		"Wall time beyond CPU time was spent waiting. The two are sampled apart, so small differences are noise.",
		truncationNote(len(table.Rows), len(wall.Methods), "method"))}
}

// shareTable lists the parts of the analysis's samples.
func (a *Analysis) shareTable(title, names, caption string, parts []Site) report.Block {
	table := show.Table(a.options.top(), names, "#share", "#interval", "#"+a.selection.amountTitle())
	classes := slices.ContainsFunc(parts, func(site Site) bool { return site.Class != "" })
	if classes {
		table.Columns = slices.Insert(table.Columns, 1, report.Column{Title: "class"})
	}
	for _, part := range first(a.options, parts, maxMethods) {
		row := []report.Cell{report.Text(cmp.Or(part.Method, unknownName))}
		if part.Line > 0 {
			row[0].Text += ", line " + strconv.Itoa(part.Line)
		}
		if classes {
			row = append(row, report.Text(part.Class))
		}
		table.Add(append(row, shareCell(part.Share.Value), intervalCell(part.Share), a.selection.amountCell(part.Samples, part.Weight))...)
	}
	return report.Block{Title: title, Table: table, Caption: show.Join(" ", caption, truncationNote(len(table.Rows), len(parts), names))}
}

func (a *Analysis) threadTable() report.Block {
	threads := lists.Map(a.Threads, func(t Thread) Site { return Site{Method: t.Name, Samples: t.Samples, Weight: t.Weight, Share: t.Share} })
	block := a.shareTable("Threads", "thread", "Choose some with `--thread` (in Go, Options.Thread).", threads)
	block.Table.Lead = min(block.Table.Lead, maxThreads)
	return block
}

func (a *Analysis) callSiteTable() report.Block {
	sites := slices.Clone(a.CallSites)
	for i := range sites {
		sites[i].Method = cmp.Or(sites[i].Method, "[start of the stack]")
	}
	// Every site is wanted, however many there are.
	whole := *a
	whole.options.Top = max(len(sites), a.options.Top)
	block := whole.shareTable("Call sites of "+a.callee, "caller",
		"Shares are of the whole "+a.Kind.noun()+" profile, and include what the method calls. In a recursion they overlap.", sites)
	block.Table.Lead = 0
	return block
}

func (a *Analysis) allocationTables() []report.Block {
	if a.Kind != Allocation {
		return nil
	}
	blocks := []report.Block{a.shareTable("Allocation by site", "site", "This is memory allocated, whether or not it is still in use.", a.Allocations)}
	names := classNames{}
	if classes := a.selection.sites(func(p pick) Site { return Site{Method: names.of(p)} }); len(classes) > 1 || classes[0].Method != "" {
		blocks = append(blocks, a.shareTable("Allocation by class", "class", "", classes))
	}
	return blocks
}

// The most rows in a table, unless Options.Top asks for more.
const (
	maxMethods       = 200
	maxThreadMethods = 40
)

// first returns the items that a table of at most so many rows has room for.
func first[T any](o Options, items []T, limit int) []T {
	return items[:min(len(items), max(limit, o.Top))]
}

// points writes a fraction in percentage points, with a second decimal only
// where one would show nothing.
func points(fraction float64) string {
	if size := math.Abs(fraction); size > 0 && size < 0.00095 {
		return strconv.FormatFloat(100*fraction, 'f', 2, 64)
	}
	return strconv.FormatFloat(100*fraction, 'f', 1, 64)
}

func shareCell(share float64) report.Cell { return report.Value(share, points(share)+"%") }

func intervalText(share Estimate) string { return points(share.Low) + "–" + points(share.High) + "%" }

func intervalCell(share Estimate) report.Cell {
	if share.Low == 0 && share.High == 1 {
		return report.Text("")
	}
	return report.Text(intervalText(share))
}

// amountCell shows a weight, or a count of samples if weights are unknown.
func (s *selection) amountCell(count, weight int64) report.Cell {
	switch {
	case !s.weighted:
		return report.Count(int(count))
	case weight == 0:
		return report.Value(0, "0")
	}
	return show.Quantity(float64(weight), s.unit())
}

// amountTitle heads a column of amountCell.
func (s *selection) amountTitle() string {
	switch {
	case s.weighted:
		return map[string]string{"B": "size", "ns": "time"}[s.unit()]
	case s.counted:
		return "samples"
	}
	return "count"
}

// truncationNote says that a table is cut short, if it is.
func truncationNote(shown, all int, noun string) string {
	if shown >= all {
		return ""
	}
	return "The table lists " + report.Count(shown).Text + " of " + report.Plural(all, noun) + "."
}

func (f Finding) tone() report.Tone {
	return map[Finding]report.Tone{More: report.Bad, Less: report.Good}[f]
}
