package doctor

import (
	"context"
	"math"

	"github.com/montanaflynn/stats"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/process"
)

// Resolution says how small an effect the host's noise lets through.
type Resolution struct {
	// Seconds is how long the timed process takes.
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

const probeRounds, probeIterations = 50, 20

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

// measureResolution measures a command that calls [Probe] against itself.
func measureResolution(ctx context.Context, probe []string, progress func(runners.Progress)) (Resolution, error) {
	set, err := runners.Run(ctx, runners.Experiment{Name: "doctor", Harness: sameCommand(probe), Rounds: probeRounds}, runners.Options{Progress: progress})
	if err != nil {
		return Resolution{}, err
	}
	pairs, _ := compare.Arms(set, compare.Primary)
	base, head := pairs[0].Estimate.Base, pairs[0].Estimate.Head
	ratios := make([]float64, len(base.Values))
	for i := range ratios {
		ratios[i] = math.Log(base.Values[i] / head.Values[i])
	}
	r := Resolution{Seconds: float64(base.Mean)}
	r.Spread, err = stats.StandardDeviationSample(ratios)
	for _, rounds := range []int{infer.FirstLook, 16, 100, 1000} {
		r.Effects = append(r.Effects, Effect{rounds, infer.Reach(r.Spread, rounds, decide.DefaultAlpha)})
	}
	return r, err
}
