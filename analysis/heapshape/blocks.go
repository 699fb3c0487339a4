package heapshape

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// An ITU below poorITU percent is marked as bad, and one below fairITU as doubtful.
const (
	poorITU = 50
	fairITU = 90
)

// fewDead is the fraction of dead objects below which a heap looks just collected.
const fewDead = 0.05

// Blocks reports everything about a run.
func (r *Run) Blocks() []report.Block {
	s, alone := r.Summary(), Survey{r}
	var blocks []report.Block
	if len(r.Subject) > 0 {
		blocks = []report.Block{{Title: "Snapshots", Section: report.SectionEnvironment, Detail: true, Environment: &report.Environment{Facts: r.Subject}}}
	}
	blocks = append(blocks, report.Block{Section: report.SectionSummary, Prose: show.Paragraphs(r.findings(s)...)})
	blocks = append(blocks, show.Warnings(report.SectionSummary, r.Warnings)...)
	blocks = append(blocks, r.utilizationTable(s), ituChart("Utilization by number of tracers", r.namedCurves(s)), alone.shapeChart())
	blocks = append(blocks, r.culpritBlocks(s)...)
	if s.Shortcuts != nil {
		blocks = append(blocks, alone.shortcutTable())
	}
	if s.Speculation != nil {
		blocks = append(blocks, r.speculationTable(s))
	}
	if len(r.Snapshots) > 1 {
		blocks = append(blocks, r.snapshotTable())
	}
	return append(blocks, report.Block{Section: report.SectionLimits, Detail: true, Title: "Limits of the model", Prose: &report.Prose{Bullets: []string{
		"ITU is a model of marking, not a timing: every object takes one tick, load is balanced perfectly, and caches cost nothing.",
		"A real collector scans in another order, splits large arrays, treats weak references apart, and also sweeps or moves objects.",
		"Only the moments of the snapshots were seen. The heap may be deeper between them.",
	}}}, r.raw(s))
}

func (r *Run) findings(s *Summary) []string {
	size := fmt.Sprintf("%s has %s objects, of which %s are live. The deepest is %s references from a root.",
		r.Name, count(s.Objects), count(s.Live), count(s.Depth))
	heap, when := "The heap", ""
	if len(r.Snapshots) > 1 {
		size = fmt.Sprintf("%s has up to %s live objects in %d snapshots. The deepest is %s references from a root.",
			r.Name, count(s.Live), len(r.Snapshots), count(s.Depth))
		heap, when = "At its worst the heap", " in its idlest snapshot"
	}
	n := r.maxTracers()
	scaling := fmt.Sprintf("%s keeps %s busy %s of the time, so in the model they trace it %s times as fast as one.",
		heap, report.Plural(n, "tracer"), percent(s.Worst[n]), report.Digits(s.speedup(n), 3))
	if n == 1 {
		return []string{size}
	}
	if s.Worst[n] >= fairITU {
		scaling += " Its shape is no obstacle to so many."
	} else if len(s.Culprits) > 0 {
		c := s.Culprits[0]
		scaling += fmt.Sprintf(" Chains of %s cause %s of the idle slots%s; the longest has %s references.",
			reference(c.Class, c.Field), percent(c.Share), when, count(c.Chain))
	}
	return []string{size, scaling}
}

func (s *Summary) speedup(tracers int) float64 { return s.Worst[tracers] / 100 * float64(tracers) }

func (r *Run) utilizationTable(s *Summary) report.Block {
	table, tracers := show.Table(0), r.tracers()
	show.AddColumn(table, "#tracers", tracers, report.Count)
	for _, c := range r.namedCurves(s) {
		show.AddColumn(table, "#"+c.name, tracers, c.cell)
	}
	show.AddColumn(table, "#modelled speedup", tracers, func(n int) report.Cell { return report.Value(s.speedup(n), report.Digits(s.speedup(n), 3)+"×") })
	return report.Block{
		Title: "Idealized trace utilization", Table: table,
		Caption: "ITU is the part of the tracers' slots in which they scan an object. The speedup is the first ITU column times the tracers.",
	}
}

type namedCurve struct {
	name string
	itu  map[int]float64
}

// cell shows the ITU on so many tracers, if that was simulated.
func (c namedCurve) cell(tracers int) report.Cell {
	if itu, ok := c.itu[tracers]; ok {
		return ituCell(itu)
	}
	return report.Cell{}
}

func (r *Run) namedCurves(s *Summary) []namedCurve {
	var curves []namedCurve
	add := func(c Curves, suffix string) {
		if len(r.Snapshots) == 1 {
			curves = append(curves, namedCurve{"ITU" + suffix, c.Worst})
		} else {
			curves = append(curves, namedCurve{"worst ITU" + suffix, c.Worst}, namedCurve{"average ITU" + suffix, c.Average})
		}
	}
	add(s.Curves, "")
	if s.Shortcuts != nil {
		add(s.Shortcuts.Curves, " with shortcuts")
	}
	return curves
}

func (r *Run) culpritBlocks(s *Summary) []report.Block {
	if len(s.Culprits) == 0 {
		return nil
	}
	table := show.Table(0, "field", "#idle slots", "#links", "#longest chain")
	for _, c := range s.Culprits {
		table.Add(report.Text(reference(c.Class, c.Field)), percentCell(c.Share), report.Count(c.Links), report.Count(c.Chain))
	}
	// Every trace has some idle slots at its start and its end.
	harmless := s.Worst[r.maxTracers()] >= fairITU
	blocks := []report.Block{{
		Title: "What leaves " + report.Plural(r.maxTracers(), "tracer") + " idle", Table: table, Detail: harmless,
		Caption: "Each tick's idle slots are shared among the references followed in it, by the length of the chain that hangs from each.",
	}}
	for i, c := range s.Culprits {
		blocks = append(blocks, pathBlock("Path from a root to "+reference(c.Class, c.Field), c, harmless || i > 0))
	}
	return blocks
}

func pathBlock(title string, c Culprit, detail bool) report.Block {
	pane := report.Pane{Text: strings.Join(c.Path, "\n→ "), Marked: []int{len(c.Path)}}
	return report.Block{Title: title, Detail: detail, Listing: &report.Listing{Panes: []report.Pane{pane}}}
}

func (r *Run) speculationTable(s *Summary) report.Block {
	spec := s.Speculation
	table := show.Table(0, "figure", "#mean", "#95% interval")
	add := func(name string, e Estimate, format func(float64) string) {
		table.Add(report.Text(name), report.Value(e.Mean, format(e.Mean)), report.Value(e.Low, format(e.Low)+" to "+format(e.High)))
	}
	addITU := func(name string, before float64, after Estimate) {
		table.Add(report.Text(fmt.Sprintf("%s of %d regular tracers", name, spec.Tracers)), percentCell(before), report.Cell{})
		add(name+" with speculation", after, percent)
	}
	if len(r.Snapshots) == 1 {
		addITU("ITU", s.Worst[spec.Tracers], spec.Worst)
	} else {
		addITU("worst ITU", s.Worst[spec.Tracers], spec.Worst)
		addITU("average ITU", s.Average[spec.Tracers], spec.Average)
	}
	add("useful work (live objects coloured)", spec.Useful, whole)
	add("wasted work (dead objects of dead colours)", spec.Wasted, whole)
	add("floating garbage (dead objects kept)", spec.Floating, whole)
	add("ticks in the completion phase", spec.Completion, percent)
	add("its slots spent on colours", spec.LiveColours, whole)
	caption := r.Options.Speculation.describe()
	if lists.Max(r.Snapshots, func(s *Shape) float64 { return float64(s.Objects-s.Live) / float64(s.Objects) }) < fewDead {
		caption += " The heap holds few dead objects, which flatters speculation. V8 leaves them out, and so does jcmd without -all."
	}
	return report.Block{Title: "Speculative roots", Table: table, Caption: caption}
}

func (s *Speculation) describe() string {
	limit, roots := "no cap on a colour", "any unmarked object"
	if s.Cap > 0 {
		limit = "at most " + count(s.Cap) + " objects a colour"
	}
	if s.Filter {
		roots = "objects that refer to their own type"
	}
	return fmt.Sprintf("%d regular and %d helper tracers, %s, starting from %s. Intervals are over %d seeds.",
		s.Regular, s.Helpers, limit, roots, s.Seeds)
}

func (r *Run) snapshotTable() report.Block {
	n := r.maxTracers()
	table := show.Table(20, "snapshot", "#objects", "#live", "#depth", "#ITU on "+count(n), "most to blame")
	for _, s := range r.Snapshots {
		table.Add(report.Text(s.Source), report.Count(s.Objects), report.Count(s.Live), report.Count(s.Depth), ituCell(s.ITU[n]), blamedCell(s))
	}
	return report.Block{Title: "Each snapshot", Table: table}
}

func (r *Run) raw(s *Summary) report.Block {
	data, _ := json.Marshal(s) // A summary holds only finite numbers and text.
	return report.Block{Raw: &report.Raw{Name: "heap " + r.Name, Format: "heap shapes", Data: data}}
}

func blamedCell(s *Shape) report.Cell {
	if len(s.Culprits) == 0 {
		return report.Cell{}
	}
	return report.Text(reference(s.Culprits[0].Class, s.Culprits[0].Field))
}

func whole(v float64) string { return count(int(v + 0.5)) }

func percent(v float64) string { return report.Percent(v / 100) }

func percentCell(v float64) report.Cell { return report.Value(v, percent(v)) }

func ituCell(itu float64) report.Cell {
	cell := percentCell(itu)
	if itu < poorITU {
		cell.Tone = report.Bad
	} else if itu < fairITU {
		cell.Tone = report.Doubtful
	}
	return cell
}
