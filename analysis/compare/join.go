package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// Join makes one unpaired set of two or more separately measured ones. Each
// gives one arm, its last, named "base", "head", "head2" and so on. Rows are
// matched by name and parameters; one that a side lacks is kept, and omitted.
func Join(sides ...*measure.Set) *measure.Set {
	joined := &measure.Set{}
	var names, sources []string
	for i, side := range sides {
		from, arm := side.Arms[len(side.Arms)-1], measure.Arm{Name: armName(i), Detail: side.Name}
		if len(side.Arms) > 1 {
			arm.Detail += ":" + from.Name
			joined.Warnings = append(joined.Warnings, measure.Warning{
				Code:    "arm-chosen",
				Message: fmt.Sprintf("%s has %d arms, and its last, %s, was used.", side.Name, len(side.Arms), from.Name),
				Remedy:  "To choose another, write NAME:ARM.",
			})
		}
		joined.Arms = append(joined.Arms, arm)
		joined.Warnings = append(joined.Warnings, side.Warnings...)
		if len(side.MissingShards()) > 0 {
			joined.Shard = side.Shard // so that a part cannot pass for the whole
		}
		if i > 0 && side.Design == nil {
			joined.Checks = append(joined.Checks, side.Checks...) // the runs that failed in the file
		} else if i > 0 {
			joined.Checks = append(joined.Checks, lists.Filter(side.Failures(), func(c measure.Check) bool { return c.Benchmark })...)
		}
		names = append(names, side.Name)
		sources = lists.AddNew(sources, side.Source)
		addRows(joined, side, from.Name, arm.Name)
	}
	joined.OmitOneSided()
	omitUnlike(joined)
	omitBroken(joined, sides[0])
	names = shorten(names)
	joined.Name = strings.Join(names[1:], ", ") + " against " + names[0]
	joined.Source = strings.Join(sources, " and ")
	joined.Subject = joinFacts(sides, func(s *measure.Set) []measure.Fact { return s.Subject })
	joined.Environment = joinFacts(sides, func(s *measure.Set) []measure.Fact { return s.Environment })
	return joined
}

// omitBroken lists the benchmarks that failed in the base's file, and does not
// hold them against another side.
func omitBroken(joined, base *measure.Set) {
	for _, failure := range base.Checks {
		if !failure.Benchmark {
			continue
		}
		id, detail, checks := measure.ID{Name: failure.Command}, "fails on "+armName(0), len(joined.Checks)
		joined.Checks = slices.DeleteFunc(joined.Checks, func(c measure.Check) bool { return c.Benchmark && c.Command == failure.Command })
		if len(joined.Checks) < checks {
			detail = "fails on both sides"
		}
		if failure.Lost {
			joined.OmitLost(failure.Command, armName(0))
		} else if !slices.ContainsFunc(joined.Rows, func(row measure.Row) bool { return row.Key() == id.Key() }) {
			joined.Rows = append(joined.Rows, measure.Row{ID: id, Omission: &measure.Omission{Reason: measure.Broken, Detail: detail}})
		}
	}
}

// shorten cuts paths down to their last parts, keeping as many folders as it
// takes to tell them apart.
func shorten(paths []string) []string {
	distinct := func(names []string) int { return len(slices.Compact(slices.Sorted(slices.Values(names)))) }
	for keep := 1; ; keep++ {
		names := lists.Map(paths, func(path string) string {
			parts := strings.Split(path, "/")
			return strings.Join(parts[max(0, len(parts)-keep):], "/")
		})
		if distinct(names) == distinct(paths) {
			return names
		}
	}
}

func armName(i int) string {
	if i < 2 {
		return []string{"base", "head"}[i]
	}
	return fmt.Sprint("head", i)
}

func addRows(joined, side *measure.Set, from, arm string) {
	rows := side.Rows
	if isRuler := func(r measure.Row) bool { return r.Ruler }; slices.ContainsFunc(rows, isRuler) {
		rows = slices.DeleteFunc(slices.Clone(rows), isRuler)
	}
	if joined.Rows == nil {
		joined.Rows = slices.Grow(joined.Rows, len(rows))
	}
	matches := matchRows(joined, rows)
	// hyperfine names a row by its command, and an experiment by its own name, so two
	// sides may give the same work different names. A benchmark keeps its name.
	namedFreely := side.Design != nil || measure.Hyperfine.Made(side.Source)
	if namedFreely && len(rows) == 1 && len(joined.Rows) == 1 && matches[0] < 0 {
		matches[0] = 0
		joined.Warnings = append(joined.Warnings, measure.Warning{
			Code: "names-differ",
			Message: fmt.Sprintf("Each side has one row, so %q was compared with %q although their names differ.",
				joined.Rows[0].String(), rows[0].String()),
			Remedy: "Check that they measure the same work.",
		})
	}
	for i, at := range matches {
		if at < 0 {
			at = len(joined.Rows)
			joined.Rows = append(joined.Rows, measure.Row{ID: rows[i].ID, Series: slices.Grow([]measure.Series(nil), 2*len(rows[i].Series))})
		}
		if o := rows[i].Omission; o != nil && o.Reason == measure.Missing && side.Design == nil {
			joined.Rows[at].Omission = o
		} else if o != nil && len(rows[i].Series) == 0 && arm == armName(0) {
			joined.Rows[at].Omission = &measure.Omission{Reason: measure.Skipped, Detail: "was not measured in " + side.Name}
		}
		for _, series := range rows[i].Series {
			if series.Arm == from {
				series.Arm = arm
				joined.Rows[at].Series = append(joined.Rows[at].Series, series)
			}
		}
	}
}

// matchRows returns the index in joined of each row, or -1 for a new one.
func matchRows(joined *measure.Set, rows []measure.Row) []int {
	if slices.EqualFunc(joined.Rows, rows, func(a, b measure.Row) bool { return a.Name == b.Name && maps.Equal(a.Params, b.Params) }) {
		return lists.Indexes(len(rows))
	}
	if len(joined.Rows) == 0 {
		return slices.Repeat([]int{-1}, len(rows))
	}
	index := make(map[string]int, len(joined.Rows))
	for i := range joined.Rows {
		index[joined.Rows[i].Key()] = i
	}
	matches, taken := make([]int, len(rows)), make([]bool, len(joined.Rows))
	for i := range rows {
		matches[i] = -1
		if at, ok := index[rows[i].Key()]; ok {
			matches[i], taken[at] = at, true
		}
	}
	// JMH's summary table shortens names, so two unmatched rows match if one's dotted
	// name is the end of the other's, and neither fits a third.
	lastPart := func(id measure.ID) string {
		id.Name = id.Name[strings.LastIndex(id.Name, ".")+1:]
		return id.Key()
	}
	leftovers := map[string][]int{}
	for at := range joined.Rows {
		if !taken[at] {
			key := lastPart(joined.Rows[at].ID)
			leftovers[key] = append(leftovers[key], at)
		}
	}
	claims := map[int][]int{}
	for i := range rows {
		if matches[i] >= 0 || len(leftovers) == 0 {
			continue
		}
		candidates := slices.DeleteFunc(slices.Clone(leftovers[lastPart(rows[i].ID)]), func(at int) bool {
			a, b := rows[i].Name, joined.Rows[at].Name
			return !strings.HasSuffix(a, "."+b) && !strings.HasSuffix(b, "."+a)
		})
		if len(candidates) == 1 {
			claims[candidates[0]] = append(claims[candidates[0]], i)
		}
	}
	for at, claimants := range claims {
		if len(claimants) == 1 {
			matches[claimants[0]] = at
		}
	}
	return matches
}

// omitUnlike leaves out the rows in which some arm has none of the base's primary metrics, as when
// a time has become a score. They would otherwise be passed over on the way to a PASS.
func omitUnlike(set *measure.Set) {
	for i := range set.Rows {
		row := &set.Rows[i]
		for _, arm := range set.Arms[1:] {
			own, matched := "", false
			for j := range row.Series {
				if s := &row.Series[j]; s.Arm == set.Arms[0].Name && s.Metric.Primary {
					own, matched = s.Metric.Name, matched || Counterpart(row, s, arm.Name) != nil
				}
			}
			if own != "" && !matched && row.Omission == nil && !row.Ruler {
				row.Omission = &measure.Omission{Reason: measure.Missing, Detail: "has no " + own + " in " + arm.Name}
			}
		}
	}
}

// joinFacts lists once the facts that all sides share, and the rest by arm.
func joinFacts(sides []*measure.Set, of func(*measure.Set) []measure.Fact) []measure.Fact {
	var facts []measure.Fact
	for i, side := range sides {
		for _, fact := range of(side) {
			if slices.ContainsFunc(sides, func(s *measure.Set) bool { return !slices.Contains(of(s), fact) }) {
				facts = append(facts, measure.Fact{Name: fact.Name + " (" + armName(i) + ")", Value: fact.Value})
			} else if i == 0 {
				facts = append(facts, fact)
			}
		}
	}
	return facts
}

// Counterpart returns the series on an arm that the given one is compared with, or nil.
// That is the metric of the same name. Failing that, a lone time matches a lone throughput.
func Counterpart(row *measure.Row, series *measure.Series, arm string) *measure.Series {
	if found := row.Find(series.Metric.Name, arm); found != nil || !series.Metric.Primary {
		return found
	}
	primary := func(s measure.Series) bool { return s.Arm == arm && s.Metric.Primary }
	if len(lists.Filter(row.Series, primary)) != 1 {
		return nil
	}
	only := &row.Series[slices.IndexFunc(row.Series, primary)]
	_, reciprocal := measure.Convert(measure.Invert(only.Metric.Unit), series.Metric.Unit)
	if !reciprocal || (arm != series.Arm && row.Find(only.Metric.Name, series.Arm) != nil) {
		return nil
	}
	return only
}
