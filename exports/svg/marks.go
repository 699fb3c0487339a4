package svg

import (
	"cmp"
	"html"
	"math"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/plot"
)

// maxNotes is the longest series whose points get tooltips in the static form.
const maxNotes = 100

func (c *canvas) series(s plot.Series) {
	c.printf(`<g fill="%v" color="%[1]v">`, s.Style.Color)
	switch s.Mark {
	case report.Line, report.Steps:
		c.line(s)
	case report.Bars:
		c.bars(s)
	}
	c.intervals(s)
	opacity := "1"
	if s.Crowded {
		opacity = ".7"
	}
	c.printf(`<g fill-opacity="%v">`, opacity)
	for _, point := range s.Points {
		if s.Radius > 0 && point.Drawn() {
			c.noted(s, point, func() { c.marker(s.Style.Shape, c.x(point.X), c.y(point.Y), s.Radius) })
		}
	}
	c.printf("</g></g>\n")
}

func (c *canvas) noted(s plot.Series, point plot.Point, draw func()) {
	if point.Note == "" || len(s.Points) > maxNotes {
		draw()
		return
	}
	c.printf("<g>")
	c.tooltip(point.Note)
	draw()
	c.printf("</g>")
}

func (c *canvas) line(s plot.Series) {
	thickness := 2.0
	if s.Crowded {
		thickness = 1.2
	}
	c.printf(`<path fill="none" stroke="currentColor" stroke-width="%v" stroke-linejoin="round" stroke-linecap="round" d="`, thickness)
	joined := false
	for _, point := range s.Points {
		switch x, y := c.x(point.X), c.y(point.Y); {
		case !point.Drawn():
		case !joined:
			c.printf("M%v %vh0", x, y)
		case s.Mark == report.Steps:
			c.printf("H%vV%v", x, y)
		default:
			c.printf("L%v %v", x, y)
		}
		joined = point.Drawn()
	}
	c.printf(`"/>`)
}

// at returns the pixel of a position given across and along the intervals.
func (c *canvas) at(across, along float64) (x, y float64) {
	if c.Horizontal {
		return c.x(along), c.y(across)
	}
	return c.x(across), c.y(along)
}

func (c *canvas) bars(s plot.Series) {
	for _, point := range s.Points {
		if !point.Drawn() {
			continue
		}
		across, along := c.Split(point)
		x0, y0 := c.at(across+point.Shift-point.Thickness/2, c.Along().Base())
		x1, y1 := c.at(across+point.Shift+point.Thickness/2, along)
		c.noted(s, point, func() {
			// A bar of 0 keeps a hairline, which tells it from a missing one.
			c.printf(`<rect x="%v" y="%v" width="%v" height="%v" rx="2" fill-opacity=".85"/>`,
				min(x0, x1), min(y0, y1), max(math.Abs(x1-x0), 1), max(math.Abs(y1-y0), 1))
		})
	}
}

// intervals draws whiskers. An end that runs off the plot is an arrow.
func (c *canvas) intervals(s plot.Series) {
	const half = 4.0
	stroke := `stroke="currentColor"`
	if s.Mark == report.Bars {
		stroke = `stroke="` + ink + `" class="pn-whisker"`
	}
	dx, dy := 0.0, -1.0
	if c.Horizontal {
		dx, dy = 1, 0
	}
	for _, point := range s.Points {
		if math.IsNaN(point.Low) {
			continue
		}
		across, _ := c.Split(point)
		x0, y0 := c.at(across+point.Shift, point.Low)
		x1, y1 := c.at(across+point.Shift, point.High)
		c.printf(`<path fill="none" %v stroke-width="1.6" d="M%v %vL%v %v`, stroke, x0, y0, x1, y1)
		end := func(x, y, position, inwards float64) {
			if position == c.Along().Clamp(position) {
				inwards = 0
			}
			bx, by := x+inwards*dx, y+inwards*dy
			c.printf("M%v %vL%v %vL%v %v", bx-half*dy, by-half*dx, x, y, bx+half*dy, by+half*dx)
		}
		end(x0, y0, point.Low, 6)
		end(x1, y1, point.High, -6)
		c.printf(`"/>`)
	}
}

func (c *canvas) marker(shape plot.Shape, x, y, r float64) {
	switch shape {
	case plot.Diamond:
		r *= 1.25
		c.printf(`<path d="M%v %vl%v %[3]v %[4]v %[3]v %[4]v %[4]vz"/>`, x, y-r, r, -r)
	case plot.Square:
		r *= 0.9
		c.printf(`<path d="M%v %vh%vv%[3]vh%vz"/>`, x-r, y-r, 2*r, -2*r)
	case plot.Triangle:
		r *= 1.1
		c.printf(`<path d="M%v %vl%v %vh%vz"/>`, x, y-r, r, 2*r, -2*r)
	case plot.Ring:
		c.printf(`<circle cx="%v" cy="%v" r="%v" fill-opacity=".15" stroke="currentColor" stroke-width="1.6"/>`, x, y, r)
	default:
		c.printf(`<circle cx="%v" cy="%v" r="%v"/>`, x, y, r)
	}
}

// key draws a legend's sample, centred on x and y.
func (c *canvas) key(style plot.Style, x, y float64) {
	c.printf(`<g fill="%v" color="%[1]v">`, style.Color)
	switch style.Shape {
	case plot.Band:
		c.band(x-7, y-6, x+7, y+6)
	case plot.Rule:
		c.rule(x-6, y, x+6, y)
	case plot.Stroke:
		c.printf(`<path stroke="currentColor" stroke-width="2" d="M%v %vh14"/>`, x-7, y)
	default:
		c.marker(style.Shape, x, y, 4.5)
	}
	c.printf("</g>")
}

// text writes a line centred vertically on y.
func (c *canvas) text(x, y float64, anchor, class, text string, room float64) {
	c.name(x, y, anchor, class, plot.Tick{Label: text}, room)
}

// name is text for a label that may have a short form. One still wider than room loses
// its middle. What is shortened is given whole as a tooltip.
func (c *canvas) name(x, y float64, anchor, class string, tick plot.Tick, room float64) {
	if tick.Label == "" {
		return
	}
	c.printf(`<text x="%v" y="%v" text-anchor="%v" class="%v">`, x, y+0.35*fontSize, anchor, class)
	text := elide(cmp.Or(tick.Short, tick.Label), room)
	if text != tick.Label {
		c.tooltip(tick.Label)
	}
	c.printf("%v</text>\n", html.EscapeString(text))
}

func (c *canvas) tooltip(text string) { c.printf("<title>%v</title>", html.EscapeString(text)) }

func elide(text string, room float64) string {
	if textWidth(text) <= room {
		return text
	}
	runes := []rune(text)
	for keep := min(len(runes)-1, int(room/3)); ; keep-- {
		head := keep * 2 / 5
		short := string(runes[:head]) + "…" + string(runes[len(runes)-(keep-head):])
		if keep == 0 || textWidth(short) <= room {
			return short
		}
	}
}

// textWidth is a generous estimate, since the reader's system chooses the font. It allows for DejaVu Sans.
func textWidth(text string) float64 {
	ems := 0.0
	for _, r := range text {
		switch {
		case r > 0x2000:
			ems += max(1, 0.55*float64(uniseg.StringWidth(string(r))))
		case strings.ContainsRune("iljtfrI.,:;'|!/()[] -", r):
			ems += 0.35
		case strings.ContainsRune("mwMW@%", r):
			ems += 0.9
		case r >= 'A' && r <= 'Z':
			ems += 0.7
		default:
			ems += 0.62
		}
	}
	return ems * fontSize
}
