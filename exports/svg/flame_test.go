package svg_test

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/svg"
	"github.com/perfnb/perfnb/exports/testdata/sample"
)

type drawnBox struct {
	Title string `xml:"title"`
	Text  string `xml:"text"`
	Rect  struct {
		X     float64 `xml:"x,attr"`
		Y     float64 `xml:"y,attr"`
		Width float64 `xml:"width,attr"`
	} `xml:"rect"`
}

func drawFlame(t *testing.T, flame *report.Flame) []drawnBox {
	t.Helper()
	var text strings.Builder
	var image struct {
		Boxes []drawnBox `xml:"g"`
	}
	if err := svg.WriteFlame(&text, flame, "<title>"); err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal([]byte(text.String()), &image); err != nil || strings.Contains(text.String(), "NaN") {
		t.Fatalf("%v in %s", err, text.String())
	}
	return image.Boxes
}

func TestABoxStandsUnderItsCallerAndIsAsWideAsItsTotal(t *testing.T) {
	for _, name := range sample.Awkward {
		boxes := drawFlame(t, sample.Profile(name)[1].Flame)
		find := func(title string) drawnBox {
			t.Helper()
			i := slices.IndexFunc(boxes, func(b drawnBox) bool { return strings.HasPrefix(b.Title, title) })
			if i < 0 {
				t.Fatalf("%q is not among %+v", title, boxes)
			}
			return boxes[i]
		}
		all, caller, leaf := find("all: 100%"), find("print: 20%"), find(name+": 20% (17.6% to 22.6%), 200 ms")
		if math.Abs(leaf.Rect.Width/all.Rect.Width-0.2) > 0.002 || leaf.Rect.X != caller.Rect.X || leaf.Rect.Y <= caller.Rect.Y {
			t.Errorf("%+v is under %+v", leaf, caller)
		}
		if find("[27 frames]: 30%").Rect.Y >= find("compress: 30%").Rect.Y {
			t.Error("the folded chain is below its end")
		}
	}
}

func TestOddFlamesStayWithinTheImage(t *testing.T) {
	for _, block := range sample.OddFlames() {
		for _, box := range drawFlame(t, block.Flame) {
			if box.Rect.X < 0 || box.Rect.X+box.Rect.Width > 820 {
				t.Errorf("%+v of %+v", box, block.Flame)
			}
		}
	}
}
