package svg_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/svg"
	"github.com/perfnb/perfnb/exports/testdata/sample"
)

type numbers = []report.Number

type element struct {
	name, text string
	attributes map[string]float64
}

// draw returns a chart's elements, having checked that it is well-formed XML.
func draw(t *testing.T, chart *report.Chart) []element {
	t.Helper()
	var b bytes.Buffer
	if err := svg.Write(&b, chart, `a "chart"`); err != nil {
		t.Fatal(err)
	}
	for _, mistake := range []string{"NaN", "Inf", "%!"} {
		if strings.Contains(b.String(), mistake) {
			t.Fatalf("%s in:\n%.2000s", mistake, b.String())
		}
	}
	if b.Len() > 200000 {
		t.Errorf("the image has %d bytes", b.Len())
	}
	var elements []element
	for decoder := xml.NewDecoder(&b); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return elements
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			e := element{name: token.Name.Local, attributes: map[string]float64{}}
			for _, attribute := range token.Attr {
				e.attributes[attribute.Name.Local], _ = strconv.ParseFloat(attribute.Value, 64)
			}
			elements = append(elements, e)
		case xml.CharData:
			elements[len(elements)-1].text += strings.TrimSpace(string(token))
		}
	}
}

func all(elements []element, name string) []element {
	return slices.DeleteFunc(slices.Clone(elements), func(e element) bool { return e.name != name })
}

func TestDotsStandAtTheirTicksAndCategoriesRunDownwards(t *testing.T) {
	elements := draw(t, &report.Chart{
		X: report.Axis{Log: true}, Y: report.Axis{Categories: []string{"top", "middle", "bottom", "left out"}},
		Layers: []report.Layer{{Mark: report.Dots, X: numbers{1, 10, 100, -1}, Y: numbers{0, 1, 2, 3}}},
	})
	at := map[string]map[string]float64{}
	for _, label := range all(elements, "text") {
		at[label.text] = label.attributes
	}
	dots := all(elements, "circle")
	if len(dots) != 3 || at["top"]["y"] >= at["bottom"]["y"] {
		t.Fatalf("dots %v, labels %v", dots, at)
	}
	for i, want := range [][2]string{{"1", "top"}, {"10", "middle"}, {"100", "bottom"}} {
		if dot := dots[i].attributes; dot["cx"] != at[want[0]]["x"] || math.Abs(dot["cy"]-at[want[1]]["y"]) > 5 {
			t.Errorf("the dot for %v is at %v", want, dot)
		}
	}
	if middle := (at["1"]["x"] + at["100"]["x"]) / 2; math.Abs(at["10"]["x"]-middle) > 0.2 {
		t.Error("10 is not half way between 1 and 100")
	}
}

func TestBarsGrowFromZeroSideBySide(t *testing.T) {
	bars := all(draw(t, &report.Chart{X: report.Axis{Categories: []string{"a"}}, Layers: []report.Layer{
		{Mark: report.Bars, X: numbers{0}, Y: numbers{100}}, {Mark: report.Bars, X: numbers{0}, Y: numbers{80}},
	}}), "rect")
	a, b := bars[0].attributes, bars[1].attributes
	if math.Abs(b["height"]/a["height"]-0.8) > 0.002 || a["x"]+a["width"] > b["x"] {
		t.Errorf("bars %v and %v", a, b)
	}
}

func TestNamesStayText(t *testing.T) {
	for _, name := range sample.Awkward {
		blocks := sample.Named(name).Blocks()
		n := 0
		for _, e := range draw(t, blocks[len(blocks)-1].Chart) {
			if e.text == name {
				n++
			}
		}
		// Two axes, a category, the legend, a guide and a note.
		if n != 6 {
			t.Errorf("%q appears %d times", name, n)
		}
	}
}

func TestEveryChartIsWellFormed(t *testing.T) {
	for _, block := range append(sample.Charts(), sample.OddCharts()...) {
		t.Run(block.Title, func(t *testing.T) { draw(t, block.Chart) })
	}
}
