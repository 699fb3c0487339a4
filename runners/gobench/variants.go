package gobench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/snippet"
	"github.com/perfnb/perfnb/runners/process"
)

// ask runs the driver and returns its answer. See driver/driver.go.
func (b *builtSnippets) ask(ctx context.Context, row, arm int, benchtime string, layout int64) (_ string, usage process.Usage, err error) {
	output, seat := b.binary+".out", lockstep.SeatOf(ctx)
	if seat != nil {
		output = filepath.Join(seat.Dir, "out")
	}
	defer os.Remove(output)
	env := slices.Concat(b.Env, roundVariables(ctx, layout), []string{"PERFNB_VARIANT=" + strconv.Itoa(arm), "PERFNB_TIME=" + benchtime, "PERFNB_OUTPUT=" + output})
	for name, value := range b.rows[row].Params {
		env = append(env, "PERFNB_PARAM_"+name+"="+value)
	}
	cmd := process.Command{Args: []string{b.linker.Path(b.binary, layout)}, Dir: b.Dir, Env: env, Timeout: seat.Stretch(b.Timeout)}
	seat.While(func() { usage, err = process.Measure(ctx, cmd, false) })
	if failed, ok := errors.AsType[*process.Error](err); ok {
		failed.Program, failed.Output = "variant "+strconv.Quote(b.variants[arm].Name), citeLines(failed.Output)
	}
	if err != nil {
		return "", usage, err
	}
	answer, err := os.ReadFile(output)
	if err != nil {
		return "", usage, fmt.Errorf("variant %q ended the process before it was measured; it must not call os.Exit or return from the setup", b.variants[arm].Name)
	}
	return string(answer), usage, nil
}

func (b *builtSnippets) measure(ctx context.Context, row, arm int, benchtime string, layout int64) (pace.Sample, error) {
	answer, usage, err := b.ask(ctx, row, arm, benchtime, layout)
	if err != nil {
		return pace.Sample{}, err
	}
	var warmup, timed struct{ n, nanoseconds, bytes, allocs uint64 }
	_, err = fmt.Sscan(answer, &warmup.n, &warmup.nanoseconds, &warmup.bytes, &warmup.allocs, &timed.n, &timed.nanoseconds, &timed.bytes, &timed.allocs)
	if err != nil || warmup.n == 0 || timed.n == 0 {
		return pace.Sample{}, fmt.Errorf("variant %q did not finish its loop; it must not break out of it or call runtime.Goexit", b.variants[arm].Name)
	}
	// As in `go test`, counts are rounded down, which drops the runtime's own.
	return pace.Sample{N: int(timed.n), Usage: usage, Readings: []measure.Reading{
		{
			Metric: metric("ns/op"),
			Values: []float64{float64(timed.nanoseconds) / float64(timed.n)},
			Warmup: []float64{float64(warmup.nanoseconds) / float64(warmup.n)},
		},
		{Metric: metric("B/op"), Values: []float64{float64(timed.bytes / timed.n)}},
		{Metric: metric("allocs/op"), Values: []float64{float64(timed.allocs / timed.n)}},
	}}, nil
}

// metric describes a unit of package testing.
func metric(unit string) measure.Metric {
	if unit == "ns/op" {
		return measure.Metric{Name: "time", Unit: unit, Primary: true}
	}
	return measure.Metric{Name: unit, Unit: unit, Exact: true}
}

// sameResult runs each variant once in a fresh process, so that none sees what
// another did to the setup's data.
func (b *builtSnippets) sameResult(ctx context.Context) error {
	if !b.returns {
		return errors.New("the variants return nothing to compare; end each with `return` and its result")
	}
	return snippet.CompareResults(b.rows, b.variants, func(row, variant int) (string, error) {
		answer, _, err := b.ask(ctx, row, variant, "", 0)
		return answer, err
	}, firstDifference)
}

// firstDifference shortens two texts to the neighbourhood of where they part.
func firstDifference(a, b string) (string, string) {
	const around = 40
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	excerpt := func(s string) string {
		if len(s) > same+around {
			s = s[:same+around] + "…"
		}
		if same > around {
			s = "…" + s[same-around:]
		}
		return strings.ToValidUTF8(s, "")
	}
	return excerpt(a), excerpt(b)
}
