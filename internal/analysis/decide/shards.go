package decide

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/lists"
)

// groups splits the rows into the smallest groups that keep compared rows together and,
// if geomeans is set, the rows of each geomean too.
func (j *Judge) groups(geomeans bool) [][]int {
	groups, in := make([][]int, len(j.set.Rows)), make([]int, len(j.set.Rows))
	for row := range groups {
		groups[row], in[row] = []int{row}, row
	}
	join := func(a, b int) {
		if from, to := in[a], in[b]; from != to {
			for _, moved := range groups[from] {
				in[moved] = to
			}
			groups[to], groups[from] = append(groups[to], groups[from]...), nil
		}
	}
	for _, b := range j.bindings {
		for i, row := range b.chosen {
			if join(row, b.others[i]); geomeans && b.Quantifier == hypothesis.Geomean {
				join(row, b.chosen[0])
			}
		}
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return group == nil })
}

// hostChecks marks the rows that test the host rather than the change.
func (j *Judge) hostChecks() []bool {
	marked, ordinary := make([]bool, len(j.set.Rows)), 0
	for i, row := range j.set.Rows {
		if marked[i] = row.Ruler || row.Name == measure.ControlRow; !row.Ruler {
			ordinary++
		}
	}
	for _, b := range j.bindings {
		// A control over every row has rows on any host, so they need not be repeated.
		everyRow := b.Quantifier == hypothesis.All && len(b.chosen) == ordinary && !j.set.Rows[b.chosen[0]].Ruler
		if b.Kind == hypothesis.Control && !everyRow {
			for _, row := range b.chosen {
				marked[row] = true
			}
		}
	}
	return marked
}

// place turns the rows that were found in the whole experiment into the set's.
func (b *binding) place(layout *hosts.Layout, set *measure.Set) {
	named, partners := b.chosen, b.others
	b.layout, b.named, b.chosen, b.others = layout, named, nil, nil
	if set.Division != nil {
		b.elsewhere = hosts.Elsewhere(set, lists.Map(named, func(row int) measure.Placement { return set.Division[row] }))
	}
	for i, whole := range named {
		before := len(b.chosen)
		for _, row := range layout.Copies[whole] {
			for _, other := range layout.Copies[partners[i]] {
				if set.Rows[other].Host == set.Rows[row].Host {
					b.chosen, b.others = append(b.chosen, row), append(b.others, other)
				}
			}
		}
		if len(b.chosen) == before {
			b.absent = append(b.absent, layout.Whole.Rows[whole].String())
		}
	}
	if len(b.absent) == 0 && set.Unlisted() > 0 && b.Kind == hypothesis.Claim {
		b.absent = []string{"any that are not listed here"}
	}
}

// family returns how many parts the hypothesis has in the whole experiment.
func (o *outcome) family() int {
	// A part with identical code cannot be wrong, so it does not count.
	parts := len(o.waiting)
	for i := range o.parts {
		if !o.parts[i].identical() {
			parts++
		}
	}
	if o.Quantifier == hypothesis.Geomean && len(o.absent) > 0 {
		return parts
	}
	return withMissingShards(parts, max(len(o.chosen), 1), o.elsewhere)
}

// witnesses returns the parts by which an "any" holds: those that hold on every
// host that measured them.
func (o *outcome) witnesses() []*part {
	type key struct {
		row         int
		arm, metric string
	}
	keyOf := func(p *part) key { return key{o.layout.Origin[p.members[0]], p.arm, p.metric.Name} }
	doubted := map[key]bool{}
	for i := range o.parts {
		if p := &o.parts[i]; p.result != report.Holds {
			doubted[keyOf(p)] = true
		}
	}
	return slices.DeleteFunc(o.partsWith(report.Holds), func(p *part) bool { return doubted[keyOf(p)] })
}

// holdsOn marks the hosts by whose own rows a control holds.
func (o *outcome) holdsOn(set *measure.Set) map[int]bool {
	held, doubted := map[int]bool{}, map[int]bool{}
	for i := range o.parts {
		for _, row := range o.parts[i].members {
			if host := set.Rows[row].Host; o.parts[i].result == report.Holds {
				held[host] = true
			} else {
				doubted[host] = o.Quantifier != hypothesis.Any
			}
		}
	}
	maps.DeleteFunc(held, func(host int, _ bool) bool { return doubted[host] })
	return held
}

// refutes reports whether a refuted claim rests on hosts whose controls hold.
func (r *Ruling) refutes(o outcome) bool {
	set, trusted := r.judge.set, map[int]bool{}
	for _, host := range hosts.Measuring(set) {
		trusted[host] = true
	}
	for _, c := range r.outcomes {
		if c.Kind == hypothesis.Control && c.result != report.Holds {
			held := c.holdsOn(set)
			maps.DeleteFunc(trusted, func(host int, _ bool) bool { return set.Division == nil || !held[host] })
		}
	}
	doubtful := func(p *part) bool {
		return slices.ContainsFunc(p.members, func(row int) bool { return !trusted[set.Rows[row].Host] || set.Rows[row].Unlike != "" })
	}
	refuted := o.partsWith(report.Refuted)
	if o.Quantifier == hypothesis.Any {
		return !slices.ContainsFunc(refuted, doubtful)
	}
	return len(slices.DeleteFunc(refuted, doubtful)) > 0
}

// missingText says what part of its experiment a set is, or is "" for all of it.
func missingText(set *measure.Set) string {
	missing := lists.Map(set.MissingShards(), strconv.Itoa)
	switch {
	case len(missing) == 0:
		return ""
	case set.Shard.Index > 0:
		return fmt.Sprintf("this is only shard %d of %d", set.Shard.Index, set.Shard.Count)
	case slices.ContainsFunc(set.MissingCopies()[1:], func(n int) bool { return n > 0 && n < set.Shard.Copies }):
		return fmt.Sprintf("shard %s of %d did not finish on all %d hosts", report.List(missing, 10), set.Shard.Count, set.Shard.Copies)
	case len(missing) == 1:
		return fmt.Sprintf("shard %s of %d is missing", missing[0], set.Shard.Count)
	}
	return fmt.Sprintf("shards %s of %d are missing", report.List(missing, 10), set.Shard.Count)
}
