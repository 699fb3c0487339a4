package hosts

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// Merge joins sets that [Difference] cannot tell apart. The first is host 1.
// Measurements that are given twice count once.
func Merge(sets []*measure.Set) (*measure.Set, error) {
	first := sets[0]
	merged := &measure.Set{
		Name: first.Name, Source: first.Source, Arms: first.Arms,
		Shard: measure.Shard{Count: max(first.Shard.Count, 1), Copies: first.Shard.Copies}, Division: division(first), Abridged: first.Abridged,
	}
	if first.Abridged.Hash != "" {
		merged.Division = joinDivisions(sets)
	}
	var kept []*measure.Set
	for i, set := range sets {
		if original := fullestCopy(sets, i); original != i {
			merged.Warnings = append(merged.Warnings, measure.Warning{
				Code:    "duplicate",
				Message: fmt.Sprintf("The measurements given as host %d are among those of host %d, so they count once.", i+1, original+1),
				Remedy:  "Check that a bundle was not given twice in place of another.",
			})
			continue
		}
		kept = append(kept, set)
		merged.Hosts = append(merged.Hosts, measure.Host{Number: i + 1, Shard: max(set.Shard.Index, 1), Design: set.Design, Environment: set.Environment})
		for _, row := range set.Rows {
			row.Host = i + 1
			merged.Rows = append(merged.Rows, row)
		}
		addChecks(merged, set.Checks, i+1)
	}
	merged.Design = joinDesigns(kept)
	merged.Subject = commonFacts(kept, func(s *measure.Set) []measure.Fact { return s.Subject })
	merged.Environment = commonFacts(kept, func(s *measure.Set) []measure.Fact { return s.Environment })
	addWarnings(merged, kept)
	return merged, arrange(merged)
}

// division returns the rows of a set's experiment. A whole run is shard 1 of 1.
func division(set *measure.Set) []measure.Placement {
	if set.Division != nil {
		return set.Division
	}
	return lists.Map(set.Rows, func(row measure.Row) measure.Placement {
		return measure.Placement{ID: row.ID, Ruler: row.Ruler, Shards: []int{1}}
	})
}

// joinDivisions lists every row that some set's abridged division has.
func joinDivisions(sets []*measure.Set) []measure.Placement {
	byPosition := map[int]measure.Placement{}
	for _, set := range sets {
		for _, p := range set.Division {
			byPosition[p.Position] = p
		}
	}
	return slices.SortedFunc(maps.Values(byPosition), func(a, b measure.Placement) int { return a.Position - b.Position })
}

// fullestCopy returns the index of the set with the most rounds of the same attempt as
// sets[of]. Among equals, it is the first.
func fullestCopy(sets []*measure.Set, of int) int {
	best, wanted := -1, sets[of]
	for i, set := range sets {
		same := set.Shard == wanted.Shard && set.Design.Seed == wanted.Design.Seed && set.Design.Started.Equal(wanted.Design.Started)
		if same && (best < 0 || set.LastRound() > sets[best].LastRound()) {
			best = i
		}
	}
	return best
}

// arrange puts the rows in the experiment's order, and labels the repeated ones.
func arrange(merged *measure.Set) error {
	layout, err := NewLayout(merged)
	if err != nil {
		return err
	}
	label, rows := hostParam(merged.Division), make([]measure.Row, 0, len(merged.Rows))
	for _, copies := range layout.Copies {
		for _, at := range copies {
			row := merged.Rows[at]
			if len(copies) > 1 {
				row.Params = map[string]string{label: strconv.Itoa(row.Host)}
				maps.Copy(row.Params, merged.Rows[at].Params)
			}
			rows = append(rows, row)
		}
	}
	merged.Rows = rows
	return nil
}

// addChecks lets a check pass only if it did on every host.
func addChecks(merged *measure.Set, checks []measure.Check, host int) {
	for _, check := range checks {
		if !check.Passed {
			check.Output = fmt.Sprintf("On host %d:\n%s", host, check.Output)
		}
		at := slices.IndexFunc(merged.Checks, func(c measure.Check) bool { return c.Command == check.Command })
		if at < 0 {
			merged.Checks = append(merged.Checks, check)
		} else if merged.Checks[at].Passed {
			merged.Checks[at] = check
		}
	}
}

// joinDesigns keeps what the hosts' designs share. Where they differ it takes the least
// favourable: the most attempts, the latest declaration, a run cut short.
func joinDesigns(sets []*measure.Set) *measure.Design {
	first := sets[0].Design
	joined := &measure.Design{
		Experiment: first.Experiment, Revisions: first.Revisions,
		FixedRounds: first.FixedRounds, Effort: first.Effort, Artifacts: maps.Clone(first.Artifacts), Started: first.Started, Stopped: first.Stopped,
	}
	for _, set := range sets {
		d := set.Design
		joined.Attempt, joined.Interrupted = max(joined.Attempt, d.Attempt), joined.Interrupted || d.Interrupted
		if d.Started.Before(joined.Started) {
			joined.Started = d.Started
		}
		if d.Stopped == "" || joined.Stopped == measure.Settled {
			joined.Stopped = d.Stopped
		}
		maps.DeleteFunc(joined.Artifacts, func(name, value string) bool { return d.Artifacts[name] != value })
		for _, declared := range d.Declarations {
			at := slices.IndexFunc(joined.Declarations, func(old measure.Declaration) bool { return old.Text == declared.Text })
			if at < 0 {
				joined.Declarations = append(joined.Declarations, declared)
			} else if declared.AfterRounds > joined.Declarations[at].AfterRounds {
				joined.Declarations[at] = declared
			}
		}
	}
	for _, set := range sets {
		for i, declared := range joined.Declarations {
			// A host that never logged a hypothesis met it after all its rounds.
			if !slices.ContainsFunc(set.Design.Declarations, func(d measure.Declaration) bool { return d.Text == declared.Text }) {
				joined.Declarations[i].AfterRounds = max(declared.AfterRounds, set.LastRound())
			}
		}
	}
	return joined
}

func commonFacts(sets []*measure.Set, of func(*measure.Set) []measure.Fact) []measure.Fact {
	return slices.DeleteFunc(slices.Clone(of(sets[0])), func(fact measure.Fact) bool {
		return slices.ContainsFunc(sets, func(s *measure.Set) bool { return !slices.Contains(of(s), fact) })
	})
}

// addWarnings keeps each host's own, and reports builds that differ.
func addWarnings(merged *measure.Set, sets []*measure.Set) {
	differing, hostsWith := map[string]bool{}, map[measure.Warning]int{}
	for _, set := range sets {
		for _, w := range lists.AddNew(nil, set.Warnings...) {
			hostsWith[w]++
		}
	}
	for i, set := range sets {
		for _, w := range set.Warnings {
			if hostsWith[w] < len(sets) {
				w.Message = fmt.Sprintf("Host %d: %s", merged.Hosts[i].Number, w.Message)
			}
			merged.Warnings = lists.AddNew(merged.Warnings, w)
		}
		for name := range set.Design.Artifacts {
			if _, shared := merged.Design.Artifacts[name]; !shared {
				differing[name] = true
			}
		}
	}
	if len(differing) > 0 {
		merged.Warnings = append(merged.Warnings, measure.Warning{
			Code:    "builds-differ",
			Message: fmt.Sprintf("What was measured does not hash the same on every host: %s.", report.List(slices.Sorted(maps.Keys(differing)), 6)),
			Remedy:  "Separate builds of one source often differ. Check that every host had the same source and settings, or build once and copy the result.",
		})
	}
}
