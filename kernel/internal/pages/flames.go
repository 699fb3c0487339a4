package pages

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// foldedFrames matches the name of a box that stands for a chain of calls.
var foldedFrames = regexp.MustCompile(`^\[[\d,]+ frames\]$`)

// flameDeparture names the first box whose tooltip, label or width is no box's of the graph.
func flameDeparture(svg *html.Node, graph *report.Flame) string {
	if len(graph.Views) == 0 || len(graph.Views[0].Boxes) == 0 {
		return ""
	}
	boxes, named := graph.Views[0].Boxes, map[phrase][]report.Box{}
	for _, box := range boxes {
		named[say(box.Name)] = append(named[say(box.Name)], box)
	}
	root, width := boxes[0], number(attribute(svg, "width"))
	for g := range svg.ChildNodes() {
		rect := g.FirstChild
		if g.Data != "g" || rect == nil || rect.NextSibling == nil {
			continue
		}
		tooltip, size := textOf(rect.NextSibling), number(attribute(rect, "width"))+1
		at := max(strings.LastIndex(tooltip, ": "), 0)
		name, figures := tooltip[:at], say(tooltip[at:])
		candidates := named[say(name)]
		if foldedFrames.MatchString(name) {
			candidates = boxes
		}
		if !slices.ContainsFunc(candidates, func(b report.Box) bool {
			return size <= float64((b.Total+b.Base)/(root.Total+root.Base))*width+slack && showsBox(figures, b, root, graph)
		}) {
			return fmt.Sprintf("the box %.160q", tooltip)
		}
		if text := rect.NextSibling.NextSibling; text != nil && !foldedFrames.MatchString(name) && !shortens(textOf(text), name) {
			return fmt.Sprintf("the label %.160q", textOf(text))
		}
	}
	return ""
}

// shortens reports whether a label is made of parts of a name.
func shortens(label, name string) bool {
	return !slices.ContainsFunc(words(label), func(w string) bool { return !strings.Contains(name, w) })
}

func showsBox(p phrase, b, root report.Box, graph *report.Flame) (ok bool) {
	if graph.Differential {
		if p, ok = quantity(p, float64(b.Base), graph.Unit); !ok {
			return false
		}
		p, _ = p.after(" to ")
	} else {
		for _, share := range []report.Number{b.Total, b.Low, b.High} {
			if p, _ = p.after(" to "); share.Known() {
				if p, ok = quantity(p, float64(share/root.Total), ""); !ok {
					return false
				}
			}
		}
	}
	p, ok = quantity(p, float64(b.Total), graph.Unit)
	return ok && p == " "
}

// flameDataDeparture does the same for the interactive form, in which a box is
// [name, depth, width, total, self, base, low, high, tone].
func flameDataDeparture(data string, graph *report.Flame) string {
	var shown struct {
		Names [][2]string
		Views []struct {
			Methods string
			Boxes   [][]any
		}
	}
	views := lists.Filter(graph.Views, func(v report.FlameView) bool { return len(v.Boxes) > 0 && v.Boxes[0].Total+v.Boxes[0].Base > 0 })
	if json.Unmarshal([]byte(data), &shown) != nil || len(shown.Views) != len(views) {
		return "its views"
	}
	for i, view := range views {
		if !slices.EqualFunc(shown.Views[i].Boxes, view.Boxes, func(got []any, b report.Box) bool {
			if len(got) < 9 {
				return false
			}
			for j, want := range []report.Number{b.Total, b.Self, b.Base, b.Low, b.High} {
				if v, _ := got[3+j].(float64); want.Known() && !near(v, want) && (want >= 0 || j > 2) {
					return false
				}
			}
			index, _ := got[0].(float64)
			return index >= 0 && index < float64(len(shown.Names)) && say(shown.Names[int(index)][0]) == say(b.Name) && got[8] == string(b.Tone)
		}) {
			return "the boxes of " + view.Name
		}
		if found := Fragment("<table>"+shown.Views[i].Methods+"</table>", report.Block{Table: view.Methods}); len(found) > 0 {
			return "its table of methods, which " + found[0].Text
		}
	}
	return ""
}
