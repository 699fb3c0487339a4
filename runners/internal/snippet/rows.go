package snippet

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
)

// maxRows bounds a scan, which grows as the product of its parameters.
const maxRows = 10000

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

// SameResult names the check that, on every row, all arms give the same result.
const SameResult = "same-result"

// CompareResults does that check for variants. The base runs twice, to tell a result
// that varies from one that differs. show prepares two unlike results for a message.
func CompareResults(rows []measure.ID, variants []Section, result func(row, variant int) (string, error), show func(a, b string) (string, string)) error {
	for row, id := range rows {
		base, err := result(row, 0)
		if err != nil {
			return err
		}
		for i, v := range variants {
			other, err := result(row, i)
			if err != nil {
				return err
			}
			if other == base {
				continue
			}
			want, got := show(base, other)
			if i == 0 {
				return fmt.Errorf("%s: %s returns %s in one process and %s in the next; make the setup repeatable, for instance with a fixed seed", id, v.Name, want, got)
			}
			return fmt.Errorf("%s: %s returns %s, but %s returns %s", id, variants[0].Name, want, v.Name, got)
		}
	}
	return nil
}
