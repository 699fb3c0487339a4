package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

// Align prepares sides that were read separately for comparison. Where one side
// had to name a Go package, a GOMAXPROCS or a thread count to tell benchmarks
// apart, the other sides' rows gain the same parameter, so that they match.
// So do rows whose parameters are only written differently, as 10000 and 10,000 are. The
// last side gets a warning if rows match in spite of differing in one of those.
func Align(sides ...*measure.Set) {
	if len(sides) < 2 {
		return
	}
	expandAbbreviations(sides)
	compareByWork(sides)
	restoreSuffixes(sides)
	collect.Align(sides...)
	collect.Respell(sides)
	first, last := sides[0], sides[len(sides)-1]
	var contexts map[string]map[string]string
	warned, sameRows := map[string]bool{}, collect.SameRows(sides)
	for i := range last.Rows {
		row := &last.Rows[i]
		if len(row.Context) == 0 || (sameRows && maps.Equal(first.Rows[i].Context, row.Context)) {
			continue
		}
		if contexts == nil {
			contexts = make(map[string]map[string]string, len(first.Rows))
			for j := range first.Rows {
				contexts[first.Rows[j].Key()] = first.Rows[j].Context
			}
		}
		other := contexts[row.Key()]
		if maps.Equal(other, row.Context) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(other)) {
			if value := row.Context[name]; value != "" && value != other[name] && !warned[name] {
				warned[name] = true
				last.Warnings = append(last.Warnings, measure.Warning{
					Code:    "context-differs",
					Message: fmt.Sprintf("The sides differ in %s: %s has %s in %s and %s in %s.", name, row.ID, other[name], first.Name, value, last.Name),
					Remedy:  "Unless that is what you are comparing, measure both sides alike.",
				})
			}
		}
	}
}

// restoreSuffixes gives a Go benchmark back the end of its name, where that was taken for
// GOMAXPROCS and another side shows that it is not. Alone, "Hash/size-64" could be either.
func restoreSuffixes(sides []*measure.Set) {
	if collect.SameRows(sides) {
		return
	}
	whole := map[string]bool{}
	for _, side := range sides {
		for i := range side.Rows {
			if row := &side.Rows[i]; row.Context[collect.Procs] != "" {
				whole[collect.KeyOf(row).Key()] = true
			}
		}
	}
	for _, side := range sides {
		own := map[string]bool{}
		for i := range side.Rows {
			own[collect.KeyOf(&side.Rows[i]).Key()] = true
		}
		for i := range side.Rows {
			row := &side.Rows[i]
			for _, id := range withSuffix(collect.KeyOf(row).ID, row.Context[collect.Procs]) {
				if whole[id.Key()] && !own[id.Key()] {
					row.ID, row.Context = id, maps.Clone(row.Context)
					row.Context[collect.Procs], own[id.Key()] = "1", true
					break
				}
			}
		}
	}
}

// withSuffix lists what a Go benchmark's ID may have been: its name ended in its own last part, or in a parameter.
func withSuffix(id measure.ID, procs string) []measure.ID {
	if procs == "" || procs == "1" {
		return nil
	}
	ids := []measure.ID{{Name: id.Name + "-" + procs, Params: id.Params}}
	for _, name := range slices.Sorted(maps.Keys(id.Params)) {
		params := maps.Clone(id.Params)
		params[name] += "-" + procs
		ids = append(ids, measure.ID{Name: id.Name, Params: params})
	}
	return ids
}

// expandAbbreviations gives a row of a JMH table, such as o.d.Parser.parse, the full name
// from another side, if just one fits.
func expandAbbreviations(sides []*measure.Set) {
	const table = "JMH table"
	if !slices.ContainsFunc(sides, func(s *measure.Set) bool { return s.Source == table }) {
		return
	}
	method := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	full := map[string][]string{}
	for _, side := range sides {
		for _, row := range side.Rows {
			if key := method(row.Name); side.Source != table {
				full[key] = lists.AddNew(full[key], row.Name)
			}
		}
	}
	for _, side := range sides {
		for i := range side.Rows {
			if row := &side.Rows[i]; side.Source == table && strings.IndexByte(row.Name, '.') == 1 {
				fits := lists.Filter(full[method(row.Name)], func(name string) bool {
					return strings.Count(name, ".") == strings.Count(row.Name, ".") && jmhresult.Abbreviates(row.Name, name)
				})
				if len(fits) == 1 {
					row.Name = fits[0]
				}
			}
		}
	}
}
