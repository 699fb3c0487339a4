package history

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/results"
)

// The titles of the columns that name a commit, the best first, and that give its subject.
var (
	commitTitles  = []string{"commit", "commit hash", "commit id", "commit sha", "sha", "revision", "rev"}
	subjectTitles = []string{"subject", "message", "commit message"}
)

func title(cell string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.NewReplacer("_", " ", "-", " ").Replace(cell))), " ")
}

// table is a long-form table, with its values gathered by all that their lines say but the commit.
type table struct {
	// commits is in order of first appearance, and index gives each one's place there.
	commits  []timeline.Commit
	index    map[string]int32
	columns  []*column
	failures []timeline.Failure
	warnings []measure.Warning
}

type column struct {
	id      measure.ID
	metric  measure.Metric
	commits []int32
	values  []float64
}

func (t *table) commit(name, subject string) int32 {
	at, known := t.index[name]
	if !known {
		// The name may be part of a long line.
		at, name = int32(len(t.commits)), strings.Clone(name)
		t.index[name], t.commits = at, append(t.commits, timeline.Commit{ID: name, Subject: strings.Clone(subject)})
	}
	return at
}

// readTable reads a long-form table that has a column of commits, oldest first. "-" is stdin.
func readTable(path string, stdin io.Reader, s Selection) (*timeline.History, error) {
	t := readLarge(path)
	if t == nil {
		set, err := results.ReadFrom(stdin, path)
		if err != nil {
			return nil, err
		}
		if t, err = tableOf(set); err != nil {
			return nil, fmt.Errorf("%s: %w", set.Name, err)
		}
	}
	name := filepath.Base(path)
	if path == "-" {
		name = "standard input"
	}
	b := newBuilder(name, s)
	if err := t.build(b); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return b.history()
}

// commitColumn returns the parameter that names the commits.
func commitColumn(set *measure.Set) (name string, found bool) {
	name = findParam(set, commitTitles)
	return name, name != ""
}

func findParam(set *measure.Set, titles []string) string {
	names := map[string]bool{}
	for i := range set.Rows {
		for name := range set.Rows[i].Params {
			names[name] = true
		}
	}
	for _, wanted := range titles {
		for _, name := range slices.Sorted(maps.Keys(names)) {
			if title(name) == wanted {
				return name
			}
		}
	}
	return ""
}

// tableOf regroups a set in which each commit of each benchmark is a row.
func tableOf(set *measure.Set) (*table, error) {
	commit, found := commitColumn(set)
	if !found {
		return nil, fmt.Errorf(`it has no "commit" column; add one, or store it as one commit's results with %s`, "`perfnb history add FILE --commit REV`")
	}
	t, subject, columns := &table{index: map[string]int32{}, warnings: Warnings(set)}, findParam(set, subjectTitles), map[[3]string]*column{}
	for _, row := range set.Rows {
		if row.Params[commit] == "" {
			return nil, fmt.Errorf("a line of %s has no commit; give it one, or remove it", row.ID)
		}
		at := t.commit(row.Params[commit], row.Params[subject])
		for _, s := range row.Series {
			id := withoutParams(row.ID, commit, subject)
			if len(set.Arms) > 1 {
				id.Params["arm"] = s.Arm
			}
			key := [3]string{id.Key(), s.Metric.Name, s.Metric.Unit}
			if columns[key] == nil {
				columns[key] = &column{id: id, metric: s.Metric}
				t.columns = append(t.columns, columns[key])
			}
			if c, value := columns[key], s.Score(); report.Number(value).Known() {
				c.commits, c.values = append(c.commits, at), append(c.values, value)
			}
		}
	}
	for _, check := range set.Failures() {
		before, after, _ := strings.Cut(check.Command, " "+commit+"=")
		name, rest, _ := strings.Cut(after, " ")
		if at, known := t.index[name]; known {
			t.failures = append(t.failures, timeline.Failure{Commit: int(at), Row: strings.TrimSpace(before + " " + rest), Reason: check.Output})
		}
	}
	return t, nil
}

// Warnings returns those of a file, other than about comparing it with another.
func Warnings(set *measure.Set) []measure.Warning {
	return lists.Filter(set.Warnings, func(w measure.Warning) bool { return w.Code != "no-process-column" && w.Code != "column-varies" })
}

func withoutParams(id measure.ID, names ...string) measure.ID {
	params := map[string]string{}
	for name, value := range id.Params {
		if !slices.Contains(names, name) {
			params[name] = value
		}
	}
	return measure.ID{Name: id.Name, Params: params}
}

func (t *table) build(b *builder) error {
	ofSetup, ofCommit := t.sortParams()
	places := t.order()
	b.Commits, b.Warnings = make([]timeline.Commit, len(t.commits)), t.warnings
	for i, c := range t.commits {
		b.Commits[places[i]] = c
	}
	for _, f := range t.failures {
		f.Commit = int(places[f.Commit])
		b.Failures = append(b.Failures, f)
	}
	for _, c := range t.columns {
		id := withoutParams(c.id, slices.Concat(ofSetup, ofCommit)...)
		s, factor := b.series(id, c.metric)
		if s == nil {
			continue
		}
		// A table with a column for the metric may give a benchmark several.
		if first := b.byID[id.Key()][0]; first != s && (len(first.Commits) == 0 || len(c.commits) == 0 || !slices.Contains(first.Commits, places[c.commits[0]])) {
			return fmt.Errorf("%s is given as %s, and at other commits as %s; use one kind of unit for each benchmark", id, describeUnit(first.Metric), describeUnit(c.metric))
		}
		setup := b.setup(timeline.Setup{Environment: lists.Map(ofSetup, func(name string) measure.Fact { return measure.Fact{Name: name, Value: c.id.Params[name]} })})
		s.Commits, s.Setups, s.Values = slices.Grow(s.Commits, len(c.values)), slices.Grow(s.Setups, len(c.values)), slices.Grow(s.Values, len(c.values))
		for i, v := range c.values {
			s.add(places[c.commits[i]], setup, v*factor)
		}
		c.commits, c.values = nil, nil
	}
	for _, s := range b.all {
		s.sort()
		s.poolRepeats()
	}
	return nil
}

// poolRepeats takes the mean of the values at each commit. They are most likely of
// one run, and so do not show how runs differ.
func (s *series) poolRepeats() {
	kept := 0
	for from, to := 0, 0; from < len(s.Values); from, kept = to, kept+1 {
		sum := 0.0
		for ; to < len(s.Values) && s.Commits[to] == s.Commits[from] && s.Setups[to] == s.Setups[from]; to++ {
			sum += s.Values[to]
		}
		s.Commits[kept], s.Setups[kept], s.Values[kept] = s.Commits[from], s.Setups[from], sum/float64(to-from)
	}
	s.Commits, s.Setups, s.Values = s.Commits[:kept], s.Setups[:kept], s.Values[:kept]
}

// order returns each commit's place in time. That is the order of the file, unless the table
// is sorted by benchmark and an early one lacks some commits that a later one has.
func (t *table) order() []int32 {
	places := make([]int32, len(t.commits))
	for i := range places {
		places[i] = int32(i)
	}
	if !slices.ContainsFunc(t.columns, func(c *column) bool { return !slices.IsSorted(c.commits) }) {
		return places
	}
	earlier := make([][]int32, len(t.commits))
	for _, c := range t.columns {
		for i := 1; i < len(c.commits); i++ {
			earlier[c.commits[i]] = lists.AddNew(earlier[c.commits[i]], c.commits[i-1])
		}
	}
	seen, next := make([]bool, len(t.commits)), int32(0)
	var visit func(commit int32)
	visit = func(commit int32) {
		if !seen[commit] {
			seen[commit] = true
			for _, before := range earlier[commit] {
				visit(before)
			}
			places[commit], next = next, next+1
		}
	}
	for i := range t.commits {
		visit(int32(i))
	}
	for commit, all := range earlier {
		// The benchmarks disagree, as when an old commit was measured again at the end.
		if slices.ContainsFunc(all, func(before int32) bool { return places[before] > places[commit] }) {
			return lists.Map(lists.Indexes(len(places)), func(i int) int32 { return int32(i) })
		}
	}
	return places
}
