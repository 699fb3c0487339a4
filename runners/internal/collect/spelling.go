package collect

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
)

var (
	groupedDigits = regexp.MustCompile(`^-?[1-9]\d{0,2}(?:(?:[,_'’ \x{a0}\x{202f}]\d{3})+(?:\.\d+)?|(?:\.\d{3}){2,})$`)
	// plainNumber leaves out what a float64 cannot hold, and hashes such as 12e3456.
	plainNumber = regexp.MustCompile(`^[-+]?\d{1,15}(?:[.,]\d{1,15})?(?:[eE][-+]?\d\d?)?$`)
	// pointOrGroup may be 10 or 10000.
	pointOrGroup = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
)

// Canonical returns one spelling for a parameter's equal values, such as 10000, 10,000
// and 10000.0, or true and a spreadsheet's TRUE.
func Canonical(value string) string {
	if strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
		return strings.ToLower(value)
	}
	number := value
	if groupedDigits.MatchString(value) {
		points := strings.Count(value, ".")
		number = strings.Map(func(r rune) rune {
			if r == '-' || (r >= '0' && r <= '9') || (r == '.' && points == 1) {
				return r
			}
			return -1
		}, value)
	} else if pointOrGroup.MatchString(value) && strings.HasSuffix(value, "0") {
		return value
	}
	if !plainNumber.MatchString(number) {
		return value
	}
	parsed, _ := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64) // the pattern allows only numbers
	return strconv.FormatFloat(parsed, 'f', -1, 64)
}

func canonicalKey(id measure.ID) string {
	params := make(map[string]string, len(id.Params))
	for _, name := range slices.Sorted(maps.Keys(id.Params)) {
		lower, value := strings.ToLower(name), id.Params[name]
		if !strings.Contains(lower, "version") { // 1.10 is not 1.1
			value = Canonical(value)
		}
		params[lower] += value + "\x03"
	}
	return measure.ID{Name: id.Name, Params: params}.Key()
}

// SameRows reports whether all the sets list the same rows in the same order.
func SameRows(sets []*measure.Set) bool {
	return !slices.ContainsFunc(sets[1:], func(set *measure.Set) bool {
		return !slices.EqualFunc(set.Rows, sets[0].Rows, func(a, b measure.Row) bool { return a.Name == b.Name && maps.Equal(a.Params, b.Params) })
	})
}

// Respell gives a row the ID that an earlier set has for it, where the two differ only in
// how their parameters are written. Rows that one set tells apart that way stay apart.
func Respell(sets []*measure.Set) {
	if SameRows(sets) {
		return
	}
	first, distinct := map[string]measure.ID{}, map[string]bool{}
	keys := make([][]string, len(sets))
	for i, set := range sets {
		seen := map[string]bool{}
		for _, row := range set.Rows {
			key := canonicalKey(row.ID)
			if _, ok := first[key]; !ok {
				first[key] = row.ID
			}
			distinct[key], seen[key], keys[i] = distinct[key] || seen[key], true, append(keys[i], key)
		}
	}
	for i, set := range sets {
		for j, key := range keys[i] {
			if !distinct[key] {
				set.Rows[j].ID = first[key]
			}
		}
	}
}
