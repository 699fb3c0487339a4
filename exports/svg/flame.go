package svg

import (
	"fmt"
	"html"
	"io"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/exports/internal/flame"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	rowHeight = 19
	// minBoxWidth is the width of the narrowest box that is drawn.
	minBoxWidth = 1.0
	// In a graph of more than fewRows, a chain of calls that passes on nearly
	// all of its cost is folded. No graph has more than maxRows, a page's worth.
	fewRows, maxRows = 24, 48
	passThroughShare = 0.995
	// A folded chain keeps so many calls at its start and at its end.
	chainStart, chainEnd = 2, 3
)

// WriteFlame draws the first view of a flame graph, with callers above their
// callees, as [Write] draws a chart.
func WriteFlame(w io.Writer, graph *report.Flame, title string) error {
	c := &flameCanvas{graph: graph}
	if len(graph.Views) > 0 {
		c.root = flame.Tree(graph.Views[0])
	}
	if c.root == nil {
		c.text(width/2, 20, "middle", "pn-soft", "no samples to draw", width)
		return c.write(w, 40, title)
	}
	if graph.Differential {
		c.legend()
	}
	c.fold = c.height(c.root) > fewRows
	c.node(c.root, 0, 0)
	height := c.top + float64(min(c.rows, maxRows))*rowHeight
	note := ""
	if c.thin > 0 {
		note = "Too narrow to draw: " + report.Plural(c.thin, "call") + ". "
	}
	if c.rows > maxRows {
		note += "Cut off below: " + report.Plural(c.rows-maxRows, "row") + "."
	}
	if note != "" {
		c.text(0, height+12, "start", "pn-soft", note, width)
		height += 22
	}
	return c.write(w, height, title)
}

type flameCanvas struct {
	canvas
	graph *report.Flame
	root  *flame.Node
	fold  bool
	// rows counts the rows in use, and thin the branches that are left out.
	rows, thin int
}

func (c *flameCanvas) pixels(n *flame.Node) float64 { return n.Width / c.root.Width * width }

func (c *flameCanvas) height(n *flame.Node) (rows int) {
	for _, callee := range n.Callees {
		if c.pixels(callee) >= minBoxWidth {
			rows = max(rows, c.height(callee))
		}
	}
	return rows + 1
}

func (c *flameCanvas) legend() {
	x := 0.0
	for _, key := range [][2]string{{flame.More, "▲ more in head"}, {flame.Less, "▼ less in head"}, {flame.Grey, "within noise"}} {
		c.printf(`<rect x="%v" y="3" width="12" height="12" rx="2" fill="%v"/>`, x, tint(key[0], 0.6))
		c.text(x+17, 9, "start", "pn-ink", key[1], width)
		x += textWidth(key[1]) + 36
	}
	c.top = 26
}

// node draws a box, the chain of pass-through calls under it, and their callees.
func (c *flameCanvas) node(n *flame.Node, x float64, row int) {
	chain := []*flame.Node{n}
	for last := n; len(last.Callees) > 0 && last.Callees[0].Width >= passThroughShare*n.Width; last = last.Callees[0] {
		chain = append(chain, last.Callees[0])
	}
	if hidden := len(chain) - chainStart - chainEnd; c.fold && hidden > 1 {
		folded := *chain[chainStart]
		folded.Name, folded.Tone = "["+report.Plural(lists.Sum(chain[chainStart:][:hidden], frames), "frame")+"]", ""
		chain = append(append(chain[:chainStart:chainStart], &folded), chain[len(chain)-chainEnd:]...)
		for _, link := range chain[:len(chain)-1] {
			c.box(link, x, row)
			row++
		}
		n = chain[len(chain)-1]
	}
	c.box(n, x, row)
	for _, callee := range n.Callees {
		if c.pixels(callee) < minBoxWidth {
			c.thin++
		} else {
			c.node(callee, x, row+1)
		}
		x += c.pixels(callee)
	}
}

// frames counts the calls that a box stands for, which are several if the analysis cut a chain there.
func frames(n *flame.Node) (count int) {
	if _, err := fmt.Sscanf(strings.ReplaceAll(n.Name, ",", ""), "[%d frames]", &count); err != nil {
		return 1
	}
	return count
}

func (c *flameCanvas) box(n *flame.Node, x float64, row int) {
	if c.rows = max(c.rows, row+1); row >= maxRows {
		return
	}
	size, y := c.pixels(n), c.top+float64(row*rowHeight)
	c.printf(`<g><rect x="%v" y="%v" width="%v" height="%v" rx="2" fill="%v"/>`,
		x, y, max(size-1, 0.7), rowHeight-1, tint(flame.Fill(n, c.graph.Differential)))
	if size >= 4 {
		c.tooltip(n.Name + ": " + c.describe(n))
	}
	if room := size - 7; room >= 36 {
		label := flame.Marks[n.Tone] + n.Name
		if textWidth(label) > room {
			label = flame.Marks[n.Tone] + flame.Short(n.Name)
		}
		c.printf(`<text x="%v" y="%v" font-size="11.5" fill="#1b2129">%v</text>`, x+4, y+13, html.EscapeString(elide(label, room*fontSize/11.5)))
	}
	c.printf("</g>\n")
}

func (c *flameCanvas) describe(n *flame.Node) string {
	unit := content.Line(c.graph.Unit)
	if c.graph.Differential {
		return report.Quantity(float64(n.Base), unit) + " to " + report.Quantity(float64(n.Total), unit)
	}
	share := func(v report.Number) string { return report.Percent(float64(v / c.root.Total)) }
	return fmt.Sprintf("%s (%s to %s), %s", share(n.Total), share(n.Low), share(n.High), report.Quantity(float64(n.Total), unit))
}

// tint mixes a colour with white, so that dark text on it reads on any background.
func tint(colour string, strength float64) string {
	mixed := "#"
	for i := 1; i < len(colour); i += 2 {
		channel, _ := strconv.ParseUint(colour[i:i+2], 16, 8) // the colours are constants
		mixed += fmt.Sprintf("%02x", int(255-strength*float64(255-channel)))
	}
	return mixed
}
