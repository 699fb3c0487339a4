package steady

import (
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	// maxPoints is about how many points one curve may have.
	maxPoints = 6000
	// maxCurves is how many processes one chart overlays.
	maxCurves = 10
	// maxMarks is how many iterations of one curve are marked for each kind of event.
	maxMarks = 200
	// maxNoted is how many events of one iteration its mark names.
	maxNoted = 3
)

// frame returns an empty chart for series, and the factor that converts their times to its unit.
// Both axes are logarithmic, since warm-up is short and steep.
func frame(series ...Series) (*report.Chart, float64) {
	typical := infer.Median(series[0].times)
	scaled, unit := report.Rescale(typical, series[0].Unit)
	positive := !slices.ContainsFunc(series, func(s Series) bool { return slices.Min(s.times) <= 0 })
	chart := &report.Chart{
		X: report.Axis{Label: "iteration", Log: series[0].Iterations > fewIterations}, Y: report.Axis{Label: "time", Log: positive}, Zoom: true,
	}
	if unit != "" {
		chart.Y.Label += " (" + unit + ")"
	}
	if typical == 0 {
		return chart, 1
	}
	return chart, scaled / typical
}

func plot(layer *report.Layer, iteration int, y float64) {
	layer.X, layer.Y = append(layer.X, report.Number(iteration)), append(layer.Y, report.Number(y))
}

// curve draws every iteration of a series. A very long one keeps its
// start whole, and then the fastest and the slowest of each stretch.
func (s *Series) curve(name string, scale float64) report.Layer {
	layer := report.Layer{Name: name, Mark: report.Line}
	for i := 0; i < len(s.times); {
		width := 1
		if len(s.times) > maxPoints && i >= maxPoints/2 {
			width = 4 * len(s.times) / maxPoints
		}
		part := s.times[i:min(i+width, len(s.times))]
		low, high := slices.Index(part, slices.Min(part)), slices.Index(part, slices.Max(part))
		for _, at := range slices.Compact([]int{min(low, high), max(low, high)}) {
			plot(&layer, i+at+1, scale*part[at])
		}
		i += width
	}
	return layer
}

// outline draws a series smoothly enough to overlay with others. Each point is the median
// of a stretch, and the stretches widen along the logarithmic axis.
func (s *Series) outline(name string, scale float64) report.Layer {
	layer := report.Layer{Name: name, Mark: report.Line}
	for i := 0; i < len(s.times); {
		end := min(i+1+2*(i/fewIterations), len(s.times))
		plot(&layer, (i+end+1)/2, scale*infer.Median(s.times[i:end]))
		i = end
	}
	return layer
}

// marks returns a layer for each kind of event, with the events of one iteration
// in one note. A mark sits among its neighbours, not on the spike that the
// event itself may have caused.
func marks(scale float64, kinds []string, series ...Series) []report.Layer {
	var layers []report.Layer
	for _, kind := range kinds {
		layer := report.Layer{Name: kind, Mark: report.Dots}
		for _, s := range series {
			last, count, together := 0, 0, 0
			for _, e := range lists.Filter(s.Events, func(e Event) bool { return e.Kind == kind }) {
				if e.Iteration == last {
					if together++; together <= maxNoted {
						layer.Notes[len(layer.Notes)-1] += "; " + e.String()
					}
				} else if count++; count <= maxMarks {
					last, together = e.Iteration, 1
					plot(&layer, e.Iteration, scale*infer.Median(s.times[max(0, e.Iteration-2):min(e.Iteration+1, len(s.times))]))
					layer.Notes = append(layer.Notes, e.String())
				}
			}
		}
		if layer.X != nil {
			layers = append(layers, layer)
		}
	}
	return layers
}

// Curves overlays the processes of Benchmarks[benchmark].
func (a *Analysis) Curves(benchmark int) report.Block {
	b := a.Benchmarks[benchmark]
	series := b.series[:min(len(b.series), maxCurves)]
	chart, scale := frame(series...)
	for _, s := range series {
		draw := s.outline
		if len(series) == 1 {
			draw = s.curve
		}
		chart.Layers = append(chart.Layers, draw(fmt.Sprint("process ", s.Process), scale))
	}
	caption := "One line for each process."
	if len(series) < len(b.series) {
		caption = fmt.Sprintf("The first %d of %d processes.", len(series), len(b.series))
	}
	if len(series) > 1 && series[0].Iterations > fewIterations {
		caption += fmt.Sprintf(" After iteration %d, a line follows the median of a few iterations, so it hides spikes.", fewIterations)
	}
	if installed := marks(scale, []string{Installed}, series...); installed != nil {
		installed[0].Name, installed[0].Tone = "code installed", report.Good
		chart.Layers = append(chart.Layers, installed...)
	}
	if b.SteadyFrom > 1 {
		chart.Guides = []report.Guide{{From: float64(b.SteadyFrom), To: float64(b.SteadyFrom), Label: "steady (median)"}}
	}
	return a.block(report.Block{Title: "Curves of " + b.Name, Caption: caption, Chart: chart})
}

// Windows draws each process of Benchmarks[benchmark] as the medians of windows
// of so many iterations, which hides spikes and shows shifts of level.
func (a *Analysis) Windows(benchmark, width int) report.Block {
	b, width := a.Benchmarks[benchmark], max(width, 1)
	chart, scale := frame(b.series...)
	chart.X.Log = false
	for _, s := range b.series[:min(len(b.series), 2*maxCurves)] {
		layer := report.Layer{Name: fmt.Sprint("process ", s.Process), Mark: report.Line}
		for start := 0; start < len(s.times); start += width {
			end := min(start+width, len(s.times))
			plot(&layer, end, scale*infer.Median(s.times[start:end]))
		}
		chart.Layers = append(chart.Layers, layer)
	}
	return a.block(report.Block{
		Title: "Windowed medians of " + b.Name, Chart: chart,
		Caption: fmt.Sprintf("Each point is the median of the %d iterations that end there.", width),
	})
}
