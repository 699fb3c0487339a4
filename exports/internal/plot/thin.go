package plot

import (
	"cmp"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// minPoints is how many points a series may keep, however many series there are.
const minPoints = 300

func (p *Plot) thin(budget Budget) {
	long := map[bool]int{}
	for _, s := range p.Series {
		if len(s.Points) > minPoints {
			long[s.Mark == report.Dots]++
		}
	}
	for i, s := range p.Series {
		switch {
		case len(s.Points) <= minPoints || s.Mark == report.Bars:
		case s.Mark == report.Dots:
			p.Series[i].Points = p.thinDots(s.Points, max(minPoints, budget.Dots/long[true]))
		default:
			p.Series[i].Points = p.thinLine(s.Points, max(minPoints, budget.Line/long[false]))
		}
	}
}

// thinLine keeps both ends, and from each run of neighbours the lowest point,
// the highest and one gap, so that no spike is lost. The runs are equally wide
// on the page, which on a logarithmic axis spares the first points of a warm-up.
func (p *Plot) thinLine(points []Point, limit int) []Point {
	if len(points) <= limit {
		return points
	}
	keep := []int{0, len(points) - 1}
	column := func(i int) int { return int(float64(limit/2) * p.X.Fraction(points[i].X)) }
	if !slices.IsSortedFunc(points, func(a, b Point) int { return cmp.Compare(a.X, b.X) }) {
		// A line that turns back may cross each column many times.
		column = func(i int) int { return i * (limit / 2) / len(points) }
	}
	for i := 0; i < len(points); {
		low, high, gap := -1, -1, -1
		for run := column(i); i < len(points) && column(i) == run; i++ {
			switch {
			case !points[i].Drawn():
				gap = i
			case low < 0:
				low, high = i, i
			case points[i].Y < points[low].Y:
				low = i
			case points[i].Y > points[high].Y:
				high = i
			}
		}
		keep = append(keep, low, high, gap)
	}
	slices.Sort(keep)
	keep = slices.DeleteFunc(slices.Compact(keep), func(i int) bool { return i < 0 })
	return lists.Map(keep, func(i int) Point { return points[i] })
}

// thinDots keeps one dot from each cell of a grid, which it coarsens until few
// enough are left. A dot that stands apart has a cell to itself.
func (p *Plot) thinDots(points []Point, limit int) []Point {
	for cells := 800.0; len(points) > limit; cells *= 0.8 {
		taken := map[[2]int]bool{}
		points = slices.DeleteFunc(points, func(point Point) bool {
			if !point.Drawn() {
				return true
			}
			cell := [2]int{int(cells * p.X.Fraction(point.X)), int(cells / 2 * p.Y.Fraction(point.Y))}
			hidden := taken[cell]
			taken[cell] = true
			return hidden
		})
	}
	return points
}
