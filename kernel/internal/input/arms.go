package input

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

var (
	// sideTitle matches the titles of columns that say which code was measured.
	sideTitle = regexp.MustCompile(`(?i)^(?:version|variant|side|branch|commit|revision|rev|build|impl|implementation)$`)
	baseName  = regexp.MustCompile(`(?i)^(?:old|base|baseline|before|original|control|main|master)$`)
)

// findArms gives arms to a file that holds a comparison without calling it one: hyperfine's
// commands, or a table's versions. It leaves any other set as it is.
func findArms(set *measure.Set) error {
	if len(set.Arms) > 1 || set.Design != nil {
		return nil
	}
	if measure.Hyperfine.Made(set.Source) && len(set.Rows) > 1 {
		// Without the command that failed, the next would take its place.
		if failures := set.Failures(); len(failures) > 0 {
			return fmt.Errorf("%s: %s: %s; mend the command and measure again", set.Name, failures[0].Command, failures[0].Cause())
		}
		splitCommands(set)
		return nil
	}
	switch titles := lists.Filter(sideTitles(set), func(title string) bool { return len(valuesOf(set, title)) > 1 }); len(titles) {
	case 0:
	case 1:
		splitBy(set, titles[0])
	default:
		return fmt.Errorf(`%s: the columns %q could each name the sides; call one of them "arm"`, set.Name, titles)
	}
	return nil
}

// sideTitles lists the parameters of a table that could name its sides, and that every row has.
func sideTitles(set *measure.Set) []string {
	if set.Source != "long-form table" || len(set.Rows) == 0 {
		return nil
	}
	return lists.Filter(slices.Sorted(maps.Keys(set.Rows[0].Params)), func(title string) bool {
		return sideTitle.MatchString(title) && !slices.Contains(valuesOf(set, title), "")
	})
}

func valuesOf(set *measure.Set, param string) []string {
	groups := lists.Group(set.Rows, func(row measure.Row) string { return row.Params[param] })
	return lists.Map(groups, func(rows []measure.Row) string { return rows[0].Params[param] })
}

func without(id measure.ID, param string) measure.ID {
	id.Params = maps.Clone(id.Params)
	delete(id.Params, param)
	return id
}

func splitBy(set *measure.Set, param string) {
	arms := valuesOf(set, param)
	// A sorted table has "new" before "old", and "after" before "before".
	if at := slices.IndexFunc(arms, baseName.MatchString); at > 0 {
		arms = slices.Concat(arms[at:at+1], arms[:at], arms[at+1:])
	}
	regroup(set, arms, func(i int) (measure.ID, string) { return without(set.Rows[i].ID, param), set.Rows[i].Params[param] })
}

// splitCommands makes an arm of each command. Where several commands ran with each of several
// choices of parameters, the choices are the rows.
func splitCommands(set *measure.Set) {
	choices := lists.Group(lists.Indexes(len(set.Rows)), func(i int) string { return measure.ID{Params: set.Rows[i].Params}.Key() })
	width := len(choices[0])
	if len(choices) == 1 || width == 1 || slices.ContainsFunc(choices, func(rows []int) bool { return len(rows) != width }) {
		arms := lists.Map(set.Rows, func(row measure.Row) string { return row.String() })
		regroup(set, arms, func(i int) (measure.ID, string) { return measure.ID{Name: "command"}, arms[i] })
		return
	}
	arms, places := lists.Map(lists.Indexes(width), func(i int) string { return fmt.Sprint("command", i+1) }), map[int]int{}
	for _, rows := range choices {
		for place, i := range rows {
			places[i] = place
		}
	}
	examples := lists.Map(choices[0], func(i int) string { return set.Rows[i].Name })
	regroup(set, arms, func(i int) (measure.ID, string) {
		return measure.ID{Name: "command", Params: set.Rows[i].Params}, arms[places[i]]
	})
	for i, example := range examples {
		set.Arms[i].Detail = "such as " + example
	}
}

// regroup moves each row's series to the row and the arm that place gives for its index.
func regroup(set *measure.Set, arms []string, place func(int) (measure.ID, string)) {
	var rows []measure.Row
	for _, group := range lists.Group(lists.Indexes(len(set.Rows)), func(i int) string { id, _ := place(i); return id.Key() }) {
		var row measure.Row
		for _, i := range group {
			id, arm := place(i)
			row.ID = id
			for _, s := range set.Rows[i].Series {
				s.Arm = arm
				row.Series = append(row.Series, s)
			}
		}
		rows = append(rows, row)
	}
	set.Rows, set.Arms = rows, lists.Map(arms, func(name string) measure.Arm { return measure.Arm{Name: name} })
}

// dropSideLabels removes a column that only says which side its file is, as "version" may.
func dropSideLabels(sides []*measure.Set) {
	for _, title := range sideTitles(sides[0]) {
		var labels []string
		for _, side := range sides {
			if own := slices.IndexFunc(sideTitles(side), func(t string) bool { return strings.EqualFold(t, title) }); own >= 0 {
				if values := valuesOf(side, sideTitles(side)[own]); len(values) == 1 {
					labels = lists.AddNew(labels, values[0])
				}
			}
		}
		if len(sides) < 2 || len(labels) < len(sides) {
			continue
		}
		for i, side := range sides {
			side.Subject = append(side.Subject, measure.Fact{Name: title, Value: labels[i]})
			for j := range side.Rows {
				maps.DeleteFunc(side.Rows[j].Params, func(name, _ string) bool { return strings.EqualFold(name, title) })
			}
		}
	}
}
