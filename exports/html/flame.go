package html

import (
	"html/template"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/exports/internal/flame"
)

// flameView is a flame graph and its tables, in their static form and as the
// data from which profile.js builds the linked one.
type flameView struct {
	*figureView
	Key, Pruned    string
	Methods, Calls *tableView
}

// flameData is compact, since a graph has thousands of boxes.
type flameData struct {
	Name         string `json:"name"`
	Unit         string `json:"unit"`
	Key          string `json:"key"`
	Differential bool   `json:"differential"`
	// Names holds each name with its short form.
	Names [][2]string `json:"names"`
	Views []viewData  `json:"views"`

	nameIndex map[string]int
}

type viewData struct {
	Name   string `json:"name"`
	Pruned string `json:"pruned"`
	// Boxes holds [name, depth, width, total, self, base, low, high, tone, colour, strength].
	Boxes [][]any `json:"boxes"`
	// Methods is the markup of the table's head and body.
	Methods template.HTML `json:"methods"`
}

func newFlameView(block report.Block, fragment bool) (view *flameView, err error) {
	graph := block.Flame
	view = &flameView{Key: content.FlameKey(graph), Calls: newTableView(graph.Calls, fragment)}
	if len(graph.Views) > 0 {
		view.Pruned, view.Methods = graph.Views[0].Pruned, newTableView(graph.Views[0].Methods, fragment)
	}
	data := &flameData{
		Name: content.Line(content.Name(block)), Unit: content.Line(graph.Unit), Key: view.Key, Differential: graph.Differential,
		nameIndex: map[string]int{},
	}
	for _, v := range graph.Views {
		data.add(v)
	}
	view.figureView, err = newFigureView(block, fragment, data)
	return view, err
}

func (d *flameData) add(view report.FlameView) {
	root := flame.Tree(view)
	if root == nil {
		return
	}
	v := viewData{Name: content.Line(view.Name), Pruned: content.Line(view.Pruned)}
	if table := newTableView(view.Methods, false); table != nil {
		v.Methods = "<thead>" + table.Head + "</thead><tbody>" + table.Lead + table.Rest + "</tbody>"
	}
	var walk func(*flame.Node)
	walk = func(n *flame.Node) {
		if _, ok := d.nameIndex[n.Name]; !ok {
			d.nameIndex[n.Name], d.Names = len(d.Names), append(d.Names, [2]string{n.Name, flame.Short(n.Name)})
		}
		colour, strength := flame.Fill(n, d.Differential)
		v.Boxes = append(v.Boxes, []any{d.nameIndex[n.Name], n.Depth, n.Width, n.Total, n.Self, n.Base, n.Low, n.High, n.Tone, colour, strength})
		for _, callee := range n.Callees {
			walk(callee)
		}
	}
	walk(root)
	d.Views = append(d.Views, v)
}
