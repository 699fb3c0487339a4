package collect

import (
	"maps"

	"github.com/perfnb/perfnb/analysis/measure"
)

// distinguish gives rows with equal IDs the entries of their keys that differ.
func distinguish(rows []measure.Row, keys []Key, ids []string) {
	groups := make(map[string][]int, len(keys))
	for i, id := range ids {
		groups[id] = append(groups[id], i)
	}
	for _, group := range groups {
		if len(group) == 1 {
			continue
		}
		for _, part := range []func(Key) map[string]string{
			func(k Key) map[string]string { return k.Context },
			func(k Key) map[string]string { return k.Setup },
		} {
			first, varying := part(keys[group[0]]), map[string]bool{}
			for _, i := range group[1:] {
				addDifferences(varying, first, part(keys[i]))
			}
			for _, i := range group {
				promote(&rows[i], part(keys[i]), varying)
			}
		}
	}
}

func addDifferences(names map[string]bool, a, b map[string]string) {
	for _, m := range []map[string]string{a, b} {
		for name := range m {
			if a[name] != b[name] {
				names[name] = true
			}
		}
	}
}

func promote(row *measure.Row, entries map[string]string, names map[string]bool) {
	params := maps.Collect(maps.All(row.Params))
	for name, value := range entries {
		if !names[name] {
			continue
		}
		// A benchmark's own parameter keeps its name.
		for _, taken := params[name]; taken; _, taken = params[name] {
			name += "'"
		}
		params[name] = value
	}
	if len(params) > 0 {
		row.Params = params
	}
}

// KeyOf returns the key of a row that was read from a file, without the
// parameters that its context supplied.
func KeyOf(row *measure.Row) Key {
	key := Key{ID: row.ID, Context: row.Context}
	for name, value := range row.Context {
		if have, ok := key.Params[name]; ok && have == value {
			key.Params = maps.Clone(key.Params)
			delete(key.Params, name)
		}
	}
	return key
}

// Align makes rows of several sets match where context had to tell rows apart
// in only some of the sets.
func Align(sets ...*measure.Set) {
	needed := map[string]map[string]bool{}
	for _, set := range sets {
		for i := range set.Rows {
			row := &set.Rows[i]
			if key := KeyOf(row); len(key.Params) != len(row.Params) {
				text := key.Key()
				if needed[text] == nil {
					needed[text] = map[string]bool{}
				}
				addDifferences(needed[text], key.Params, row.Params)
			}
		}
	}
	if len(needed) == 0 {
		return
	}
	for _, set := range sets {
		for i := range set.Rows {
			row := &set.Rows[i]
			if key := KeyOf(row); needed[key.Key()] != nil {
				row.ID = key.ID
				promote(row, row.Context, needed[key.Key()])
			}
		}
	}
}
