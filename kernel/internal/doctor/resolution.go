package doctor

import (
	"context"
	"math"
	"os"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench"
	"github.com/perfnb/perfnb/runners/process"
)

// Resolution says how small an effect the host's noise lets through.
type Resolution struct {
	Design report.Design `json:"design"`
	// Seconds is how long each process is timed for.
	Seconds float64 `json:"seconds"`
	// Spread is the standard deviation of the rounds' log ratios.
	Spread  float64  `json:"spread"`
	Effects []Effect `json:"effects"`
}

// Effect is the smallest effect, as a fraction, that a number of rounds can show.
type Effect struct {
	Rounds int     `json:"rounds"`
	Effect float64 `json:"effect"`
}

const probeRounds, probeIterations, benchmarkRounds = 50, 20, 30

// Probe does a fixed amount of work.
func Probe() error {
	for _, ruler := range host.Rulers {
		if _, err := host.ReadRuler(ruler, probeIterations); err != nil {
			return err
		}
	}
	return nil
}

// sameCommand is a harness that runs one command on both arms.
type sameCommand []string

func (t sameCommand) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	return &runners.Suite{
		Arms: []measure.Arm{{Name: "base"}, {Name: "head"}},
		Rows: []measure.ID{{Name: "identical work"}},
		Measure: func(ctx context.Context, _, _ int) ([]runners.Reading, error) {
			usage, err := process.Run(ctx, process.Command{Args: t})
			return []runners.Reading{{Metric: measure.Metric{Name: "time", Unit: "s", Primary: true}, Values: []float64{usage.Wall.Seconds()}}}, err
		},
	}, nil
}

// benchmark parses text, which a busy host disturbs as it does most code.
var benchmark = gobench.Snippets{Time: 50 * time.Millisecond, Source: `text := []byte("{\"name\": \"perfnb\", \"sizes\": [1, 20, 300], \"quick\": true}")
-- base --
return json.Valid(text)
-- head --
return json.Valid(text)
`}

// measureDesigns measures a Go benchmark against itself, in each design that the host allows.
func measureDesigns(ctx context.Context, progress func(runners.Progress)) (designs []Resolution, err error) {
	harness := benchmark
	if harness.Dir, err = os.MkdirTemp("", "perfnb-doctor-"); err != nil { // a module here might not build
		return nil, err
	}
	defer os.RemoveAll(harness.Dir)
	for _, lockstep := range []runners.Lockstep{runners.LockstepOn, runners.LockstepOff} {
		r, err := measureResolution(ctx, runners.Experiment{Harness: harness, Rounds: benchmarkRounds, Lockstep: lockstep, Layouts: new(0)}, progress)
		if err != nil {
			return designs, err
		}
		if r.Seconds = harness.Time.Seconds(); lockstep == runners.LockstepOff || r.Design == report.Lockstep {
			designs = append(designs, r)
		}
	}
	return designs, nil
}

// measureResolution runs an experiment whose arms do the same.
func measureResolution(ctx context.Context, experiment runners.Experiment, progress func(runners.Progress)) (Resolution, error) {
	experiment.Name = "doctor"
	set, err := runners.Run(ctx, experiment, runners.Options{Progress: progress})
	if err != nil {
		return Resolution{}, err
	}
	pairs, _ := compare.Arms(set, compare.Primary)
	base, head := pairs[0].Estimate.Base, pairs[0].Estimate.Head
	ratios := make([]float64, len(base.Values))
	for i := range ratios {
		ratios[i] = math.Log(base.Values[i] / head.Values[i])
	}
	r := Resolution{Design: report.Processes, Seconds: float64(base.Mean)}
	if turns := set.Rows[pairs[0].Row].Turns; turns != nil {
		r.Design, _ = decide.DesignOf(*turns)
	}
	r.Spread, err = stats.StandardDeviationSample(ratios)
	for _, rounds := range []int{infer.FirstLook, 16, 100, 1000} {
		r.Effects = append(r.Effects, Effect{rounds, infer.Reach(r.Spread, rounds, decide.DefaultAlpha)})
	}
	return r, err
}
