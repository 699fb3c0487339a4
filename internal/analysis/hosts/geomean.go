package hosts

import (
	"fmt"
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// Geomean is one geometric mean of some pairs, in which each row counts once.
type Geomean struct {
	// Name says how many rows it has and, if it is one of several, on which hosts.
	Name string
	// Members indexes the pairs, in ascending order.
	Members  []int
	Estimate compare.Estimate
}

// Geomeans returns the geometric mean of some pairs. A row that several hosts
// measured is never pooled, so there may be several: one for each host if each
// has all the rows, and otherwise one for each copy of a repeated shard.
func (l *Layout) Geomeans(pairs []compare.Pair) []Geomean {
	groups := l.memberships(pairs)
	geomeans := make([]Geomean, len(groups))
	for i, group := range groups {
		g := &geomeans[i]
		var parts []compare.Estimate
		var sizes []int
		var numbers []string
		for _, members := range group {
			estimates := lists.Map(members, func(i int) compare.Estimate { return pairs[i].Estimate })
			row := pairs[members[0]].Row
			parts, sizes = append(parts, compare.Geomean(estimates, l.set.DesignOf(row))), append(sizes, len(members))
			g.Members, numbers = append(g.Members, members...), append(numbers, fmt.Sprint(l.set.Rows[row].Host))
		}
		slices.Sort(g.Members)
		g.Name, g.Estimate = "geomean of "+report.Plural(len(g.Members), "row"), compare.AcrossHosts(parts, sizes)
		if len(groups) > 1 && len(group) == 1 {
			g.Name += " on host " + numbers[0]
		} else if len(groups) > 1 {
			g.Name += " on hosts " + report.List(numbers, len(numbers))
		}
	}
	return geomeans
}

// memberships says which pairs make up each geomean, as one list of indexes for each host.
// The choice never depends on what was measured.
func (l *Layout) memberships(pairs []compare.Pair) (memberships [][][]int) {
	shardOf := map[int]int{}
	for _, host := range l.set.Hosts {
		shardOf[host.Number] = host.Shard
	}
	byHost, firstShard := map[int][]int{}, map[int]int{}
	for i, pair := range pairs {
		host, origin := l.set.Rows[pair.Row].Host, l.Origin[pair.Row]
		byHost[host] = append(byHost[host], i)
		if first, seen := firstShard[origin]; !seen || shardOf[host] < first {
			firstShard[origin] = shardOf[host]
		}
	}
	// A row that every shard measures counts for the first of them.
	copies, eachHasAll := map[int][][]int{}, true
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		origins := map[int]bool{}
		var own []int
		for _, i := range byHost[host] {
			origin := l.Origin[pairs[i].Row]
			if origins[origin] = true; firstShard[origin] == shardOf[host] {
				own = append(own, i)
			}
		}
		if own != nil {
			copies[shardOf[host]] = append(copies[shardOf[host]], own)
		}
		memberships, eachHasAll = append(memberships, [][]int{byHost[host]}), eachHasAll && len(origins) == len(firstShard)
	}
	if eachHasAll {
		return memberships
	}
	count := 0
	for _, c := range copies {
		count = max(count, len(c))
	}
	memberships = make([][][]int, count)
	for _, shard := range slices.Sorted(maps.Keys(copies)) {
		for i := range memberships {
			memberships[i] = append(memberships[i], copies[shard][min(i, len(copies[shard])-1)])
		}
	}
	return memberships
}
