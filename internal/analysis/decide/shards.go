package decide

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/lists"
)

// Divide places the rows of the judge's set, which must be a whole experiment's,
// on a number of shards. The result depends only on the rows' names and the
// hypotheses, so every host reaches it alone.
//
// Rows that a hypothesis compares with each other stay together. Controls and
// rulers speak only for their host, so every shard with a row gets them. Where
// shards outnumber the rows, the last get nothing or, if fill is set, repeat
// the rows of the first.
func (j *Judge) Divide(count int, fill bool) []measure.Placement {
	rows := j.set.Rows
	var dealt, everywhere [][]int
	hostChecks := j.hostChecks()
	for _, group := range j.groups(false) {
		if slices.ContainsFunc(group, func(row int) bool { return hostChecks[row] }) {
			everywhere = append(everywhere, group)
		} else {
			dealt = append(dealt, group)
		}
	}
	// Dealing in the harness's order would give one shard every row of one size.
	order := lists.Map(rows, func(row measure.Row) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(row.Key()))) })
	for _, group := range dealt {
		slices.SortFunc(group, func(a, b int) int { return cmp.Compare(order[a], order[b]) })
	}
	slices.SortFunc(dealt, func(a, b []int) int { return cmp.Or(len(b)-len(a), cmp.Compare(order[a[0]], order[b[0]])) })

	placements := make([]measure.Placement, len(rows))
	place := func(group []int, shard int) {
		for _, row := range group {
			placements[row] = measure.Placement{ID: rows[row].ID, Ruler: rows[row].Ruler, Shards: append(placements[row].Shards, shard+1)}
		}
	}
	loads := make([]int, count)
	for _, group := range dealt {
		lightest := slices.Index(loads, slices.Min(loads))
		place(group, lightest)
		loads[lightest] += len(group)
	}
	for shard, load := range loads {
		if load == 0 && fill && len(dealt) > 0 {
			place(dealt[shard%len(dealt)], shard)
		}
		if load > 0 || fill || shard == 0 {
			place(slices.Concat(everywhere...), shard)
		}
	}
	return placements
}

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
}

// family returns how many parts the hypothesis has in the whole experiment.
func (o *outcome) family() int {
	// A part with identical code cannot be wrong, so it does not count.
	parts := 0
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

// holdsOn reports whether a control holds by one host's own rows.
func (o *outcome) holdsOn(set *measure.Set, host int) bool {
	held, doubted := 0, 0
	for _, p := range o.parts {
		switch {
		case !slices.ContainsFunc(p.members, func(row int) bool { return set.Rows[row].Host == host }):
		case p.result == report.Holds:
			held++
		default:
			doubted++
		}
	}
	return held > 0 && (doubted == 0 || o.Quantifier == hypothesis.Any)
}

// refutes reports whether a refuted claim rests on hosts whose controls hold.
func (r *Ruling) refutes(o outcome) bool {
	set, trusted := r.judge.set, map[int]bool{}
	for _, host := range hosts.Measuring(set) {
		trusted[host] = !slices.ContainsFunc(r.outcomes, func(c outcome) bool {
			return c.Kind == hypothesis.Control && c.result != report.Holds && (set.Division == nil || !c.holdsOn(set, host))
		})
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
	case len(missing) == 1:
		return fmt.Sprintf("shard %s of %d is missing", missing[0], set.Shard.Count)
	}
	return fmt.Sprintf("shards %s of %d are missing", report.List(missing, 10), set.Shard.Count)
}
