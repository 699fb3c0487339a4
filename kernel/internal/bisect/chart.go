package bisect

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
)

// maxCharts is how many targets are drawn.
const maxCharts = 4

// charts draws the targets that had steps of their own, and the first in any case.
func (r *Result) charts() (blocks []report.Block) {
	for _, h := range r.hunts {
		stepped := slices.ContainsFunc(r.comparisons, func(c *comparison) bool { _, has := c.find(h.key()); return has && c.purpose == step })
		if len(blocks) < maxCharts && h.Estimator != report.Fieller && (stepped || blocks == nil) {
			blocks = append(blocks, h.chart())
		}
	}
	return blocks
}

func (h *hunt) chart() report.Block {
	dots, levels := report.Layer{Mark: report.Dots}, h.levels()
	for _, at := range slices.Sorted(maps.Keys(levels)) {
		level := levels[at]
		speedup := func(errors float64) report.Number { return report.Number(math.Exp(errors*level.se - level.size)) }
		dots.X, dots.Y = append(dots.X, report.Number(at)), append(dots.Y, speedup(0))
		dots.Low, dots.High = append(dots.Low, speedup(-2)), append(dots.High, speedup(2))
		dots.Notes = append(dots.Notes, fmt.Sprintf("%s: %.3g×", describe(h.line[at]), speedup(0)))
	}
	chart := &report.Chart{
		X:      report.Axis{Label: "commits after " + commits.Short(h.line[0].Hash)},
		Y:      report.Axis{Label: "speedup over " + commits.Short(h.line[0].Hash), Log: true},
		Layers: []report.Layer{dots}, Guides: []report.Guide{{OnY: true, From: 1, To: 1}}, NotesOnly: true,
	}
	for _, cut := range h.known(h.whole()) {
		chart.Guides = append(chart.Guides, report.Guide{From: float64(cut.from), To: float64(cut.to), Label: commits.Short(h.line[cut.to].Hash)})
	}
	return report.Block{
		Section: report.SectionSummary, Title: "The commits measured: " + h.title(), Chart: chart,
		Caption: "Each dot is a commit, placed by all the comparisons together, with a bar of two standard errors. Lower is worse. A band marks a confirmed change.",
	}
}

// levels fits the change since the line's start at each position that was compared, by weighted least squares.
func (h *hunt) levels() map[int]change {
	const minError = 1e-3 // identical code has none
	var edges []stretch
	var positions []int
	for _, c := range h.comparisons {
		e := stretch{from: h.position(c.from), to: h.position(c.to)}
		o, has := c.find(h.key())
		// An edge that nothing joins to the start could not be placed.
		if has && e.to > 0 && (e.from == 0 || slices.Contains(positions, e.from)) {
			e.change = change{o.size, minError}
			if o.Rounds > 0 {
				e.se = max(o.se, h.spread/math.Sqrt(float64(o.Rounds)), minError)
			}
			edges, positions = append(edges, e), lists.AddNew(positions, e.to)
		}
	}
	design, sizes := mat.NewDense(len(edges), len(positions), nil), mat.NewVecDense(len(edges), nil)
	for i, e := range edges {
		if design.Set(i, slices.Index(positions, e.to), 1/e.se); e.from > 0 {
			design.Set(i, slices.Index(positions, e.from), -1/e.se)
		}
		sizes.SetVec(i, e.size/e.se)
	}
	var information, covariance mat.Dense
	var fit mat.VecDense
	information.Mul(design.T(), design)
	levels := map[int]change{0: {}}
	if covariance.Inverse(&information) == nil && fit.SolveVec(design, sizes) == nil {
		for i, at := range positions {
			levels[at] = change{fit.AtVec(i), math.Sqrt(covariance.At(i, i))}
		}
	}
	return levels
}
