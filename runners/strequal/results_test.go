package strequal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// timed returns a row whose head is 1% over and under its time in turn. With 8
// rounds its interval reaches 4.2509 × ln(1.01) × √(8/7) / √8, or 1.6%, each way.
func timed(name string, rounds int, base, head float64) measure.Row {
	rows, _ := selectRows(name)
	metric := measure.Metric{Name: "time", Unit: "ns/op", Primary: true, Resolution: 1e-9}
	r := measure.Row{ID: rows[0].id(), Series: []measure.Series{{Metric: metric, Arm: baseArm}, {Metric: metric, Arm: Head}}}
	for round := range rounds {
		for arm, v := range []float64{base, head * []float64{1.01, 1 / 1.01}[round%2]} {
			r.Series[arm].Processes = append(r.Series[arm].Processes, measure.Process{Round: round + 1, Values: []float64{v}})
		}
	}
	return r
}

func setOf(rows ...measure.Row) *measure.Set {
	return &measure.Set{Arms: []measure.Arm{{Name: baseArm}, {Name: Head}}, Design: &measure.Design{}, Rows: rows}
}

func example() *measure.Set {
	return setOf(
		timed("latin1/1/equal", 8, 4, 4), timed("latin1/4096/equal", 8, 200, 50), timed("latin1-utf16/500/equal", 4, 20, 2),
		timed("utf16/4096/equal", 8, 196.6, 200), timed("latin1/1/different", 12, 2, 2.52),
	)
}

func texts(table *report.Table) []string {
	var rows []string
	for _, row := range table.Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, cell.Text)
		}
		rows = append(rows, strings.Join(cells, " | "))
	}
	return rows
}

func TestTheTableSaysWhereThisHostDiffers(t *testing.T) {
	if diff := cmp.Diff([]string{
		"Latin-1, size 1 | 4.00 | 4.00 | 1.000× | 0.984 to 1.016 | 4.77 → 5.21 | 0.916× | higher",
		"Latin-1, size 4096 | 200 | 50.0 | 4.00× | 3.94 to 4.06 | 174 → 93.1 | 1.87× | higher",
		"Latin-1 with UTF-16, size 500 | 20.0 | 2.00 | 10.0× | – |  |  | ",
		"UTF-16, size 4096 | 197 | 200 | 0.983× | 0.967 to 0.999 | 149 → 152 | 0.983× | agrees",
		"Latin-1, size 1 against 2 | 2.00 | 2.52 | 0.794× | 0.785 to 0.802 | 3.41 → 3.76 | 0.907× | lower",
	}, texts(Speedups(example())[0].Table)); diff != "" {
		t.Error(diff)
	}
}

// At size 4096, base takes 0.95 × 2 + 0.05 × 200 = 11.9 ns and head takes
// 0.95 × 2.52 + 0.05 × 50 = 4.894 ns. The published times give 11.94 and 8.229.
// The interval has the 8 rounds that both rows share, and so reaches 1.6%.
func TestTheMixWeighsTimesAndNotSpeedups(t *testing.T) {
	set := example()
	for _, s := range set.Rows[4].Series { // a row that ran later than the others
		for i := range s.Processes {
			s.Processes[i].Round += 20
		}
	}
	if diff := cmp.Diff([]string{
		"Latin-1, size 1 | 2.10 | 2.59 | 0.810× | 0.797 to 0.823 | 3.48 → 3.83 | 0.908× | lower",
		"Latin-1, size 4096 | 11.9 | 4.89 | 2.432× | 2.393 to 2.471 | 11.9 → 8.23 | 1.45× | higher",
	}, texts(Mix(set, 0.95).Table)); diff != "" {
		t.Error(diff)
	}
	for _, block := range []report.Block{Mix(example(), 95), Mix(setOf(timed("utf16/1/equal", 8, 1, 1), timed("latin1/1/different", 8, 1, 1)), 0.95)} {
		if block.Table != nil || block.Warnings == nil {
			t.Errorf("got %+v", block)
		}
	}
}

func TestTheFindingsFollowTheData(t *testing.T) {
	if diff := cmp.Diff([]string{
		"Latin-1, size 4096: compact strings are faster, with a speedup of 4.00× (3.94 to 4.06). The published times give 1.87×.",
		"Latin-1 with UTF-16, size 500: there are too few rounds for an interval.",
		"UTF-16, size 4096: compact strings are slower, with a speedup of 0.983× (0.967 to 0.999). The published times give 0.983×.",
		"Compact strings are slower for Latin-1, size 1 against 2. The intervals of such rows allow a call to take up to 1.27× as long.",
		"In a mix of Latin-1, with 95% of different lengths and the rest of size 4096: compact strings are faster, " +
			"with a speedup of 2.432× (2.393 to 2.471). The published times give 1.45×.",
		"The published speedup lies within this host's interval on 1 of 4 rows. " +
			"This host's is higher for Latin-1, size 1; Latin-1, size 4096. This host's is lower for Latin-1, size 1 against 2. " +
			"The cause is unknown: the report measured a prototype of JDK 9, on its own host.",
	}, Findings(example()).Prose.Bullets); diff != "" {
		t.Error(diff)
	}
}

// The first row's own interval is 0.967 to 0.999, which one row in twelve does not establish.
func TestACostOnOneOfManyRowsMustSurviveTheirNumber(t *testing.T) {
	set := setOf(timed("latin1/1/different", 8, 1.966, 2))
	if got := Findings(set).Prose.Bullets[0]; !strings.HasPrefix(got, "Compact strings are slower for") {
		t.Errorf("alone: %s", got)
	}
	for size := 2; size <= 12; size++ {
		set.Rows = append(set.Rows, timed(fmt.Sprintf("latin1/%d/different", size), 8, 2, 2))
	}
	if got := Findings(set).Prose.Bullets[0]; !strings.Contains(got, "is shown to be slower with compact strings, allowing for 12 comparisons.") {
		t.Errorf("among others: %s", got)
	}
}

func TestTimeIsPlottedAgainstSizeForEqualLengths(t *testing.T) {
	blocks := Sizes(example())
	var lines []string
	for _, layer := range blocks[0].Chart.Layers {
		lines = append(lines, fmt.Sprintf("%s %v %.0f", layer.Name, layer.X, layer.Y))
	}
	if diff := cmp.Diff([]string{
		"base [1 4096] [4 200]", "base [500] [20]", "base [4096] [197]",
		"head, Latin-1 [1 4096] [4 50]", "head, mixed [500] [2]", "head, UTF-16 [4096] [200]",
	}, lines); diff != "" {
		t.Error(diff)
	}
	if only := Sizes(setOf(timed("latin1/1/different", 8, 2, 2))); len(only) != 1 || len(only[0].Chart.Layers) != 8 {
		t.Errorf("with no equal lengths, got %+v", only)
	}
}
