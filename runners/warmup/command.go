package warmup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/series"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/process"
)

func buildCommand(a Arm, j job) (*program, error) {
	if len(a.Flags) > 0 {
		return nil, errors.New("flags apply to Java, JavaScript and Go; put a command's flags in the command")
	}
	path, err := exec.LookPath(a.Command[0])
	if err != nil {
		return nil, err
	}
	// The program, and any script or data that it is given, determine the results.
	var sums []string
	for _, name := range append([]string{path}, a.Command[1:]...) {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			sum, err := digest.File(name)
			if err != nil {
				return nil, err
			}
			sums = append(sums, sum)
		}
	}
	return &program{
		detail: strings.Join(a.Command, " "), identity: digest.Strings(sums...),
		run: func(ctx context.Context) (recording, error) { return runCommand(ctx, a, j) },
	}, nil
}

func runCommand(ctx context.Context, a Arm, j job) (recording, error) {
	var out strings.Builder
	usage, err := process.Run(ctx, process.Command{Args: a.Command, Timeout: j.timeout, Stdout: &out})
	if err != nil {
		return recording{}, err
	}
	set, err := series.Parse([]byte(out.String()), cmp.Or(a.Unit, "s"))
	if err != nil {
		return recording{}, fmt.Errorf("the command must print one time a line, and anything else on standard error. Its output: %w", err)
	}
	s := set.Rows[0].Series[0]
	times := s.Processes[0].Values
	if len(set.Rows) > 1 || len(s.Processes) > 1 || len(times) < minBatches {
		return recording{}, fmt.Errorf("the command must print one series of at least %d times, one a line", minBatches)
	}
	factor, _ := measure.Convert(s.Metric.Unit, speedUnit)
	total := 0.0
	for i := range times {
		times[i] *= factor
		total += times[i] / 1e9
	}
	// Twice the wall time allows for rounding, and still catches a wrong unit.
	if total > 2*usage.Wall.Seconds() {
		return recording{}, fmt.Errorf("read in %s, the command's times add up to %s, but it ran for %s; say what their unit is",
			s.Metric.Unit, report.Quantity(total, "s"), report.Quantity(usage.Wall.Seconds(), "s"))
	}
	r := recording{times: times}
	// Times for one operation do not say how long the batches took.
	if !strings.Contains(s.Metric.Unit, "/") {
		r.events = []measure.Event{iterationEnd(len(times), total, false)}
	}
	return r, nil
}
