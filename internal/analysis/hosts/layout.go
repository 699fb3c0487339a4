// Package hosts relates a shard, or a merge of shards, to the whole experiment.
// docs/hosts.md gives the rules.
package hosts

import (
	"fmt"
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// Layout says where a set holds each row of its whole experiment.
type Layout struct {
	// Whole has the experiment's arms and rows, perhaps without their data.
	Whole *measure.Set
	// Copies lists, for each row of Whole, the set's rows that measure it: none if only
	// missing shards do, and several if several hosts did. Origin is its inverse.
	Copies [][]int
	Origin []int

	set *measure.Set
}

// NewLayout fails if the set has a row that its division lacks.
func NewLayout(set *measure.Set) (*Layout, error) {
	l := &Layout{Whole: set, set: set}
	if set.Division == nil {
		l.Origin = lists.Indexes(len(set.Rows))
		l.Copies = lists.Map(l.Origin, func(i int) []int { return []int{i} })
		return l, nil
	}
	l.Whole, l.Copies = &measure.Set{Arms: set.Arms}, make([][]int, len(set.Division))
	index := map[string]int{}
	for i, p := range set.Division {
		l.Whole.Rows, index[p.Key()] = append(l.Whole.Rows, measure.Row{ID: p.ID, Ruler: p.Ruler}), i
	}
	label := hostParam(set.Division)
	for i := range set.Rows {
		id := set.Rows[i].ID
		if _, labelled := id.Params[label]; labelled {
			id.Params = maps.Clone(id.Params)
			delete(id.Params, label)
		}
		origin, ok := index[id.Key()]
		if !ok {
			return nil, fmt.Errorf("%s is not among the rows that were divided into shards", id)
		}
		l.Copies[origin], l.Origin = append(l.Copies[origin], i), append(l.Origin, origin)
	}
	return l, nil
}

// hostParam names the parameter that tells one host's copy of a row from another's.
func hostParam(division []measure.Placement) string {
	if slices.ContainsFunc(division, func(p measure.Placement) bool { _, taken := p.Params["host"]; return taken }) {
		return "perfnb.host"
	}
	return "host"
}

// Elsewhere counts how often the hosts that a set lacks measure these rows. Any row that
// its division leaves out may be one more of them.
func Elsewhere(set *measure.Set, rows []measure.Placement) int {
	missing, count := set.MissingCopies(), set.Unlisted()*max(set.Shard.Copies, 1)
	for _, row := range rows {
		for _, shard := range row.Shards {
			count += missing[shard]
		}
	}
	return count
}

// Measuring returns the numbers of the hosts that measured any row. A set that
// is not a merge has the one host 0.
func Measuring(set *measure.Set) []int {
	return slices.Sorted(maps.Keys(Rows(set)))
}

// Rows returns the indexes of the rows that each host measured, by its number.
func Rows(set *measure.Set) map[int][]int {
	rows := map[int][]int{}
	for i := range set.Rows {
		rows[set.Rows[i].Host] = append(rows[set.Rows[i].Host], i)
	}
	return rows
}

// Parts returns what each host of a merged set measured.
func Parts(set *measure.Set) []*measure.Set {
	byHost := Rows(set)
	return lists.Map(set.Hosts, func(host measure.Host) *measure.Set {
		rows := lists.Map(byHost[host.Number], func(i int) measure.Row { return set.Rows[i] })
		return &measure.Set{Name: set.Name, Source: set.Source, Arms: set.Arms, Rows: rows, Design: host.Design, Environment: host.Environment}
	})
}
