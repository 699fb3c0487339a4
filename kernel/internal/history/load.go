package history

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/analysis/steps"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/internal/lists"
)

// loader reads a folder's files into a builder.
type loader struct {
	*builder
	rows    map[string]*rowMetric
	targets map[*rowMetric]target
	// identical holds, by row, the commits and setups at which its code was the reference's own.
	identical map[string][][2]int32
}

// target is where the values of a rowMetric go.
type target struct {
	*series
	factor float64
}

// Load reads the history.
func (f Folder) Load(s Selection) (*timeline.History, error) {
	entries, err := f.entries()
	if err != nil {
		return nil, err
	} else if len(entries) == 0 {
		return nil, fmt.Errorf("%s holds no history; name the folder that --dir was given", f.Path)
	}
	l := &loader{newBuilder(f.Name, s), map[string]*rowMetric{}, map[*rowMetric]target{}, map[string][][2]int32{}}
	for _, same := range lists.Group(entries, func(e *entry) string { return e.Commit }) {
		if err := l.readCommit(same); err != nil {
			return nil, err
		}
	}
	for _, s := range l.all {
		l.resolvePairs(s)
	}
	return l.history()
}

func (l *loader) readCommit(entries []*entry) error {
	commit, index := timeline.Commit{ID: entries[0].Commit, Date: entries[0].Committed.Format(time.DateOnly)}, len(l.Commits)
	var bodies [][]byte
	for _, e := range entries {
		commit.Parent, commit.Tag, commit.Subject = cmp.Or(e.Parent, commit.Parent), cmp.Or(e.Tag, commit.Tag), e.Subject
		body, err := e.body()
		if err != nil {
			return err
		}
		// Two jobs may have added the same file, which must not count as two results.
		if e.References == nil && slices.ContainsFunc(bodies, func(other []byte) bool { return bytes.Equal(body, other) }) {
			continue
		}
		bodies = append(bodies, body)
		setups := slices.Repeat([]int32{-1}, len(e.References)+1)
		err = e.parse(body, l.rows, func(r result) {
			if setups[r.reference] < 0 {
				setup := timeline.Setup{Environment: e.Environment, Subject: e.Flags}
				if r.reference > 0 {
					setup.Reference = e.References[r.reference-1].Commit
				}
				setups[r.reference] = l.setup(setup)
			}
			l.add(int32(index), setups[r.reference], r)
		})
		if err != nil {
			return err
		}
	}
	// A later try of the same thing overrules a failure.
	for _, tries := range lists.Group(entries, func(e *entry) string { return e.Flags }) {
		if worked := lists.Filter(tries, func(e *entry) bool { return !e.failed() }); len(worked) > 0 {
			tries = worked
		}
		for _, f := range tries[len(tries)-1].Failures {
			l.Failures = append(l.Failures, timeline.Failure{Commit: index, Row: f.Row, Reason: f.Reason})
		}
	}
	l.Commits = append(l.Commits, commit)
	return nil
}

func (l *loader) add(commit, setup int32, r result) {
	if math.IsNaN(r.value) {
		key := r.row.Key()
		l.identical[key] = append(l.identical[key], [2]int32{commit, setup})
		return
	}
	t, known := l.targets[r.row]
	if !known {
		t.series, t.factor = l.series(r.row.ID, r.row.Metric)
		l.targets[r.row] = t
	}
	if t.series == nil {
		return
	}
	if r.reference > 0 && t.bases == nil {
		t.bases, t.Errors = unknown(len(t.Values)), unknown(len(t.Values))
	}
	if t.add(commit, setup, r.value*t.factor); t.bases != nil {
		t.bases, t.Errors = append(t.bases, r.base*t.factor), append(t.Errors, r.stdErr)
		t.df += max(r.rounds-1, 0)
	}
}

func unknown(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// widenErrors allows for errors that rest on fewer rounds, all together, than the analysis assumes.
func (s *series) widenErrors() {
	const alpha = 0.01
	if s.df == 0 || s.df >= steps.ErrorDF {
		return
	}
	factor := infer.StudentT(alpha, float64(s.df)) / infer.StudentT(alpha, steps.ErrorDF)
	for i := range s.Errors {
		s.Errors[i] *= factor
	}
}

// resolvePairs puts each ratio on the scale of its reference's median, which takes the
// host and the day out of the value, and adds the points that needed no measuring.
func (l *loader) resolvePairs(s *series) {
	if s.bases == nil {
		return
	}
	bases, usual := map[string][]float64{}, map[string]float64{}
	for i, base := range s.bases {
		if reference := l.Setups[s.Setups[i]].Reference; !math.IsNaN(base) {
			bases[reference] = append(bases[reference], base)
		}
	}
	for reference, values := range bases {
		usual[reference] = infer.Median(values)
	}
	for i, base := range s.bases {
		if median := usual[l.Setups[s.Setups[i]].Reference]; base > 0 && median > 0 {
			s.Values[i] *= median / base
		}
	}
	for _, at := range l.identical[s.Key()] {
		if median, known := usual[l.Setups[at[1]].Reference]; known {
			s.add(at[0], at[1], median)
			s.Errors = append(s.Errors, 0)
		}
	}
	s.widenErrors()
	if s.sort(); slices.ContainsFunc(s.Errors, math.IsNaN) {
		s.Errors = nil
	}
}
