package history

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/internal/lists"
)

// Selection chooses what is read of a history.
type Selection struct {
	// Metric, if not empty, takes the place of each row's primary one.
	Metric string
	// Bench, if not nil, must match a row, and none of Exclude may.
	Bench   *regexp.Regexp
	Exclude []*regexp.Regexp
}

func (s Selection) hasRow(id measure.ID) bool {
	return (s.Bench == nil || id.Matches(s.Bench)) && !slices.ContainsFunc(s.Exclude, id.Matches)
}

// builder puts a history together, whatever it is read from.
type builder struct {
	timeline.History
	Selection
	byID   map[string][]*series
	all    []*series
	setups map[string]int32
	// metrics names all that were seen, chosen or not.
	metrics []string
}

// series is a row being built. Its bases and Errors stay nil until it has a paired value.
type series struct {
	timeline.Row
	bases []float64
	// df adds up the degrees of freedom of the errors.
	df int
}

func newBuilder(name string, s Selection) *builder {
	return &builder{History: timeline.History{Name: name}, Selection: s, byID: map[string][]*series{}, setups: map[string]int32{}}
}

// series returns the row that takes a metric's values, or nil if it is not chosen, and the
// factor that converts them. Units of different kinds get different rows.
func (b *builder) series(id measure.ID, m measure.Metric) (*series, float64) {
	if b.metrics = lists.AddNew(b.metrics, m.Name); (b.Metric == "" && !m.Primary) || (b.Metric != "" && b.Metric != m.Name) || !b.hasRow(id) {
		return nil, 0
	}
	key := id.Key()
	for _, s := range b.byID[key] {
		if factor, ok := measure.Convert(m.Unit, s.Metric.Unit); ok && s.Metric.Name == m.Name {
			return s, factor
		}
	}
	s := &series{Row: timeline.Row{ID: id, Metric: m}}
	s.Metric.Resolution = 0
	b.byID[key], b.all = append(b.byID[key], s), append(b.all, s)
	return s, 1
}

func (b *builder) setup(s timeline.Setup) int32 {
	key := fmt.Sprintf("%q", s)
	if _, known := b.setups[key]; !known {
		b.setups[key], b.Setups = int32(len(b.Setups)), append(b.Setups, s)
	}
	return b.setups[key]
}

func (s *series) add(commit, setup int32, value float64) {
	s.Commits, s.Setups, s.Values = append(s.Commits, commit), append(s.Setups, setup), append(s.Values, value)
}

// keep narrows a series to some of its points, in a new order.
func (s *series) keep(points []int) {
	s.Commits, s.Setups, s.Values, s.Errors = pick(s.Commits, points), pick(s.Setups, points), pick(s.Values, points), pick(s.Errors, points)
}

func pick[T any](items []T, indexes []int) []T {
	if items == nil {
		return nil
	}
	return lists.Map(indexes, func(i int) T { return items[i] })
}

func (s *series) sort() {
	if !slices.IsSorted(s.Commits) {
		order := lists.Indexes(len(s.Commits))
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Or(int(s.Commits[i]-s.Commits[j]), int(s.Setups[i]-s.Setups[j])) })
		s.keep(order)
	}
}

func (b *builder) history() (*timeline.History, error) {
	var negative, ended, alike []string
	spellings := map[string]string{}
	for _, s := range b.all {
		folded := measure.ID{Name: strings.TrimRight(strings.ToLower(norm.NFKC.String(s.Name)), "."), Params: s.Params}.Key()
		if spellings[folded] = cmp.Or(spellings[folded], s.Name); spellings[folded] != s.Name {
			alike = append(alike, fmt.Sprintf("%q beside %q", s.Name, spellings[folded]))
		}
		switch {
		case len(s.Values) == 0:
		case slices.Min(s.Values) < 0:
			negative = append(negative, s.String())
		default:
			if b.Rows = append(b.Rows, s.Row); b.endsEarly(s) {
				ended = append(ended, s.String())
			}
		}
	}
	warn := func(rows []string, code, message, remedy string) {
		if len(rows) > 0 {
			b.Warnings = append(b.Warnings, measure.Warning{Code: code, Message: fmt.Sprintf(message, report.List(rows, 5)), Remedy: remedy})
		}
	}
	warn(negative, "negative-values", "A negative value has no speedup, so these rows are left out: %s.", "Correct the values.")
	warn(alike, "similar-names", "These are taken as different benchmarks: %s.", "If they are one, write them alike.")
	warn(ended, "not-in-newest", "The newest commit has no result for %s.", "Unless that is meant, check that all the benchmarks ran.")
	b.Failures = lists.Filter(b.Failures, func(f timeline.Failure) bool { return f.Row == "" || b.hasRow(measure.ID{Name: f.Row}) })
	switch {
	case len(b.Rows) > 0 || len(b.metrics) == 0:
		return &b.History, nil
	case len(negative) > 0:
		return nil, fmt.Errorf("%s: every row has a negative value, which has no speedup; correct the values", b.Name)
	case b.Metric != "" && !slices.Contains(b.metrics, b.Metric):
		return nil, fmt.Errorf("%s has no metric %q; its metrics are %s", b.Name, b.Metric, report.List(b.metrics, 12))
	}
	return nil, fmt.Errorf("--bench and --exclude leave none of the rows of %s; check the patterns", b.Name)
}

// endsEarly reports whether a row is in the last commit but one, and missing from the last for no known reason.
func (b *builder) endsEarly(s *series) bool {
	newest := len(b.Commits) - 1
	return int(s.Commits[len(s.Commits)-1]) == newest-1 &&
		!slices.ContainsFunc(b.Failures, func(f timeline.Failure) bool { return f.Commit == newest && (f.Row == "" || f.Row == s.String()) })
}
