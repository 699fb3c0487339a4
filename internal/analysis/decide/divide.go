package decide

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// Divide places the rows of the judge's set, which must be a whole experiment's,
// on a number of shards. The result depends only on the rows' names, the hypotheses
// and the costs, so every host reaches it alone. Costs are by a row's key; without
// them all rows count alike.
//
// Rows that a hypothesis compares with each other stay together. Controls and
// rulers speak only for their host, so every shard with a row gets them. Where
// shards outnumber the rows, the last get nothing or, if fill is set, repeat
// the rows of the first.
func (j *Judge) Divide(count int, fill bool, costs map[string]float64) []measure.Placement {
	type group struct {
		rows []int
		cost float64
	}
	rows := j.set.Rows
	// Dealing in the harness's order would give one shard every row of one size.
	order := lists.Map(rows, func(row measure.Row) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(row.Key()))) })
	var dealt []group
	var everywhere []int
	hostChecks := j.hostChecks()
	for _, members := range j.groups(false) {
		if slices.ContainsFunc(members, func(row int) bool { return hostChecks[row] }) {
			everywhere = append(everywhere, members...)
			continue
		}
		slices.SortFunc(members, func(a, b int) int { return cmp.Compare(order[a], order[b]) })
		dealt = append(dealt, group{members, lists.Sum(members, func(row int) float64 { return max(costs[rows[row].Key()], minCost) })})
	}
	// Giving the longest to the lightest shard comes within a third of the best division (Graham, 1969).
	slices.SortFunc(dealt, func(a, b group) int {
		return cmp.Or(cmp.Compare(b.cost, a.cost), cmp.Compare(order[a.rows[0]], order[b.rows[0]]))
	})

	placements := make([]measure.Placement, len(rows))
	place := func(members []int, shard int) {
		for _, row := range members {
			placements[row] = measure.Placement{ID: rows[row].ID, Ruler: rows[row].Ruler, Shards: append(placements[row].Shards, shard+1)}
		}
	}
	loads := make([]float64, count)
	for _, g := range dealt {
		lightest := slices.Index(loads, slices.Min(loads))
		place(g.rows, lightest)
		loads[lightest] += g.cost
	}
	for shard, load := range loads {
		if load == 0 && fill && len(dealt) > 0 {
			place(dealt[shard%len(dealt)].rows, shard)
		}
		if load > 0 || fill || shard == 0 {
			place(everywhere, shard)
		}
	}
	return placements
}

const (
	// minCost is that of a row which takes no time. As a power of two, it adds up exactly.
	minCost = 1.0 / (1 << 20)
	// maxListed is the most placements that all the shards together list in full.
	maxListed = 100_000
)

// Abridge shortens the division of a large experiment to what one shard needs: its own rows,
// and one that each hypothesis speaks of, with those that it is compared to.
func (j *Judge) Abridge(division []measure.Placement, shard measure.Shard) ([]measure.Placement, measure.Abridgement) {
	if shard.Count < 2 || len(division)*shard.Count <= maxListed {
		return division, measure.Abridgement{}
	}
	examples := map[int]bool{}
	for _, b := range j.bindings {
		if len(b.chosen) > 0 {
			examples[b.chosen[0]] = true
		}
	}
	listed := make([]bool, len(division))
	for _, group := range j.groups(false) {
		needed := slices.ContainsFunc(group, func(row int) bool { return examples[row] || slices.Contains(division[row].Shards, shard.Index) })
		for _, row := range group {
			listed[row] = needed
		}
	}
	var kept []measure.Placement
	hash := sha256.New()
	for i, p := range division {
		fmt.Fprintf(hash, "%q %v\n", p.Key(), p.Shards)
		if p.Position = i; listed[i] || p.Ruler {
			kept = append(kept, p)
		}
	}
	return kept, measure.Abridgement{Rows: len(division), Hash: fmt.Sprintf("%x", hash.Sum(nil))}
}
