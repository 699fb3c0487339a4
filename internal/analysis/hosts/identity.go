package hosts

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/spec"
)

// shortHash is how much of an artifact's hash a subject shows.
const shortHash = 12

// Aspect is one thing on which the parts of an experiment must agree.
type Aspect struct {
	Name   string
	Values []string
}

// Identity returns the aspects on which a set must agree with another. Hashes of
// builds are not among them, since two hosts may build one source into different bytes.
func Identity(set, other *measure.Set) []Aspect {
	var subject, rows, placed []string
	line := func(fact measure.Fact) string { return strings.TrimSuffix(fact.Name+": "+fact.Value, ": ") }
	hashes := slices.Collect(maps.Values(set.Design.Artifacts))
	for _, fact := range set.Subject {
		if len(fact.Value) < shortHash || !slices.ContainsFunc(hashes, func(hash string) bool { return strings.HasPrefix(hash, fact.Value) }) {
			subject = append(subject, line(fact))
		}
	}
	settings, _ := spec.Methods(set.Design, other.Design)
	if set.Abridged.Hash != "" {
		rows, placed = []string{report.Plural(set.Abridged.Rows, "row")}, []string{set.Abridged.Hash}
	} else {
		for _, p := range division(set) {
			rows, placed = append(rows, p.String()), append(placed, fmt.Sprintf("%s on shards %v", p.ID, p.Shards))
		}
	}
	slices.Sort(rows)
	slices.Sort(placed)
	one := func(name string, value any) Aspect { return Aspect{name, []string{fmt.Sprint(value)}} }
	return []Aspect{
		one("harness", set.Source), {"arms", lists.Map(spec.Arms(set), line)}, {"rows", rows}, {"subject", subject},
		one("hash of the git revisions", spec.Revisions(set).Hash), {"settings", lists.Map(settings, line)}, one("name", set.Name),
		one("number of shards", max(set.Shard.Count, 1)), one("number of hosts for each", set.Shard.Copies), {"division into shards", placed},
	}
}

// Difference describes the first aspect in which two lists of them differ, or
// returns "" if none does.
func Difference(a, b []Aspect) string {
	for i, aspect := range a {
		x, y := aspect.Values, b[i].Values
		if slices.Equal(x, y) {
			continue
		}
		if only(x, y) == only(y, x) {
			return fmt.Sprintf("they differ in the order of their %s", aspect.Name)
		}
		return fmt.Sprintf("they differ in their %s (%s against %s)", aspect.Name, only(x, y), only(y, x))
	}
	return ""
}

// only quotes the first of these that the others lack.
func only(these, others []string) string {
	if at := slices.IndexFunc(these, func(v string) bool { return !slices.Contains(others, v) }); at >= 0 {
		return "“" + these[at] + "”"
	}
	return "nothing"
}
