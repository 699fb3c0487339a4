package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/jvm"
)

// brief are forks that are long enough to count bytes, and no longer.
var brief = strings.Fields("-wi 3 -w 100ms -i 1 -r 300ms")

func needJava(t *testing.T) *jvm.JDK {
	t.Helper()
	testenv.Need(t, "javac")
	testenv.Need(t, "mvn")
	jdk, err := jvm.Find(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return jdk
}

func workspace(t *testing.T) runners.Workspace {
	return runners.Workspace{Dir: t.TempDir(), Say: func(string) {}}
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

// decide measures an experiment, and returns its assessment and each hypothesis's result.
func decided(t *testing.T, experiment runners.Experiment) (*assess.Assessment, []report.Result) {
	t.Helper()
	set, err := runners.Run(t.Context(), experiment, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	a, err := assess.New(set, experiment.Questions())
	if err != nil {
		t.Fatal(err)
	}
	var outcomes []report.Result
	for _, h := range a.Scorecard.Hypotheses {
		outcomes = append(outcomes, h.Result)
	}
	return a, outcomes
}

func TestUnknownRowsAreRefused(t *testing.T) {
	for _, row := range slices.Concat(Rows("site", "0", "6", "two", ""), Rows("cs", "1"), []string{".*"}) {
		for _, harness := range []runners.Harness{Mechanism{Rows: []string{row}}, Groovy{Rows: []string{row}}} {
			if _, err := harness.Build(t.Context(), runners.Workspace{}); err == nil || !strings.Contains(err.Error(), "has no row") {
				t.Errorf("%q: %v", row, err)
			}
		}
	}
}

func TestJoinedSuitesKeepTheirOwnRows(t *testing.T) {
	suite, other := fakeSuite("17", 2), fakeSuite("25", 3)
	suite.Checks = map[string]func(context.Context) error{Correctness: func(context.Context) error { return nil }}
	other.Checks = map[string]func(context.Context) error{Correctness: func(context.Context) error { return errors.New("wrong") }}
	if join(suite, other, "other").Checks[Correctness](t.Context()) == nil {
		t.Error("the other suite's check was not run")
	}
	var got []string
	for row := range suite.Rows {
		readings, _ := suite.Measure(t.Context(), row, 1)
		got = append(got, suite.Rows[row].Name+"="+readings[0].Metric.Name)
		if found, _ := suite.Probes.Code(t.Context(), row, 1, ""); found.Code.Text != suite.Probes.Rows[row].Name {
			t.Errorf("the code of %s is shown for %s", found.Code.Text, suite.Probes.Rows[row])
		}
	}
	if want := "17/0=17/0 17/1=17/1 25/0=25/0 25/1=25/1 25/2=25/2"; strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
	if len(suite.Artifacts) != 2 || len(suite.Environment) != 3 || suite.Environment[2].Name != "JDK, other" {
		t.Errorf("got %v and %v", suite.Artifacts, suite.Environment)
	}
}

// fakeSuite's readings and code name the row that was asked for.
func fakeSuite(jdk string, rows int) *runners.Suite {
	suite := &runners.Suite{
		Artifacts:   map[string]string{"JDK": jdk},
		Environment: []measure.Fact{{Name: "JMH", Value: "1.37"}, {Name: "JDK", Value: jdk}},
		Measure: func(_ context.Context, row, _ int) ([]runners.Reading, error) {
			return []runners.Reading{{Metric: measure.Metric{Name: fmt.Sprint(jdk, "/", row)}}}, nil
		},
	}
	suite.Probes.Code = func(_ context.Context, row, _ int, _ string) (runners.Evidence, error) {
		return runners.Evidence{Code: report.Pane{Text: fmt.Sprint(jdk, "/", row)}}, nil
	}
	for row := range rows {
		suite.Rows = append(suite.Rows, measure.ID{Name: fmt.Sprint(jdk, "/", row)})
	}
	return suite
}
