// Package explain shows why arms differ: their profiles, their compiled code and
// their hardware counters. It runs extra processes, which are never timed and
// have no part in any verdict.
//
// In a notebook:
//
//	x := nb.Collect("code", func(ctx context.Context, say func(string)) (*explain.Explanation, error) {
//		return explain.Run(ctx, say, harness, explain.Options{Code: true})
//	})
//	nb.Show(x.Blocks...)
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
)

// Options says what to show.
type Options struct {
	// Profile ranks the methods by their change in cost. It suits Go benchmarks,
	// JMH, and commands that run Java or Node.
	Profile bool `json:"profile,omitempty"`
	// Code lists the hot compiled code, and Counters reads hardware counters.
	// Both suit JMH.
	Code     bool `json:"code,omitempty"`
	Counters bool `json:"counters,omitempty"`
	// Effort sets how many processes are run, and how long each is.
	Effort runners.Effort `json:"effort,omitempty"`
}

// Explanation is what the extra processes showed. It can be stored as JSON.
type Explanation struct {
	Rows []Row `json:"rows"`
	// Warnings say what could not be shown, and why.
	Warnings []measure.Warning `json:"warnings"`
	// Blocks show the rows and the warnings.
	Blocks []report.Block `json:"blocks,omitempty"`
}

// Row explains one benchmark. A field is empty if it was not asked for, or if a
// warning says why.
type Row struct {
	measure.ID
	// Profiles compares each later arm with the base.
	Profiles []*hotspots.Difference `json:"profiles,omitempty"`
	// Code has a pane for each arm.
	Code     []report.Pane `json:"code,omitempty"`
	Counters []Counter     `json:"counters,omitempty"`
}

// Check refuses a suite that cannot show what the options ask for.
func (o Options) Check(suite *runners.Suite) error {
	switch p := suite.Probes; {
	case o.Profile && p.Profile == nil:
		return errors.New("this cannot be profiled: every arm must be a Go benchmark, a JMH benchmark, or a command that starts java or node, itself or from a script")
	case o.Code && p.Code == nil:
		return errors.New("compiled code can be shown only for JMH benchmarks and Java snippets")
	case o.Counters && p.Count == nil:
		return errors.New("counters for each operation can be read only for JMH benchmarks and Java snippets")
	}
	return nil
}

// Run builds a harness and explains every one of its rows. It tells say (which
// may be nil) what it is doing. What the host cannot give, and an extra process
// that fails, are warnings rather than errors.
func Run(ctx context.Context, say func(message string), harness runners.Harness, options Options) (_ *Explanation, err error) {
	e := newExplainer(options, nil, say)
	if !options.Profile && !options.Code && !options.Counters {
		return nil, errors.New("there is nothing to explain with: set Profile, Code or Counters")
	}
	dir, err := os.MkdirTemp("", "perfnb-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	suite, err := harness.Build(ctx, runners.Workspace{Dir: dir, Effort: cmp.Or(options.Effort, runners.Standard), Say: e.say})
	if err != nil {
		return nil, err
	}
	if suite.Close != nil {
		defer func() { err = errors.Join(err, suite.Close()) }()
	}
	if err := options.Check(suite); err != nil {
		return nil, err
	}
	e.suite = suite
	return e.explain(ctx, suite.Probes.Rows), ctx.Err()
}

// explainer gathers one explanation.
type explainer struct {
	Options
	suite *runners.Suite
	say   func(string)
	found Explanation
}

// The codes of this package's warnings.
const (
	notExplained = "not-explained"
	someRows     = "some-rows-explained"
)

func newExplainer(options Options, suite *runners.Suite, say func(string)) *explainer {
	if say == nil {
		say = func(string) {}
	}
	return &explainer{Options: options, suite: suite, say: say}
}

func (e *explainer) explain(ctx context.Context, ids []measure.ID) *Explanation {
	for _, id := range ids {
		row := Row{ID: id}
		for _, part := range []struct {
			wanted bool
			noun   string
			gather func(context.Context, *Row) error
		}{{e.Profile, "profile", e.profile}, {e.Counters, "counters", e.count}, {e.Code, "compiled code", e.code}} {
			if !part.wanted || ctx.Err() != nil {
				continue
			}
			if err := part.gather(ctx, &row); err != nil && ctx.Err() == nil {
				e.warn(measure.Warning{Code: notExplained, Message: fmt.Sprintf("The %s of %s could not be shown: %v", part.noun, id, err)})
			}
		}
		e.found.Rows = append(e.found.Rows, row)
	}
	if ctx.Err() != nil {
		e.warn(measure.Warning{Code: notExplained, Message: "The extra processes were interrupted, so the explanation is incomplete."})
	}
	return e.finish()
}

func (e *explainer) finish() *Explanation {
	e.found.Rows, e.found.Warnings = append([]Row{}, e.found.Rows...), append([]measure.Warning{}, e.found.Warnings...)
	if len(e.found.Warnings) > 0 {
		e.show(report.Block{Warnings: &report.Warnings{Items: e.found.Warnings}})
	}
	return &e.found
}

func (e *explainer) show(blocks ...report.Block) {
	for _, block := range blocks {
		block.Section = report.SectionProfile
		e.found.Blocks = append(e.found.Blocks, block)
	}
}

func (e *explainer) warn(warnings ...measure.Warning) {
	e.found.Warnings = lists.AddNew(e.found.Warnings, warnings...)
}

// probe runs one process, and hands what it found to use while its files exist.
func (e *explainer) probe(ctx context.Context, probe runners.Probe, id measure.ID, arm int, use func(runners.Evidence) error) error {
	dir, err := os.MkdirTemp("", "perfnb-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	evidence, err := probe(ctx, indexOf(e.suite.Probes.Rows, id), arm, dir)
	if err == nil {
		e.warn(evidence.Warnings...)
		err = use(evidence)
	}
	if err != nil {
		return fmt.Errorf("on %s, %w", e.suite.Arms[arm].Name, err)
	}
	return nil
}

func indexOf(ids []measure.ID, id measure.ID) int {
	return slices.IndexFunc(ids, func(other measure.ID) bool { return other.Key() == id.Key() })
}

// processes is how many each arm gets of a probe whose results vary.
func (e *explainer) processes() int {
	return cmp.Or(map[runners.Effort]int{runners.Quick: 3, runners.Thorough: 8}[e.Effort], 4)
}

// turns lists the arms in the order to probe them, forwards and backwards by
// turns, so that drift favours none.
func (e *explainer) turns() (order []int) {
	arms := lists.Indexes(len(e.suite.Arms))
	for range e.processes() {
		order = append(order, arms...)
		slices.Reverse(arms)
	}
	return order
}
