package svg_test

import (
	"fmt"
	"log"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/svg"
)

func ExampleWrite() {
	chart := &report.Chart{
		X: report.Axis{Label: "size"}, Y: report.Axis{Label: "time (ms)"},
		Layers: []report.Layer{{Mark: report.Line, X: []report.Number{1, 2, 4}, Y: []report.Number{3, 5, 11}}},
	}
	var image strings.Builder
	if err := svg.Write(&image, chart, "Time by size"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile(`aria-label="[^"]*"`).FindString(image.String()))
	// Output:
	// aria-label="Time by size"
}
