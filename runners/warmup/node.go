package warmup

import (
	"context"
	_ "embed" // The driver is a source file.
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/process"
)

//go:embed js/driver.cjs
var nodeDriver string

// nodeBatch is added to a workload that defines only run. It does not add the
// results up, so that run may return any value.
const nodeBatch = `
function batch(calls, seed) {
  const first = batch.next | 0;
  batch.next = (first + calls) | 0;
  let result = seed;
  for (let call = 0; call < calls; call++) {
    result = batch.sink = run((first + call) | 0);
  }
  return result;
}`

// nodeTies is how many readings the driver takes to align its clock with the log's.
const nodeTies = 3

func definesInJavaScript(source, name string) bool {
	return regexp.MustCompile(`(?m)^[^/\n]*\b(function\s+` + name + `\s*\(|(const|let|var)\s+` + name + `\s*=)`).MatchString(source)
}

func buildNode(ctx context.Context, a Arm, j job) (*program, error) {
	source := a.JavaScript
	if !definesInJavaScript(source, "batch") {
		if !definesInJavaScript(source, "run") {
			return nil, errors.New("the JavaScript workload must define `function run(x)` or `function batch(calls, seed)`")
		}
		source += nodeBatch
	}
	version, err := process.Output(ctx, process.Command{Args: []string{"node", "--version"}, Timeout: j.timeout})
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("JavaScript needs Node on PATH: %w", err)
	} else if err != nil {
		return nil, err
	}
	in := func(name string) string { return filepath.Join(j.dir, name) }
	driver, workload, log, trace := in("driver.cjs"), in("workload.js"), in("v8.log"), in("trace.txt")
	if err := errors.Join(os.WriteFile(driver, []byte(nodeDriver), 0o666), os.WriteFile(workload, []byte(source), 0o666)); err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"node"}, a.Flags, []string{
		"--log-code", "--log-deopt", "--no-logfile-per-isolate", "--logfile=" + log,
		"--trace-opt", "--redirect-code-traces", "--redirect-code-traces-to=" + trace, driver,
	}, j.args(), []string{workload})
	node := strings.TrimSpace(string(version))
	return &program{
		detail: describe("Node "+node, a.Flags), identity: nodeDriver, environment: []measure.Fact{{Name: "Node", Value: node}},
		run: j.driver(args, func(origin int64) ([]measure.Event, bool, error) {
			ties, err := readClock(j.clockFile()+".ties", nodeTies)
			if err != nil {
				return nil, false, err
			}
			// A missing log shows as one that cannot be aligned with the clock, and there
			// is no trace if nothing was optimised.
			logged, _ := os.ReadFile(log)
			traced, _ := os.ReadFile(trace)
			events, watched := parseV8(string(logged), string(traced), ties, origin)
			return events, watched, errors.Join(os.RemoveAll(log), os.RemoveAll(trace))
		}),
	}, nil
}
