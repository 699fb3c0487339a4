package echart

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"github.com/perfnb/perfnb/analysis/report"
)

func block(t *testing.T, chart interface {
	Validate()
	JSON() map[string]any
},
) report.Block {
	t.Helper()
	chart.Validate()
	b, err := Block(chart.JSON())
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestBarsAreAlsoDrawnPlainlyAndLoseTheirScripts(t *testing.T) {
	bar := charts.NewBar()
	bar.SetGlobalOptions(charts.WithTitleOpts(opts.Title{Title: "Calls"}), charts.WithTooltipOpts(opts.Tooltip{Formatter: opts.FuncOpts("() => alert(1)")}))
	bar.SetXAxis([]string{"parse", "encode"}).AddSeries("calls", []opts.BarData{{Value: 120}, {Value: 45}})
	b := block(t, bar)
	if got := fmt.Sprint(b.Title, b.Chart.X.Categories, b.Chart.Layers[0].Y); got != "Calls[parse encode] [120 45]" {
		t.Errorf("the plain form is %s", got)
	}
	if b.ECharts == nil || strings.Contains(string(b.ECharts), "alert") || !strings.Contains(b.Caption, "left out") {
		t.Errorf("%s: %s", b.Caption, b.ECharts)
	}
}

func TestOtherChartsAreAlsoTablesOfTheirData(t *testing.T) {
	pie, cloud := charts.NewPie(), charts.NewWordCloud()
	pie.AddSeries("time", []opts.PieData{{Name: "copy", Value: 3}})
	cloud.AddSeries("time", []opts.WordCloudData{{Name: "copy", Value: 3}})
	for drawn, b := range map[bool]report.Block{true: block(t, pie), false: block(t, cloud)} {
		if row := b.Table.Rows[0]; row[1].Text != "copy" || row[2].Text != "3" || (b.ECharts != nil) != drawn {
			t.Errorf("got %v and %s", row, b.ECharts)
		}
	}
}

func TestAValueThatIsNoNumberIsRefusedWithTheRemedy(t *testing.T) {
	if _, err := Block(map[string]any{"series": math.NaN()}); err == nil || !strings.Contains(err.Error(), "give nil") {
		t.Errorf("got %v", err)
	}
}
