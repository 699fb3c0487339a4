package snippet

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/measure"
)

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
