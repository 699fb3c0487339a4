package snippet

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
)

// maxRows bounds a scan, which grows as the product of its parameters.
const maxRows = 10000

// ControlRow is the name of the row that [AddControl] adds.
const ControlRow = "control"

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Rows returns one row for each combination of the parameters' values, or a
// single row if there are no parameters. Values keep their order, and the
// parameter that is last in the alphabet varies fastest.
func Rows(name string, params map[string][]string) ([]measure.ID, error) {
	rows := []measure.ID{{Name: name}}
	for _, param := range slices.Sorted(maps.Keys(params)) {
		values := params[param]
		switch {
		case !identifier.MatchString(param):
			return nil, fmt.Errorf("parameter %q needs a name made of letters, digits and _", param)
		case len(values) == 0:
			return nil, fmt.Errorf("parameter %s has no values", param)
		case len(rows)*len(values) > maxRows:
			return nil, fmt.Errorf("the parameters have more than %d combinations; scan fewer values", maxRows)
		case len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values):
			return nil, fmt.Errorf("parameter %s repeats a value; give each once", param)
		}
		var grown []measure.ID
		for _, row := range rows {
			for _, value := range values {
				id := measure.ID{Name: name, Params: map[string]string{param: value}}
				maps.Copy(id.Params, row.Params)
				grown = append(grown, id)
			}
		}
		rows = grown
	}
	return rows, nil
}

// ArmName names an arm that the user did not: base, and then head, or head1,
// head2 and so on if there are more than two arms.
func ArmName(index, arms int) string {
	if index == 0 || arms == 2 {
		return []string{"base", "head"}[index]
	}
	return fmt.Sprint("head", index)
}

// AddControl adds an A/A row to a finished suite: one of its rows, measured with
// the base in the place of every arm. Any difference that it shows is noise.
func AddControl(suite *runners.Suite, repeated int) error {
	if slices.ContainsFunc(suite.Rows, func(id measure.ID) bool { return id.Name == ControlRow }) {
		return fmt.Errorf("a row is already named %q; rename it, or do without the added control", ControlRow)
	}
	control, measureRow := len(suite.Rows), suite.Measure
	source := func(row int) int {
		if row == control {
			return repeated
		}
		return row
	}
	suite.Rows = append(slices.Clip(suite.Rows), measure.ID{Name: ControlRow})
	suite.Subject = append(suite.Subject, measure.Fact{
		Name:  "Control",
		Value: fmt.Sprintf("%s, with %s on every arm", suite.Rows[repeated], suite.Arms[0].Name),
	})
	suite.Measure = func(ctx context.Context, row, arm int) ([]runners.Reading, error) {
		if row == control {
			arm = 0
		}
		return measureRow(ctx, source(row), arm)
	}
	if calibrate := suite.Calibrate; calibrate != nil {
		suite.Calibrate = func(ctx context.Context, row int, stored map[string]string) (map[string]string, error) {
			return calibrate(ctx, source(row), stored)
		}
	}
	if expected := suite.Expected; expected != nil {
		suite.Expected = func(row int) time.Duration { return expected(source(row)) }
	}
	return nil
}
