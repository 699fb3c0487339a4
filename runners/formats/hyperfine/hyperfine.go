// Package hyperfine reads the JSON that hyperfine writes with --export-json.
package hyperfine

import (
	"fmt"
	"math"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

type result struct {
	Command            string
	Parameters         map[string]string
	Mean, User, System *textfile.Float
	Times              []textfile.Float
	Memory             []textfile.Float `json:"memory_usage_byte"`
	// ExitCodes has null for a run that a signal ended.
	ExitCodes []*textfile.Int `json:"exit_codes"`
}

// Parse reads an export. Each command is a row and each run is a process. Runs
// that exited with an error are left out and become a failed check.
func Parse(data []byte) (*measure.Set, error) {
	exports, err := textfile.JSON[struct{ Results []result }](data)
	if err != nil {
		return nil, err
	}
	b := collect.New("hyperfine JSON")
	for _, e := range exports {
		occurrences := collect.Occurrences{}
		for i, r := range e.Results {
			if r.Command == "" || (len(r.Times) == 0 && r.Mean == nil) {
				return nil, fmt.Errorf(`result %d lacks a "command" or its "times"; use the file as hyperfine wrote it`, i+1)
			}
			id := measure.ID{Name: r.Command, Params: r.Parameters}
			r.addTo(b, collect.Key{ID: id, Setup: occurrences.Next(id.Key())})
		}
	}
	return b.Set()
}

func failed(exitCode *textfile.Int) bool { return exitCode == nil || *exitCode != 0 }

func (r *result) processes(values []textfile.Float) []measure.Process {
	var processes []measure.Process
	for run, value := range values {
		if run >= len(r.ExitCodes) || !failed(r.ExitCodes[run]) {
			processes = append(processes, collect.Single(float64(value))...)
		}
	}
	return processes
}

func (r *result) addTo(b *collect.Builder, key collect.Key) {
	wall := measure.Series{Metric: measure.Metric{Name: "time", Unit: "s", Primary: true}, Processes: r.processes(r.Times)}
	memory := measure.Series{Metric: measure.Metric{Name: "peak memory", Unit: "B"}, Processes: r.processes(r.Memory)}
	if failures := len(lists.Filter(r.ExitCodes, failed)); failures > 0 {
		b.Fail(key.String(), fmt.Sprintf("%d of its %d runs had a non-zero exit code and are left out", failures, len(r.ExitCodes)),
			"Mend the command; or, if that exit code is expected, end it with `|| true`.")
		// hyperfine's means include the failed runs.
		b.Add(key, wall, memory)
		return
	}
	mean := func(value *textfile.Float) *measure.Summary {
		return collect.Summarize(value.Value(), math.NaN(), len(r.Times))
	}
	if wall.Summary = mean(r.Mean); wall.Summary == nil && len(r.Times) == 0 {
		wall.Processes = collect.Single(r.Mean.Value())
	}
	b.Add(key, wall,
		measure.Series{Metric: measure.Metric{Name: "user time", Unit: "s"}, Summary: mean(r.User)},
		measure.Series{Metric: measure.Metric{Name: "system time", Unit: "s"}, Summary: mean(r.System)},
		memory)
}
