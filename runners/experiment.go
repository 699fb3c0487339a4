// Package runners measures experiments: it builds a [Harness], runs balanced
// and interleaved rounds of fresh processes until the hypotheses are decided or
// the budget ends, and stores each round as it finishes.
package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners/internal/rounds"
)

// Experiment says what to measure and what to decide. Only Name and Harness are
// required. It is a value: its JSON is stored with its rounds, and can be run again.
type Experiment struct {
	// Name is what the measurements are stored under.
	Name string `json:"name,omitempty"`
	// Title heads the experiment's results.
	Title      string               `json:"title,omitempty"`
	Harness    Harness              `json:"-"`
	Hypotheses []verdict.Hypothesis `json:"-"`
	// Margin is the fraction within which a speedup counts as the same, and
	// Alpha is the error rate. Both are 0.05 by default.
	Margin float64 `json:"margin,omitempty"`
	Alpha  float64 `json:"alpha,omitempty"`
	// Exploratory keeps the experiment's verdict out of the notebook's.
	Exploratory bool `json:"exploratory,omitempty"`

	// Exclude holds regular expressions. The rows that they match are left out,
	// and listed.
	Exclude []string `json:"exclude,omitempty"`

	// Effort sets the default budget and the fewest rounds.
	Effort Effort `json:"effort,omitempty"`
	// Budget, if not 0, is the time after which no block of rounds may end.
	// Every row's first rounds always run, and so do a thorough run's 20.
	Budget time.Duration `json:"budget,omitempty"`
	// Rounds, if not 0, fixes the count beforehand in place of a budget.
	Rounds int `json:"rounds,omitempty"`
	// Precision, if not 0, gives each row rounds until its interval reaches no further
	// than this fraction each way, even after its questions are settled.
	Precision float64 `json:"precision,omitempty"`
	// Seed fixes the run order. If it is 0, one is drawn and recorded.
	Seed uint64 `json:"seed,omitempty,string"`
	// Pin confines the measured processes to these CPUs.
	Pin []int `json:"pin,omitempty"`
	// Lockstep says whether the arms of a round take turns.
	Lockstep Lockstep `json:"lockstep,omitempty"`
	// Layouts, if not nil, is how many placements of code and data the rounds go through, with 0
	// for the plain one. By default each round has a fresh one.
	Layouts *int `json:"layouts,omitempty"`
}

// Questions returns what the experiment asks of its measurements.
func (e Experiment) Questions() assess.Options {
	hypotheses := e.Hypotheses
	control := verdict.Control(measure.ControlRow).All(measure.ControlRow).Same(0)
	// Without this, a gate would take noise in the control row for a regression.
	if (spec.Harness{Value: e.Harness}).Kind() == "control" && len(verdict.Gated(hypotheses)) > 0 &&
		!slices.ContainsFunc(hypotheses, func(h verdict.Hypothesis) bool { return h.ID() == control.ID() }) {
		hypotheses = append(slices.Clip(hypotheses), control)
	}
	return assess.Options{Title: e.Title, Hypotheses: hypotheses, Margin: e.Margin, Alpha: e.Alpha, Exploratory: e.Exploratory}
}

// Options says where an experiment is stored and how it reports.
type Options struct {
	// Store, if not empty, is the folder that keeps the rounds.
	Store string
	Reuse Reuse
	// Attempt, if not 0, is the stored attempt to reuse or go on with, in place of the latest.
	Attempt int
	// Commits, if not empty, replace the range of a harness of git revisions. It takes
	// the entry that was recorded for its range, or else the first.
	Commits []measure.Revisions
	// Check, if not nil, may refuse the suite before anything is measured.
	Check func(*Suite) error
	// Shard, unless it is zero, confines the run to one part of the rows, which
	// [reassess.Merge] joins with the others. Where shards outnumber the rows, some
	// get none, unless FillShards has them repeat another's.
	Shard      measure.Shard
	FillShards bool
	// Costs, if not nil, balances the shards by time. It holds the seconds of a round of each
	// row, by [measure.ID.Key], and must be the same for every shard.
	Costs map[string]float64
	// Progress, if not nil, is called between processes, never during one.
	Progress func(Progress)
	// Preview, if not nil, is given what would be measured, once it is built. [Run]
	// then measures and stores nothing, and returns the set with no rounds.
	Preview func(*Preview)
	// Pilot is how long a preview may spend running rows whose time the harness cannot tell.
	Pilot time.Duration
	// After, if not nil, is called when the rounds are stored, while the suite is
	// still built and the host reserved. It may run untimed processes, and must
	// not change the set. A shard's set holds only some of the suite's rows, so
	// match them by ID.
	After func(ctx context.Context, suite *Suite, set *measure.Set)
}

// Reuse says what to do with measurements already stored under the same name.
type Reuse int

// The ways to treat stored measurements.
const (
	// Repeat measures anew, as a further attempt.
	Repeat Reuse = iota
	// IfUnchanged reuses them if the experiment and its artifacts are unchanged,
	// finishing them first if they were interrupted.
	IfUnchanged
	// Extend adds rounds to them: to the undecided rows or, if there are none,
	// as many again to every row.
	Extend
	// Stored returns them without building or running anything.
	Stored
	// Resume is like IfUnchanged, but counts the time already spent against the
	// budget, and warns if stored measurements could not be used.
	Resume
)

// Progress is a snapshot of a running experiment.
type Progress struct {
	Experiment string
	// Message says what is happening, such as "building head".
	Message string
	// Rounds counts those of the row that has most, and Open the rows still undecided.
	Rounds, Open int
	// Elapsed is the time spent measuring. Remaining is the most that is left:
	// the run stops sooner if its questions are settled.
	Elapsed, Remaining time.Duration
	// Results, when not nil, holds the primary metrics' intervals so far.
	Results *report.Results
	// Done marks the last snapshot of an experiment.
	Done bool
}

// plans gives each effort its limits. A default budget grows with the number of
// rows and their cost, or a large or slow suite would always end inconclusive.
var plans = map[Effort]rounds.Plan{
	Quick:    {MinRounds: infer.FirstLook, RoundsPerRow: 10, Budget: 20 * time.Second, RareTime: 10 * time.Second},
	Standard: {MinRounds: infer.FirstLook, RoundsPerRow: 16, Budget: time.Minute, RareTime: 30 * time.Second},
	Thorough: {MinRounds: 20, RoundsPerRow: 30, Budget: 5 * time.Minute, RareTime: 150 * time.Second},
}

// plan fills in the defaults and returns the experiment's limits.
func (e *Experiment) plan() (rounds.Plan, error) {
	e.Effort = cmp.Or(e.Effort, Standard)
	if e.Lockstep == LockstepAuto { // one experiment has one value
		e.Lockstep = ""
	}
	plan, known := plans[e.Effort]
	switch {
	case e.Name == "" || e.Harness == nil:
		return plan, errors.New("an experiment needs a Name and a Harness")
	case !known:
		return plan, fmt.Errorf("the effort must be quick, standard or thorough, not %q", e.Effort)
	case !slices.Contains([]Lockstep{"", LockstepOn, LockstepOff}, e.Lockstep):
		return plan, fmt.Errorf("lockstep must be auto, on or off, not %q", e.Lockstep)
	case e.Layouts != nil && *e.Layouts < 0:
		return plan, errors.New("the number of layouts cannot be negative; 0 keeps the plain one")
	case e.Budget < 0 || e.Rounds < 0:
		return plan, errors.New("the budget and the number of rounds cannot be negative")
	case e.Budget > 0 && e.Rounds > 0:
		return plan, errors.New("a fixed number of rounds leaves no room for a budget; give one or the other")
	case e.Precision < 0 || (e.Precision > 0 && e.Rounds > 0):
		return plan, errors.New("a precision must be above 0, and cannot go with a fixed number of rounds; give one or the other")
	case e.Budget > 0:
		plan.Budget, plan.RoundsPerRow = e.Budget, 0
	}
	plan.MinFirst, plan.Overrun, plan.Precision = e.Budget == 0 || e.Effort == Thorough, e.Budget == 0, e.Precision
	return plan, nil
}

// Exclusions compiles the patterns of rows to leave out.
func Exclusions(patterns []string) (compiled []*regexp.Regexp, err error) {
	for _, pattern := range patterns {
		re, err := regexp.Compile(pattern)
		if pattern == "" {
			err = errors.New("it is empty, and would match every row")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot exclude %q: %w; write a regular expression, such as '^Parse'", pattern, err)
		}
		compiled = append(compiled, re)
	}
	return compiled, nil
}
