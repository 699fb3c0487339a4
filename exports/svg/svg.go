// Package svg draws a chart or a flame graph as a static image.
//
// Text stays text, and the colours show on both a light and a dark background,
// since an image cannot learn the theme of the page that shows it.
package svg

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/exports/internal/plot"
	"github.com/perfnb/perfnb/internal/lists"
)

// Sizes in pixels.
const (
	width      = 820
	fontSize   = 12.5
	lineHeight = 18
	// maxNameWidth is the room for a category's name on Y, and maxSlantedWidth on X.
	maxNameWidth    = 345
	maxSlantedWidth = 150
)

// ink has a contrast above 4:1 with both white and GitHub's dark background. A
// page that inlines the image can restyle its classes.
const ink = "#737b87"

// budget is a few points for each column of pixels.
var budget = plot.Budget{Line: 4000, Dots: 2500}

// Write draws the chart as an SVG element, which is also a complete SVG file.
// The title is what a screen reader says for it.
func Write(w io.Writer, chart *report.Chart, title string) error {
	c := &canvas{Plot: plot.New(chart, budget)}
	return c.write(w, c.draw(), title)
}

func (c *canvas) write(w io.Writer, height float64, title string) error {
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" class="pn-static" width="%d" height="%.0f" viewBox="0 0 %[1]d %.0[2]f" role="img" aria-label="%s" `+
		`font-family="-apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif" font-size="%v" fill="%s">`+"\n%s</svg>\n",
		width, height, html.EscapeString(content.Line(title)), fontSize, ink, c.out.String())
	return err
}

type canvas struct {
	*plot.Plot
	out strings.Builder
	// The edges of the plotting area.
	left, right, top, bottom float64
}

// printf writes markup. Its numbers are pixels, and are rounded to a tenth.
func (c *canvas) printf(format string, args ...any) {
	for i, arg := range args {
		if v, ok := arg.(float64); ok {
			args[i] = strconv.FormatFloat(math.Round(10*v)/10, 'f', -1, 64)
		}
	}
	fmt.Fprintf(&c.out, format, args...)
}

func (c *canvas) x(at float64) float64 { return c.left + c.X.Fraction(at)*(c.right-c.left) }

func (c *canvas) y(at float64) float64 {
	if c.Y.Categories {
		return c.top + c.Y.Fraction(at)*c.Height
	}
	return c.bottom - c.Y.Fraction(at)*c.Height
}

// draw lays the chart out from the top down, and returns its height.
func (c *canvas) draw() float64 {
	c.left, c.right = min(widestLabel(c.Y), maxNameWidth)+14, width-18
	slant := c.slant()
	if slant > 0 {
		c.left = max(c.left, 0.8*min(textWidth(c.X.Ticks[0].Label), maxSlantedWidth)-10)
	}
	c.top = c.heading()
	rows, count := c.guideRows()
	c.top += float64(count) * 15
	c.bottom = c.top + c.Height
	c.grid(slant > 0)
	c.guides(rows)
	for _, s := range c.Series {
		c.series(s)
	}
	if !slices.ContainsFunc(c.Series, func(s plot.Series) bool { return slices.ContainsFunc(s.Points, plot.Point.Drawn) }) {
		c.text((c.left+c.right)/2, c.top+c.Height/2, "middle", "pn-soft", "no values to plot", width)
	}
	end := c.bottom + 26 + slant
	if c.X.Label != "" {
		c.text((c.left+c.right)/2, end+8, "middle", "pn-soft", c.X.Label, c.right-c.left)
		end += lineHeight + 2
	}
	return math.Ceil(end)
}

func widestLabel(s plot.Scale) float64 {
	return lists.Max(s.Ticks, func(tick plot.Tick) float64 { return textWidth(cmp.Or(tick.Short, tick.Label)) })
}

// slant returns the extra height that X's names need if they must be slanted.
func (c *canvas) slant() float64 {
	widest := widestLabel(c.X)
	if !c.X.Categories || widest+6 <= (c.right-c.left)/float64(len(c.X.Ticks)) {
		return 0
	}
	return 0.6 * min(widest, maxSlantedWidth)
}

// heading writes Y's label and the legend, and returns where they end.
func (c *canvas) heading() float64 {
	const sample, space = 21, 16
	x, y := 0.0, 10.0
	if c.Y.Label == "" && len(c.Legend) == 0 {
		return y
	}
	size := func(key plot.Key) float64 { return sample + min(textWidth(key.Name), maxNameWidth) + space }
	total := lists.Sum(c.Legend, size)
	if total <= width-textWidth(c.Y.Label)-space {
		x = width - total
	}
	shared := x > 0
	for _, key := range c.Legend {
		if !shared && x+size(key) > width {
			x, y = 0, y+lineHeight
		}
		c.key(key.Style, x+8, y)
		c.text(x+sample, y, "start", "pn-ink", key.Name, maxNameWidth)
		x += size(key)
	}
	if c.Y.Label != "" && !shared {
		y += lineHeight + 4
	}
	c.text(0, y, "start", "pn-soft", c.Y.Label, width)
	return y + lineHeight
}

func (c *canvas) grid(slanted bool) {
	c.printf(`<path fill="none" stroke="%v" stroke-opacity=".18" d="`, plot.Grey)
	for _, tick := range c.X.Ticks {
		if !c.X.Categories {
			c.printf("M%v %vV%v", c.x(tick.At), c.top, c.bottom)
		}
	}
	for _, tick := range c.Y.Ticks {
		c.printf("M%v %vH%v", c.left, c.y(tick.At), c.right)
	}
	c.printf(`"/>`+"\n"+`<path stroke="%v" stroke-opacity=".7" d="M%v %vH%v"/>`+"\n", plot.Grey, c.left, c.bottom, c.right)
	class := map[bool]string{true: "pn-ink", false: "pn-soft"}
	for _, tick := range c.Y.Ticks {
		c.name(c.left-10, c.y(tick.At), "end", class[c.Y.Categories], tick, maxNameWidth)
	}
	for _, tick := range c.X.Ticks {
		x := c.x(tick.At)
		if slanted {
			c.printf(`<g transform="translate(%v %v) rotate(-35)">`, x, c.bottom+10)
			c.name(0, 0, "end", "pn-ink", tick, maxSlantedWidth)
			c.printf("</g>")
			continue
		}
		c.name(min(x, width-textWidth(cmp.Or(tick.Short, tick.Label))/2), c.bottom+15, "middle", class[c.X.Categories], tick, width)
	}
}

// guideRows gives each label above the plot the lowest row in which it fits.
// A label that fits in none is left out.
func (c *canvas) guideRows() (rows map[int]int, count int) {
	var taken [3][][2]float64
	rows = map[int]int{}
	for i, guide := range c.Guides {
		if guide.OnY || guide.Label == "" {
			continue
		}
		centre, half := c.guideLabel(guide)
		for row := range taken {
			if !slices.ContainsFunc(taken[row], func(t [2]float64) bool { return math.Abs(t[0]-centre) < t[1]+half+8 }) {
				taken[row] = append(taken[row], [2]float64{centre, half})
				rows[i], count = row, max(count, row+1)
				break
			}
		}
	}
	return rows, count
}

func (c *canvas) guideLabel(guide plot.Guide) (centre, half float64) {
	half = min(textWidth(guide.Label), maxNameWidth) / 2
	return min(max(c.x((guide.From+guide.To)/2), half), width-half), half
}

func (c *canvas) guides(rows map[int]int) {
	for i, guide := range c.Guides {
		x0, x1, y0, y1 := c.x(guide.From), c.x(guide.To), c.top, c.bottom
		if guide.OnY {
			x0, x1, y0, y1 = c.left, c.right, c.y(guide.To), c.y(guide.From)
		}
		if guide.From == guide.To {
			c.rule(x0, y0, x1, y1)
		} else {
			c.band(x0, y0, x1, y1)
		}
		if row, ok := rows[i]; ok {
			centre, _ := c.guideLabel(guide)
			c.text(centre, c.top-9-15*float64(row), "middle", "pn-soft", guide.Label, maxNameWidth)
		} else if guide.OnY {
			c.text(c.right-4, min(y0, y1)-8, "end", "pn-soft", guide.Label, maxNameWidth)
		}
	}
}

func (c *canvas) rule(x0, y0, x1, y1 float64) {
	c.printf(`<path stroke="%v" stroke-width="1.2" stroke-dasharray="4 3" d="M%v %vL%v %v"/>`+"\n", plot.Grey, x0, y0, x1, y1)
}

func (c *canvas) band(x0, y0, x1, y1 float64) {
	c.printf(`<path fill="%v" fill-opacity=".17" d="M%v %vH%vV%vH%vz"/>`+"\n", plot.Grey, x0, y0, x1, y1, x0)
}
