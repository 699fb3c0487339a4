package xlsx

import (
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

func TestAFindingThatTheMeanCostsDecideIsStillAFormula(t *testing.T) {
	base := slices.Repeat([]float64{1}, 600)
	for _, design := range []*measure.Design{{}, nil} {
		head := slices.Clone(base)
		head[0], head[1], head[2] = 10, 10, 10 // 1.2% in the geometric mean, and 4.5% in the mean cost
		w := build(t, excelize.TotalRows, results(ratio(t, "x", base, head, design)))
		finding, formula := w.result(1, colFinding)
		if _, means := w.result(1, colMeansSpeedup); finding != string(report.Unclear) || formula == "" || !strings.Contains(means, rawSheet) {
			t.Errorf("the finding is %s by %q, and the means are %q", finding, formula, means)
		}
	}
}

func TestTheErrorOfMeanCostsCountsDriftBetweenRuns(t *testing.T) {
	set := &measure.Set{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Rows: []measure.Row{{ID: measure.ID{Name: "x"}}}}
	for _, arm := range set.Arms {
		series := measure.Series{Arm: arm.Name, Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}}
		for _, v := range []float64{10, 10.1, 12, 12.1, 15, 15.1, 19, 19.1} {
			series.Processes = append(series.Processes, measure.Process{Values: []float64{v}})
		}
		set.Rows[0].Series = append(set.Rows[0].Series, series)
	}
	pairs, _ := compare.Arms(set, compare.Primary)
	row := pairs[0].Estimate.Row(set.Rows[0].ID, 0.05, 0.05, 1)
	if _, formula := build(t, excelize.TotalRows, results(row)).result(1, colMeansSE); !strings.Contains(formula, column(colBetweenRuns)+"2^2") {
		t.Errorf("with a drift of %v, the error is %s", row.BetweenRuns, formula)
	}
}
