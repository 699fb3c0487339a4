package runners

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/rounds"
	"github.com/perfnb/perfnb/runners/process"
)

// run is one call of [Run].
type run struct {
	Experiment
	Options
	plan  rounds.Plan
	suite *Suite
	// exclude is Exclude, compiled.
	exclude []*regexp.Regexp
	// folder is the experiment's place in the store, or "" if there is none.
	folder string
	// began is when the build was started, and workspace is its folder.
	began     time.Time
	workspace string
	// inputs is what the suite was seen to read for the set observed, or nil.
	inputs   *observe.Inputs
	observed *measure.Set
	// lengthened says that the first attempt's processes proved too short.
	lengthened bool
}

// Run measures an experiment and returns all its rounds. If it is interrupted
// or a process fails, it returns an error, and the finished rounds are stored. A
// benchmark that the harness discovered is omitted instead if it fails.
func Run(ctx context.Context, experiment Experiment, options Options) (set *measure.Set, err error) {
	if initialising() {
		return nil, errors.New("a package-level variable is initialised again in every later cell, so it must not measure; " +
			"run the experiment below %%, and get it in later cells with nb.Load(name)")
	}
	r := &run{Experiment: experiment, Options: options}
	r.Hypotheses = r.Questions().Hypotheses
	if r.plan, err = r.Experiment.plan(); err != nil {
		return nil, err
	}
	if r.exclude, err = Exclusions(r.Exclude); err != nil {
		return nil, err
	}
	if err := r.checkShard(); err != nil {
		return nil, err
	}
	if r.Store != "" {
		if r.folder, err = journal.Folder(r.Store, r.Shard.StoredName(r.Name)); err != nil {
			return nil, err
		}
	}
	if r.Reuse == Stored && r.Preview == nil {
		return r.stored()
	}
	if err := host.CheckCPUs(r.Pin); err != nil {
		return nil, err
	}
	defer r.report(Progress{Done: true})

	release, err := host.Reserve(ctx, func() { r.say("waiting for another experiment on this host to finish") })
	if err != nil {
		return nil, err
	}
	defer release()
	if r.workspace, err = os.MkdirTemp("", "perfnb-build-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(r.workspace)
	r.began = paths.Now()
	if r.suite, err = r.Harness.Build(ctx, Workspace{
		Dir: r.workspace, Effort: r.Effort, Say: r.say, Exclude: r.exclude, Gates: verdict.Gated(r.Hypotheses), Commits: r.Commits,
		Lockstep: r.Lockstep, Layouts: r.Layouts, Pilot: r.piloting(), Divided: r.Shard.Count > 0 || r.piloting(),
	}); err != nil {
		return nil, err
	}
	if r.suite.Close != nil {
		defer func() { err = errors.Join(err, r.suite.Close()) }()
	}
	if err := r.checkDesign(); err != nil {
		return nil, err
	}
	if r.Check != nil {
		if err := r.Check(r.suite); err != nil {
			return nil, err
		}
	}
	if set, err = r.measureSuite(ctx); err == nil && r.lengthened {
		r.Reuse = Repeat
		set, err = r.measureSuite(ctx)
	}
	if err == nil && r.After != nil && r.Preview == nil {
		r.After(process.Pin(ctx, r.Pin), r.suite, set)
	}
	return set, err
}

// initialising reports whether the caller runs as part of package initialisation.
func initialising() bool {
	callers := make([]uintptr, 256)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasPrefix(frame.Function, "runtime.doInit") {
			return true
		}
		if !more {
			return false
		}
	}
}

func (r *run) report(p Progress) {
	if r.Progress != nil {
		p.Experiment = r.Name
		r.Progress(p)
	}
}

func (r *run) say(message string) { r.report(Progress{Message: message}) }

func (r *run) stored() (*measure.Set, error) {
	if r.Store == "" {
		return nil, errors.New("there is no store to reuse measurements from")
	}
	name := r.Shard.StoredName(r.Name)
	if r.Attempt > 0 {
		name += fmt.Sprint("@", r.Attempt)
	}
	set, err := store.Open(r.Store).Load(name)
	if err != nil {
		return nil, fmt.Errorf("%w; measure once without --reuse", err)
	}
	set.Warnings = slices.DeleteFunc(set.Warnings, isUnusedExclusion)
	set.Exclude(r.exclude)
	return markReused(set, "They were not checked against the present code."), nil
}

func markReused(set *measure.Set, why string) *measure.Set {
	set.Warnings = append(set.Warnings, measure.Warning{
		Code:    "reused",
		Message: fmt.Sprintf("The measurements of %s UTC were reused. %s", set.Design.Started.Format("2006-01-02 15:04"), why),
		Remedy:  "To add rounds, extend the experiment (--extend, nb.Extend). To measure anew, repeat it (--repeat, nb.Repeat).",
	})
	return set
}

// measureSuite takes a built suite through its attempt.
func (r *run) measureSuite(ctx context.Context) (*measure.Set, error) {
	set, err := r.emptySet()
	if err != nil {
		return nil, err
	}
	// A mistaken hypothesis or a check that cannot start must not cost an attempt.
	judge, err := decide.NewJudge(set, r.Hypotheses, r.Margin, r.Alpha)
	if err != nil {
		return nil, err
	}
	judge.RequireFigures()
	r.keepShard(set, judge)
	preview := r.preview(set, r.expectations(ctx, set))
	if r.Preview != nil {
		r.Preview(preview)
		return set, ctx.Err()
	}
	stale, err := r.checkInputs(ctx, set)
	if err != nil {
		return nil, err
	}
	checks, err := runChecks(ctx, r.Hypotheses, r.suite, r.say)
	if err != nil {
		return nil, err
	}
	set.Design.Started = time.Now().UTC() // what those runs left, such as a cache, is older
	var attempt *journal.Attempt
	if r.folder != "" {
		unlock, err := journal.Lock(r.folder)
		if err != nil {
			return nil, err
		}
		defer func() { _ = unlock() }() // exiting releases it too
		if attempt, err = r.chooseAttempt(set, stale); err != nil {
			return nil, err
		}
		attempt.Set.Design.Experiment = set.Design.Experiment // its questions may be new
		set = attempt.Set
	}
	if judge, err = decide.NewJudge(set, r.Hypotheses, r.Margin, r.Alpha); err != nil {
		return nil, err
	}
	set.Checks = checks
	for _, d := range judge.Declarations() {
		if !slices.ContainsFunc(set.Design.Declarations, func(old measure.Declaration) bool { return old.Text == d.Text }) {
			set.Design.Declarations = append(set.Design.Declarations, d)
		}
	}
	sharper := set.Design.Stopped == measure.Settled && rounds.Coarse(set, r.Precision, judge.Alpha) != nil
	if (r.Reuse == IfUnchanged || r.Reuse == Resume) && set.Design.Stopped != "" && !rounds.Unseen(set, judge) && !sharper {
		err := attempt.SaveHeader()
		return markReused(set, "The experiment and its artifacts are unchanged."), err
	}
	if r.Reuse == Extend && set.Design.Stopped != "" {
		if settled, err := rounds.Settled(set, judge); err != nil {
			return nil, err
		} else if settled && rounds.Coarse(set, r.Precision, judge.Alpha) == nil {
			r.plan.MinRounds, r.plan.MinFirst, r.plan.PastFail = 2*set.MostRounds(), false, true
		}
	}
	if r.Budget > 0 && preview.MinSeconds > r.Budget.Seconds() && set.LastRound() == 0 {
		r.say(preview.Summary)
	}
	if err := r.measureRounds(ctx, set, judge, attempt); err != nil {
		return nil, err
	}
	return set, nil
}

// emptySet describes the suite and the host, with no rounds yet.
func (r *run) emptySet() (*measure.Set, error) {
	suite := r.suite
	if len(suite.Arms) == 0 || len(suite.Rows)+len(suite.Omitted) == 0 || (suite.Measure == nil && len(suite.Rows) > 0) {
		return nil, errors.New("the harness has nothing to measure: it needs an arm, a row and a Measure function")
	}
	value, err := r.storedValue()
	if err != nil {
		return nil, fmt.Errorf("%s cannot be stored: %w", r.Name, err)
	}
	set := &measure.Set{
		Name: r.Name, Source: suite.Source, Arms: suite.Arms, Subject: suite.Subject,
		Environment: slices.Concat(host.Facts(), suite.Environment),
		Warnings:    slices.Concat(suite.Warnings, host.QuotaWarnings(), host.JVMWarnings(suite.Source, suite.Environment, r.Pin)),
		Design: &measure.Design{
			Experiment: value, Revisions: suite.Revisions,
			Seed: r.Seed, FixedRounds: r.Rounds, Effort: string(r.Effort), Artifacts: suite.Artifacts, Attempt: 1, Started: time.Now().UTC(),
		},
	}
	for set.Design.Seed == 0 {
		set.Design.Seed = uint64(rand.Uint32())
	}
	if len(r.Pin) > 0 {
		set.Environment = append(set.Environment, measure.Fact{Name: "Pinned to CPUs", Value: strings.Trim(fmt.Sprint(r.Pin), "[]")})
	}
	seen := map[string]bool{}
	for _, arm := range suite.Arms {
		if arm.Name == "" || seen[arm.Name] {
			return nil, fmt.Errorf("the arm name %q is empty or used twice; give each arm its own", arm.Name)
		}
		seen[arm.Name] = true
	}
	for i, id := range suite.Rows {
		set.Rows = append(set.Rows, measure.Row{ID: id, Identical: slices.Contains(suite.Identical, i), Unlike: suite.Unlike[i]})
	}
	set.Rows = append(set.Rows, suite.Omitted...)
	clear(seen)
	for _, row := range set.Rows {
		if seen[row.Key()] {
			return nil, fmt.Errorf("the row %s is listed twice; give each its own name or parameters", row.ID)
		}
		seen[row.Key()] = true
	}
	set.Exclude(r.exclude)
	for _, name := range host.Rulers {
		set.Rows = append(set.Rows, measure.Row{ID: measure.ID{Name: name}, Ruler: true})
	}
	return set, nil
}
