package hotspots

import (
	"cmp"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// flame returns the graph of all the samples, one of each busy thread, and one of the others.
func (a *Analysis) flame() *report.Flame {
	s := a.selection
	all := a.draw("all threads", s, maxBoxes)
	if all.Methods = a.methodTable(a.Methods, maxMethods); len(a.Threads) == 1 {
		all.Name = a.Threads[0].Name
	}
	flame := &report.Flame{Unit: s.unit(), Views: []report.FlameView{all.FlameView}}
	var threads []drawing
	drawn := map[string]bool{}
	for i, thread := range a.Threads[:min(len(a.Threads), maxThreads+1)] {
		if len(a.Threads) == 1 || thread.Share.Value == 0 {
			break
		}
		name, own, subject := cmp.Or(thread.Name, unknownName), s.filter(func(p pick) bool { return p.Thread == thread.Name }), "this thread"
		if rest := len(a.Threads) - i; i == maxThreads && rest > 1 {
			name, own, subject = report.Plural(rest, "other thread"), s.filter(func(p pick) bool { return !drawn[p.Thread] }), "these threads"
		}
		drawn[thread.Name] = true
		d, methods := a.draw(name, own, maxThreadBoxes), a.methods(own, max(maxThreadMethods, a.options.Top))
		d.Methods = a.methodTable(methods, maxThreadMethods)
		d.Pruned = show.Join(" ", "Shares are of "+subject+".", d.Pruned, truncationNote(len(d.Methods.Rows), len(methods), "method"))
		threads, flame.Views = append(threads, d), append(flame.Views, d.FlameView)
	}
	// The work of a large pool shows only when its threads are taken together.
	if threads == nil || a.Threads[0].Share.Value < 0.2 {
		threads = []drawing{all}
	}
	flame.Calls = a.callTable(threads)
	return flame
}

// drawing is a view with the sums behind its boxes.
type drawing struct {
	report.FlameView
	costs
}

func (a *Analysis) draw(name string, s *selection, boxes int) drawing {
	widths := lists.Map(a.tree.totals(s), func(total sum) float64 { return total.weight })
	o := a.tree.outline(widths, boxes)
	d, e := drawing{report.FlameView{Name: name, Pruned: o.pruned()}, o.boxCosts(s)}, estimator{}
	for i, box := range o.boxes {
		total := e.share(d.total[i], d.whole, alpha).times(d.whole.weight)
		d.Boxes = append(d.Boxes, report.Box{
			Name: o.name(box), Depth: box.depth, Total: rounded(d.total[i].weight), Self: rounded(d.self[i].weight),
			Low: rounded(total.Low), High: rounded(total.High),
		})
	}
	return d
}

// flame returns the differential graph. A box is marked only if the table finds
// the same change in its method, since some of a thousand boxes differ by chance.
func (d *Difference) flame() *report.Flame {
	widths := make([]float64, len(d.tree.calls))
	for _, s := range d.sides {
		totals := d.tree.totals(s)
		divisor := totals[0].weight
		if d.PerOperation {
			divisor = s.operations()
		}
		for node, total := range totals {
			widths[node] += total.weight / divisor
		}
	}
	o := d.tree.outline(widths, maxBoxes)
	unit, scale := "%", 100.0
	if d.PerOperation {
		unit, scale = d.Unit, 1
	}
	changes := map[string]Change{}
	for _, change := range d.Changes {
		changes[change.Name] = change
	}
	view := report.FlameView{Name: "all threads", Pruned: o.pruned(), Methods: d.table()}
	c := d.contrast(o.boxCosts)
	for i, box := range o.boxes {
		change, head := c.change(total, i, alpha), c.sides[1].measured
		shown := report.Box{
			Name: o.name(box), Depth: box.depth, Base: rounded(scale * c.value(c.sides[0].measured, total, i)),
			Total: rounded(scale * c.value(head, total, i)), Self: rounded(scale * c.value(head, self, i)),
			Low: rounded(scale * change.Low), High: rounded(scale * change.High),
		}
		if method, finding := changes[shown.Name], change.finding(); finding == method.Finding || finding == method.TotalFinding {
			shown.Tone = finding.tone()
		}
		view.Boxes = append(view.Boxes, shown)
	}
	return &report.Flame{Unit: unit, Differential: true, Views: []report.FlameView{view}}
}
