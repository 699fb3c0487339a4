package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/rounds"
	"github.com/perfnb/perfnb/runners/process"
)

// progressEvery keeps reports of progress from taking a fast experiment's time.
const progressEvery = 250 * time.Millisecond

// timing connects the scheduler to the harness, the host, the store and the user.
type timing struct {
	*run
	set       *measure.Set
	judge     *decide.Judge
	named     []int
	sources   []Alias
	scheduler *rounds.Scheduler
	writer    *journal.Writer
	noise     *host.Noise
	lull      lockstep.Lull
	reported  time.Time
	// calibrated marks the rows whose settings the harness has, and reconsidered those that are final.
	calibrated, reconsidered map[int]bool
	// past holds what the rows' turns have shown, and storedTurns the choices that the store has.
	// restarted marks the rows that have dropped a round which it still holds.
	past        map[int]*lockstep.Past
	storedTurns map[int]*measure.Turns
	restarted   map[int]bool
	// spare holds each row's rounds that it has yet to take, and siblings what the present round has given for them.
	spare    map[int][]spareRound
	siblings []map[int][]Reading
	// failures counts the processes that failed, by row and then by arm.
	failures map[int][]int
	// failed is set once a process has failed, as opposed to being interrupted.
	failed bool
	// unsaved is set once a round could not be stored.
	unsaved bool
}

// measureRounds runs the scheduler. The attempt is nil if there is no store.
func (r *run) measureRounds(ctx context.Context, set *measure.Set, judge *decide.Judge, attempt *journal.Attempt) (err error) {
	t := &timing{
		run: r, set: set, judge: judge, sources: r.sources(set), noise: host.WatchNoise(),
		calibrated: map[int]bool{}, reconsidered: map[int]bool{}, failures: map[int][]int{}, spare: map[int][]spareRound{},
		past: map[int]*lockstep.Past{}, storedTurns: map[int]*measure.Turns{}, restarted: map[int]bool{},
	}
	defer t.noise.Close()
	t.named, _ = judge.Rows()
	if attempt != nil {
		set.Design.Stopped = ""
		if err := attempt.SaveHeader(); err != nil {
			return err
		}
		if t.writer, err = attempt.Append(); err != nil {
			return err
		}
		defer func() {
			// A disk that failed a round will fail this too, which need not be said twice.
			if failure := t.writer.Close(); !t.unsaved {
				err = errors.Join(err, failure)
			}
		}()
	}
	ctx = process.Pin(ctx, r.Pin)
	for i, row := range set.Rows {
		if row.Settings != nil && row.Measurable() {
			if err := t.calibrate(ctx, i); err != nil {
				return err
			}
		}
	}
	r.say("measuring")
	start := time.Now()
	t.scheduler = &rounds.Scheduler{
		Set: set, Judge: judge, Plan: r.plan, Round: t.round, Finished: t.finished,
		Elapsed: func() time.Duration { return time.Since(start) }, TooShort: t.tooShort,
	}
	err = t.scheduler.Run(ctx)
	t.warnIfCoarse()
	if t.failed || (err == nil && t.lengthen(ctx)) {
		set.Design.Stopped = measure.Failed // its rounds must not be reused
	}
	return cmp.Or(err, ctx.Err())
}

// warnIfCoarse says which rows have not reached the precision that was asked for.
func (t *timing) warnIfCoarse() {
	const code = "imprecise"
	t.set.Warnings = slices.DeleteFunc(t.set.Warnings, func(w measure.Warning) bool { return w.Code == code })
	if rows := rounds.Coarse(t.set, t.Precision, t.judge.Alpha); len(rows) > 0 {
		names := lists.Map(rows, func(row int) string { return t.set.Rows[row].String() })
		t.set.Warnings = append(t.set.Warnings, measure.Warning{
			Code:    code,
			Message: fmt.Sprintf("Measuring ended before these rows were known to ±%s: %s.", report.Percent(t.Precision), report.List(names, 5)),
			Remedy:  "Give it more time with --budget.",
		})
	}
}

// lengthen lets the harness try longer processes before a PASS, and reports whether a row needs them.
func (t *timing) lengthen(ctx context.Context) bool {
	ruling, err := t.judge.Look()
	if t.suite.Lengthen == nil || t.lengthened || err != nil || len(t.Hypotheses) == 0 {
		return false
	}
	if v := ruling.Verdict(); v != report.Pass && (v == report.Fail || t.Shard.Count < 2) { // a shard passes only when merged
		return false
	}
	t.say("checking that longer runs cost the same")
	for i, row := range t.set.Rows {
		if row.Measurable() && !row.Ruler && len(row.Runs) > 0 && t.isOwn(i) && t.suite.Lengthen(ctx, t.sources[i].Row) {
			t.say(fmt.Sprintf("%s costs more in a longer run, so it is measured again", row.ID))
			t.lengthened = true
		}
		if row.Identical && t.suite.ReachesLate != nil && t.isOwn(i) && t.suite.ReachesLate(ctx, t.sources[i].Row) {
			t.say(fmt.Sprintf("%s reaches changed code in a longer run, so it is measured", row.ID))
			t.suite.Identical = slices.DeleteFunc(t.suite.Identical, func(index int) bool { return index == t.sources[i].Row })
			t.lengthened = true
		}
	}
	if ctx.Err() != nil {
		t.set.Design.Stopped = "" // resuming checks again
	}
	return t.lengthened
}

// sources returns what the suite runs for each row of a set that can be measured.
func (r *run) sources(set *measure.Set) []Alias {
	arms, byKey := lists.Indexes(len(set.Arms)), map[string]Alias{}
	for i, id := range r.suite.Rows {
		source, repeats := r.suite.Aliases[i]
		if !repeats {
			source = Alias{Row: i, Arms: arms}
		}
		byKey[id.Key()] = source
	}
	return lists.Map(set.Rows, func(row measure.Row) Alias { return byKey[row.Key()] })
}

func (t *timing) tooShort(budget, needed time.Duration) {
	t.say(fmt.Sprintf("at this host's noise, settling every row would take %s (--budget %s), and the budget is %s; the worst-looking rows come first",
		show.Time(needed), show.Budget(needed), budget.Round(time.Second)))
}

// calibrate has the harness choose a row's settings, or adopt the stored ones.
func (t *timing) calibrate(ctx context.Context, index int) (err error) {
	row := &t.set.Rows[index]
	if t.calibrated[index] || row.Ruler || t.suite.Calibrate == nil {
		return nil
	}
	t.calibrated[index] = true
	if row.Settings, err = t.suite.Calibrate(ctx, t.sources[index].Row, row.Settings); err != nil {
		return fmt.Errorf("%s: %w", row.ID, err)
	}
	return nil
}

// reconsider lets the harness change a row's settings by what its first round showed,
// which spares most rows a pilot. It reports whether they changed.
func (t *timing) reconsider(ctx context.Context, index int) (changed bool, err error) {
	row := &t.set.Rows[index]
	if t.reconsidered[index] || len(row.Runs) > 0 || row.Ruler || t.suite.Calibrate == nil {
		return false, nil
	}
	before := row.Settings
	if row.Settings, err = t.suite.Calibrate(ctx, t.sources[index].Row, nil); err != nil {
		return false, fmt.Errorf("%s: %w", row.ID, err)
	}
	t.reconsidered[index] = true
	return !maps.Equal(before, row.Settings), nil
}

func (t *timing) finished(round journal.Round) error {
	if t.set.Rounds(round.Row) == 1 {
		round.Settings = t.set.Rows[round.Row].Settings
	}
	if turns := t.set.Rows[round.Row].Turns; turns != t.storedTurns[round.Row] {
		round.Turns, t.storedTurns[round.Row] = turns, turns
	}
	round.Restart, t.restarted[round.Row] = t.restarted[round.Row], false
	if t.writer != nil {
		if err := t.writer.Write(round); err != nil {
			t.unsaved = true
			return err
		}
	}
	if t.Progress == nil || t.set.Rows[round.Row].Ruler || time.Since(t.reported) < progressEvery {
		return nil
	}
	if t.writer != nil {
		// Nobody may see a round that a power cut could still take back.
		if err := t.writer.Flush(); err != nil {
			return err
		}
	}
	p := Progress{Message: "measuring", Rounds: t.set.MostRounds(), Elapsed: t.scheduler.Elapsed()}
	p.Open, p.Remaining = t.scheduler.Status()
	if unseen := t.scheduler.Unscreened(); unseen > 0 {
		p.Message = "screening, with " + report.Plural(unseen, "row") + " to go"
	}
	// Watching intervals, and stopping if they please, would break a plain t interval.
	if design := t.set.Design; design.FixedRounds == 0 || design.Interrupted {
		pairs, _ := compare.Arms(t.set, compare.Primary)
		p.Results = decide.Tabulate(t.set, pairs, t.judge.Margin, t.judge.Alpha).Figures()
	}
	t.report(p)
	t.reported = time.Now()
	return nil
}
