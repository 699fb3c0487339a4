package jmh

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/perfnb/perfnb/internal/lists"
)

// The settings of a row. Those of the warm-up apply to the arms that leave it to perfnb.
const (
	warmupsSetting    = "warm-up iterations"
	warmupTimeSetting = "warm-up iteration time"
	straysSetting     = "stray threads"
	briefSetting      = "iteration time"
)

// JMH's own warm-up is five iterations of ten seconds (runner/Defaults.java).
const (
	maxWarmupTime = 10 * time.Second
	maxWarmup     = 5 * maxWarmupTime
)

// adjustable reports whether the warm-up may be lengthened: by more iterations
// or, if the user gave only their number, by longer ones. JMH would run no more
// than five of a length that the user gave, so that case is left alone.
func (b benchmark) adjustable() bool { return b.DefaultWarmupTime && b.Warmups > 0 }

func (r *row) adjustable() bool { return slices.ContainsFunc(r.on, benchmark.adjustable) }

// calibrate implements [runners.Suite.Calibrate]. All arms get the warm-up that
// the slowest to settle needs, since a cold arm would lose to a warm one.
func (r *runner) calibrate(ctx context.Context, index int, stored map[string]string) (map[string]string, error) {
	row := &r.rows[index]
	if stored == nil && row.calibrated {
		return maps.Clone(row.settings), nil
	}
	settings := maps.Clone(stored)
	final := true
	if stored == nil {
		settings, final = r.chooseSettings(ctx, index)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !final {
		return settings, nil
	}
	if err := row.adopt(settings); err != nil {
		return nil, err
	}
	return maps.Clone(settings), nil
}

// chooseSettings runs the row on each arm, and returns its settings. They are not final
// if the first round is to show whether the effort's warm-up is enough.
func (r *runner) chooseSettings(ctx context.Context, index int) (settings map[string]string, final bool) {
	row := &r.rows[index]
	var needed time.Duration
	first := row.curves == nil
	if first {
		needed = r.briefWarmup(ctx, index)
	}
	brief := needed > 0
	if final = brief || !first || (!r.mayBeBrief(index) && r.harness.Warmup == 0) || row.on[0].Iterations < lookAhead-1; !final {
		row.curves = map[int][]float64{}
	} else if !brief {
		needed = r.neededWarmup(ctx, index, func(arm, n int) ([]float64, time.Duration) { return r.pilot(ctx, index, arm, n) })
	}
	settings, longer := map[string]string{}, false
	if row.strays {
		settings[straysSetting] = "halted"
	}
	if brief {
		row.shorten()
		settings[briefSetting] = briefPlan.IterationTime.String()
	}
	for _, b := range row.on {
		if !b.adjustable() {
			continue
		}
		needed := max(needed, time.Duration(b.Warmups)*b.WarmupTime)
		longer = longer || needed > time.Duration(b.Warmups)*b.WarmupTime
		if b.DefaultWarmups {
			settings[warmupsSetting] = strconv.Itoa(int(needed / b.WarmupTime))
		} else if settings[warmupTimeSetting] == "" {
			each := min(needed/time.Duration(b.Warmups), maxWarmupTime)
			settings[warmupTimeSetting] = each.Round(time.Millisecond).String()
		}
	}
	if len(settings) == 0 {
		return nil, final
	}
	if longer {
		r.say(fmt.Sprintf("%s was still speeding up, so its forks warm up for %s", shortName(row.id), needed))
	}
	return settings, final
}

// neededWarmup returns how long the row's slowest arm takes to settle.
func (r *runner) neededWarmup(ctx context.Context, index int, pilot func(arm, n int) ([]float64, time.Duration)) (needed time.Duration) {
	for arm, b := range r.rows[index].on {
		if !b.adjustable() {
			_ = r.host.fork(ctx, r.arms[arm], r.trial(index, arm)) // only to find stray threads
			continue
		}
		// All arms get the longest warm-up, so start from what the earlier ones need.
		given := max(b.Warmups, int(needed/b.WarmupTime))
		if curve := r.rows[index].curves[arm]; curve != nil && coldIterations(curve) <= given {
			continue
		}
		limit := maxWarmup
		if !b.DefaultWarmups {
			limit = min(limit, time.Duration(b.Warmups)*maxWarmupTime)
		}
		count := neededWarmups(given, limit, func(n int) ([]float64, time.Duration) { return pilot(arm, n) })
		needed = time.Duration(count) * b.WarmupTime
	}
	return needed
}

// pilot runs a fork of n warm-up iterations. It returns the cost of an operation
// in each and an iteration's usual length, or nothing if the fork fails.
func (r *runner) pilot(ctx context.Context, row, arm, n int, flags ...string) ([]float64, time.Duration) {
	request := r.trial(row, arm)
	request.Warmups, request.flags = n, slices.Concat(request.flags, flags)
	if r.host.fork(ctx, r.arms[arm], request) != nil {
		return nil, 0
	}
	costs, lengths, err := readWarmup(r.host.out, request.Name)
	if err != nil || len(costs) != n {
		return nil, 0
	}
	slices.Sort(lengths)
	// Whole multiples leave out JMH's work between iterations, but not a slow operation.
	return request.costs(costs), max(request.WarmupTime, lengths[n/2].Round(request.WarmupTime))
}

// costs turns the scores of iterations into the costs of an operation.
func (b benchmark) costs(scores []float64) []float64 {
	if b.Mode == "thrpt" {
		return lists.Map(scores, func(score float64) float64 { return 1 / score })
	}
	return scores
}

// adopt makes the row's later forks follow the settings.
func (r *row) adopt(settings map[string]string) error {
	if settings[briefSetting] != "" {
		r.shorten()
	}
	for i := range r.on {
		var err error
		switch b := &r.on[i]; {
		case !b.adjustable():
		case b.DefaultWarmups && settings[warmupsSetting] != "":
			b.Warmups, err = strconv.Atoi(settings[warmupsSetting])
		case !b.DefaultWarmups && settings[warmupTimeSetting] != "":
			b.WarmupTime, err = time.ParseDuration(settings[warmupTimeSetting])
		}
		if err != nil {
			return fmt.Errorf("the stored warm-up of %s is damaged: %w", r.id, err)
		}
	}
	r.calibrated, r.curves, r.settings, r.strays = true, nil, settings, r.strays || settings[straysSetting] != ""
	return nil
}
