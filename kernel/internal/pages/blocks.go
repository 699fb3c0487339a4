package pages

import (
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
)

// Block holds the ratios in a scorecard's sentences, and the chart of speedups, to an
// experiment's results and scorecard as they were worked out again.
func Block(block report.Block, results *report.Results, card *report.Scorecard) []Fault {
	var found faults
	ratios := slices.Concat(results.Rows, results.Geomeans)
	if block.Scorecard != nil {
		fresh := say(sentences(card)...)
		for _, text := range sentences(block.Scorecard) {
			if !givesRatios(words(text), ratios, fresh) {
				found.add(text, "says %.200q, which the data does not give", text)
			}
		}
	}
	if chart := block.Chart; chart != nil && strings.HasPrefix(chart.X.Label, "speedup over ") && len(chart.Y.Categories) > 0 {
		for _, layer := range chart.Layers {
			for i := range layer.X {
				if !slices.ContainsFunc(ratios, func(x report.Ratio) bool { return isPoint(chart, layer, i, x) }) {
					found.add("", "charts a speedup of %.3g, which the data does not give there", layer.X[i])
				}
			}
		}
	}
	return found
}

func sentences(card *report.Scorecard) []string {
	texts := []string{card.Finding}
	for _, h := range card.Hypotheses {
		texts = append(texts, h.Statement, h.Evidence)
	}
	return texts
}

// givesRatios reports whether each ratio among some words is in the fresh wording, or else is
// a speedup or one of its bounds. Wording changes between versions, and figures do not.
func givesRatios(all []string, ratios []report.Ratio, fresh phrase) bool {
	for i, w := range all {
		if !strings.HasSuffix(w, "×") {
			continue
		}
		next := strings.Join(all[i+1:min(i+2, len(all))], "")
		gain, loss := next == "faster" || next == "better", next == "slower" || next == "worse"
		isFigure := func(n report.Number) bool {
			return (!loss && rounds(w, float64(n))) || (!gain && rounds(w, 1/float64(n)))
		}
		if !fresh.has(say(w, next)) && (gain || loss || !fresh.has(say(w))) &&
			!slices.ContainsFunc(ratios, func(x report.Ratio) bool { return isFigure(x.Speedup) || isFigure(x.Low) || isFigure(x.High) }) {
			return false
		}
	}
	return true
}

func isPoint(chart *report.Chart, layer report.Layer, i int, x report.Ratio) bool {
	is := func(values []report.Number, want report.Number) bool {
		return i < len(values) && (near(float64(values[i]), want) || (!values[i].Known() && !want.Known()))
	}
	if !is(layer.X, x.Speedup) || !is(layer.Low, x.Low) || !is(layer.High, x.High) || i >= len(layer.Y) {
		return false
	}
	row := int(layer.Y[i])
	if row < 0 || row >= len(chart.Y.Categories) || layer.Tone != x.Tone() {
		return false
	}
	label := say(chart.Y.Categories[row])
	return label.has(say(x.Label())) || label.has(say(x.Head.Arm))
}
