package pages

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// pointSet holds points in order of x. A workbook keeps fewer digits than the data has.
type pointSet []point

func (s pointSet) sort() { slices.SortFunc(s, func(a, b point) int { return cmp.Compare(a.x, b.x) }) }

func (s pointSet) has(p point) bool {
	i, _ := slices.BinarySearchFunc(s, p.x-1e-9*math.Abs(p.x), func(a point, x float64) int { return cmp.Compare(a.x, x) })
	for ; i < len(s) && near(p.x, report.Number(s[i].x)); i++ {
		if near(p.y, report.Number(s[i].y)) {
			return true
		}
	}
	return false
}

var cachedPoint = regexp.MustCompile(`<c:pt idx="\d+"><c:v>([-\d.E+]+)</c:v>`)

// checkCharts holds the points of the native charts to the report's.
func (b *book) checkCharts() {
	points := map[phrase]pointSet{}
	var guides, stored pointSet
	for _, block := range lists.Filter(b.doc.Blocks(), func(b report.Block) bool { return b.Chart != nil }) {
		for _, g := range block.Chart.Guides {
			guides = append(guides, point{x: g.From}, point{x: g.To})
		}
		for _, layer := range block.Chart.Layers {
			name, level := say(layer.Name), math.NaN()
			for i := range min(len(layer.X), len(layer.Y)) {
				if at := (point{float64(layer.X[i]), float64(layer.Y[i])}); layer.X[i].Known() && layer.Y[i].Known() {
					if points[name] = append(points[name], at); layer.Mark == report.Steps {
						points[name], level = append(points[name], point{at.x, level}), at.y
					}
				}
			}
		}
	}
	for _, set := range append(slices.Collect(maps.Values(points)), guides) {
		set.sort()
	}
	for _, r := range b.records("ChartData", "series") {
		name, at := r.text("series"), point{number(r.text("x")), number(r.text("y"))}
		// A guide runs from edge to edge, and labels are unseen points along the edges.
		guide := r.text("below") == "" && (guides.has(point{x: at.x}) || guides.has(point{x: at.y}))
		if !points[say(name)].has(at) && !guide && r.text("x") != "" && name != "x labels" && name != "y labels" {
			b.wrong(r)
		}
		for _, cell := range r.cells {
			stored = append(stored, point{x: number(cell)})
		}
	}
	// A previewer draws the values that a chart keeps for itself.
	stored.sort()
	for i := 1; ; i++ {
		part, _ := b.file.Pkg.Load(fmt.Sprintf("xl/charts/chart%d.xml", i))
		data, ok := part.([]byte)
		if !ok {
			return
		}
		if slices.ContainsFunc(cachedPoint.FindAllSubmatch(data, -1), func(m [][]byte) bool { return !stored.has(point{x: number(string(m[1]))}) }) {
			b.add(string(data), "has a chart %d whose points are not those on ChartData", i)
		}
	}
}
