package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/explain"
)

// purpose is why two commits were compared.
type purpose string

const (
	theEnds      purpose = "ends"
	step         purpose = "step"
	confirmation purpose = "confirmation"
)

// comparison is one paired experiment.
type comparison struct {
	purpose
	from, to commits.Commit
	name     string
	err      error
	set      *measure.Set
	// card judges the experiment's hypotheses, and shown is the same data without them.
	card        *report.Scorecard
	shown       *assess.Assessment
	outcomes    []outcome
	explanation *explain.Explanation
}

// change is the logarithm of a ratio of costs, with its standard error.
type change struct{ size, se float64 }

func (c change) minus(d change) change { return change{c.size - d.size, math.Hypot(c.se, d.se)} }

// outcome is what a comparison found of one metric of one row. Its change is positive for the worse.
type outcome struct {
	report.Ratio
	change
	// spread is the standard deviation of a round's log ratio.
	spread    float64
	roundTime time.Duration
	// result is that of the claim that the metric is unchanged, or "" if there was none.
	result report.Result
	unlike string
}

// exceeds reports whether the whole interval lies further than a distance, in logarithms, from no change.
func (o outcome) exceeds(distance float64) bool {
	return o.result == report.Refuted || (o.Confirmed && (float64(o.Low) > math.Exp(distance) || float64(o.High) < math.Exp(-distance)))
}

func (o outcome) id() measure.ID { return measure.ID{Name: o.Name, Params: o.Params} }

func (o outcome) key() string { return o.id().Key() + "\x00" + o.Metric }

// title names the row, and the metric unless it is the primary one.
func (o outcome) title() string {
	if o.Primary {
		return o.Label()
	}
	return o.Metric + " of " + o.Label()
}

func (c *comparison) find(key string) (outcome, bool) {
	at := slices.IndexFunc(c.outcomes, func(o outcome) bool { return o.key() == key })
	if at < 0 {
		return outcome{}, false
	}
	return c.outcomes[at], true
}

// isIdentical reports whether a row took no rounds, its code being the same. It then has no other metrics.
func (c *comparison) isIdentical(id measure.ID) bool {
	return c.err == nil && slices.ContainsFunc(c.set.Rows, func(row measure.Row) bool { return row.Identical && row.Key() == id.Key() })
}

// nearZero is added to both sides of a change from or to zero, so that changes still add up.
const nearZero = 1e-3

func newOutcome(x report.Ratio, set *measure.Set, card *report.Scorecard) outcome {
	o := outcome{Ratio: x}
	if o.size = -math.Log(float64(x.Speedup)); x.Estimator == report.Fieller {
		if o.size = math.Log((max(float64(x.Head.Mean), 0) + nearZero) / (max(float64(x.Base.Mean), 0) + nearZero)); x.HigherIsBetter {
			o.size = -o.size
		}
	}
	if n := len(x.Base.Values); n > 1 && x.Estimator != report.Fieller {
		logs := lists.Map(lists.Indexes(n), func(i int) float64 { return math.Log(x.Head.Values[i] / x.Base.Values[i]) })
		o.spread = stat.StdDev(logs, nil)
		o.se = o.spread / math.Sqrt(float64(n))
	}
	row := slices.IndexFunc(set.Rows, func(row measure.Row) bool { return row.Key() == o.id().Key() })
	o.roundTime, o.unlike = set.RoundTime(row), set.Rows[row].Unlike
	for _, score := range card.Hypotheses {
		for _, judged := range score.Rows {
			if judged.Row == x.Label() && judged.Metric == x.Metric {
				o.result = judged.Result
			}
		}
	}
	return o
}

// claims says that nothing has changed, in the ways that are searched for.
func (r *Result) claims() []verdict.Hypothesis {
	if len(r.Experiment.Hypotheses) > 0 {
		return r.Experiment.Hypotheses
	}
	return []verdict.Hypothesis{verdict.Claim("unchanged").All("*").Same(0)}
}

// compareEnds learns which of some rows, or of all for nil, differ between the ends of a line.
func (r *Result) compareEnds(ctx context.Context, line []commits.Commit, rows []measure.ID) *comparison {
	c := &comparison{purpose: theEnds, from: line[0], to: line[len(line)-1]}
	r.say("comparing the ends, which are %s apart", report.Plural(len(line)-1, "commit"))
	x, options := r.experiment(c, rows, false), r.Options.Options
	x.Hypotheses, x.Precision = r.claims(), 0
	if r.Explain != (explain.Options{}) {
		options.Check = r.Explain.Check
	}
	return r.measure(ctx, c, x, options)
}

// compareStep measures a target for a fixed number of rounds.
func (r *Result) compareStep(ctx context.Context, from, to commits.Commit, t outcome, rounds int) *comparison {
	c := &comparison{purpose: step, from: from, to: to}
	x, options := r.experiment(c, []measure.ID{t.id()}, false), r.Options.Options
	x.Rounds, x.Budget, x.Precision = rounds, 0, 0
	if t.Primary {
		x.Hypotheses = nil // a gate may be what has a harness measure the other metrics
	}
	// A step only guides the search, so one that was finished is not built and checked again.
	if options.Reuse == runners.Resume {
		stored := options
		stored.Reuse = runners.Stored
		if set, err := r.Run(ctx, x, stored); err == nil && set.Design.Stopped == measure.RoundLimit {
			return r.record(c, x, set, nil)
		}
	}
	return r.measure(ctx, c, x, options)
}

// compareAfresh tests whether some rows change by more than half the margin. A commit that
// changes nothing is thus as far from being blamed as one of the whole margin is from being cleared.
func (r *Result) compareAfresh(ctx context.Context, from, to commits.Commit, rows []measure.ID, precision float64, sameBenchmarks bool) *comparison {
	c := &comparison{purpose: confirmation, from: from, to: to}
	x, options := r.experiment(c, rows, sameBenchmarks), r.Options.Options
	x.Hypotheses, x.Margin, x.Precision = r.claims(), x.Margin/2, cmp.Or(x.Precision, precision)
	if r.Explain != (explain.Options{}) {
		options.After = func(ctx context.Context, suite *runners.Suite, set *measure.Set) {
			c.explanation = explain.Measured(ctx, func(message string) { r.say("%s", message) }, suite, set, options.Store, r.Explain)
		}
	}
	return r.measure(ctx, c, x, options)
}

// list builds two commits, and returns a test for the rows that both have.
func (r *Result) list(ctx context.Context, from, to commits.Commit, rows []measure.ID) (func(measure.ID) bool, error) {
	r.say("seeing whether %.7s has %s", from.Hash, report.List(lists.Map(rows, measure.ID.String), 3))
	c, options := &comparison{purpose: step, from: from, to: to}, r.Options.Options
	x := r.experiment(c, rows, false)
	x.Hypotheses, options.Preview = nil, func(*runners.Preview) {}
	set, err := r.Run(ctx, x, withProgress(options, c))
	return func(id measure.ID) bool {
		return slices.ContainsFunc(set.Rows, func(row measure.Row) bool { return row.Key() == id.Key() && row.Omission == nil })
	}, err
}

// experiment returns that of a comparison. Its name is the same whenever the search takes the same course.
func (r *Result) experiment(c *comparison, rows []measure.ID, sameBenchmarks bool) runners.Experiment {
	x := r.Experiment
	x.Harness = r.Harness(c.from.Hash, c.to.Hash, sameBenchmarks)
	x.Name += fmt.Sprintf(".%.7s-%.7s.%.4s", c.from.Hash, c.to.Hash, settings.Digest(c.purpose, rows, len(r.comparisons)))
	x.Title = commits.Short(c.to.Hash) + " against " + commits.Short(c.from.Hash)
	if rows == nil {
		return x
	}
	var others []string
	for _, row := range r.comparisons[0].set.Rows {
		pattern := "^" + regexp.QuoteMeta(row.String()) + "$"
		if re := regexp.MustCompile(pattern); !row.Ruler && !slices.ContainsFunc(rows, func(id measure.ID) bool { return id.Matches(re) }) {
			others = append(others, pattern)
		}
	}
	if others != nil {
		x.Exclude = append(slices.Clip(x.Exclude), strings.Join(others, "|"))
	}
	return x
}

func withProgress(options runners.Options, c *comparison) runners.Options {
	if show := options.Progress; show != nil {
		options.Progress = func(p runners.Progress) {
			p.Experiment = fmt.Sprintf("%.7s..%.7s", c.from.Hash, c.to.Hash)
			show(p)
		}
	}
	return options
}

func (r *Result) measure(ctx context.Context, c *comparison, x runners.Experiment, options runners.Options) *comparison {
	check := options.Check
	options.Check = func(suite *runners.Suite) error {
		if suite.Postpone = nil; check == nil { // a FAIL in one row does not end the search in the others
			return nil
		}
		return check(suite)
	}
	set, err := r.Run(ctx, x, withProgress(options, c))
	return r.record(c, x, set, err)
}

func (r *Result) record(c *comparison, x runners.Experiment, set *measure.Set, err error) *comparison {
	r.comparisons = append(r.comparisons, c)
	if c.name, c.set, c.err = x.Name, set, err; err != nil {
		return c
	}
	// Few of the rows that the ends have need be in the commits between them.
	set.Warnings = slices.DeleteFunc(set.Warnings, func(w measure.Warning) bool { return w.Code == measure.NothingExcluded && c != r.comparisons[0] })
	questions := x.Questions()
	questions.Afresh = true
	judged, err := assess.New(set, questions)
	if c.err = err; err != nil {
		return c
	}
	c.card, c.outcomes = judged.Scorecard, lists.Map(judged.Results.Rows, func(x report.Ratio) outcome { return newOutcome(x, set, judged.Scorecard) })
	// The report's verdict is the search's. Without hypotheses, only a benchmark that fails would give another.
	if questions.Hypotheses, questions.Exploratory = nil, set.Omitted(measure.Failing) != nil; c.purpose != step {
		c.shown, c.err = assess.New(set, questions)
	}
	return c
}

// interruption returns an error that ends the search, as opposed to one that a commit is to blame for.
func (r *Result) interruption(ctx context.Context) error {
	if last := r.comparisons[len(r.comparisons)-1]; errors.Is(last.err, syscall.ENOSPC) {
		return last.err
	}
	return ctx.Err()
}
