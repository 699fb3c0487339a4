// Package interpreted measures variants of Python or JavaScript code.
package interpreted

import (
	"cmp"
	"context"
	_ "embed" // for the drivers
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/excerpt"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/external"
	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/internal/python"
	"github.com/perfnb/perfnb/runners/internal/snippet"
)

var (
	//go:embed drivers/perfnb_snippet.py
	pythonDriver []byte
	//go:embed drivers/snippet.cjs
	nodeDriver []byte
)

// Language is one that snippets can be written in.
type Language string

// The languages.
const (
	Python Language = "python"
	Node   Language = "node"
)

// Snippets compares variants that are typed as text. Each is the body of a function, whose
// call is one operation. It offers the check "same-result": that all return the same.
type Snippets struct {
	Language Language `json:"language"`
	// Name names the rows. The default is "snippet".
	Name string `json:"name,omitempty"`
	// Source is shared setup, and then each variant under a line "-- NAME --". FirstLine
	// is the number that errors give to its first line.
	Source    string `json:"source"`
	FirstLine int    `json:"first_line,omitempty"`
	// Params makes a row of each combination of values. Each is a variable: a number or a
	// Boolean if all its values are, and otherwise a string.
	Params map[string][]string `json:"params,omitempty"`
	// Interpreter is the program. By default it is node, or the Python of Dir's .venv, or python3.
	Interpreter string `json:"interpreter,omitempty"`
	// Dir is the working folder, whose modules the code may import.
	Dir string `json:"dir,omitempty"`
	// Time is how long each process measures. The default depends on the effort.
	Time time.Duration `json:"time,omitempty"`
	// Env holds NAME=VALUE entries, and Timeout ends a process that hangs.
	Env     []string      `json:"env,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// job is what a driver reads. It is given the job's file and the one to answer in, and then
// "result" if it should describe one call's result and time nothing.
type job struct {
	Setup, Variant snippet.Section
	Params         map[string]any
}

// Build implements [runners.Harness].
func (s Snippets) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	cell, err := snippet.Parse(s.Source, s.FirstLine)
	if err != nil {
		return nil, err
	}
	rows, err := snippet.Rows(cmp.Or(s.Name, "snippet"), s.Params)
	if err != nil {
		return nil, err
	}
	title, driver, version, err := s.driver(ctx, workspace.Dir)
	if err = cmp.Or(err, external.Check(title, len(cell.Variants), "", workspace)); err != nil {
		return nil, err
	}
	tool := external.Tool{Name: title + " snippets", Time: external.ProcessTime(s.Time, workspace.Effort), Env: s.Env, Timeout: s.Timeout, Clock: external.Timed}
	jobs, runs := make([][]string, len(cell.Variants)), make([]external.Run, len(cell.Variants))
	for arm, variant := range cell.Variants {
		tool.Arms = append(tool.Arms, external.Arm{Name: variant.Name, Dir: s.Dir})
		for row, id := range rows {
			data, _ := json.Marshal(job{cell.Setup, variant, s.variables(id)}) // It is all text and finite numbers.
			jobs[arm] = append(jobs[arm], filepath.Join(workspace.Dir, fmt.Sprintf("job-%d-%d", arm, row)))
			if err := os.WriteFile(jobs[arm][row], data, 0o600); err != nil {
				return nil, err
			}
		}
	}
	resultFile := filepath.Join(workspace.Dir, "result")
	once := func(row, arm int) []string { return append(driver[:2:2], jobs[arm][row], resultFile, "result") }
	tool.List = func(_ context.Context, arm int, run external.Run, _ func(string) bool) (all []external.Benchmark, _ error) {
		runs[arm] = run
		for row, id := range rows {
			all = append(all, external.Benchmark{ID: id, State: presence.Runs, Once: once(row, arm), Measure: measurer(append(driver[:2:2], jobs[arm][row]))})
		}
		return all, nil
	}
	suite, err := tool.Build(ctx, workspace)
	if err != nil {
		return nil, err
	}
	suite.Discovered, suite.Artifacts["source"], suite.Environment = false, digest.Strings(s.Source, version), []measure.Fact{{Name: title, Value: version}}
	suite.Subject[0].Value = tool.Time.String() + ", after as long a warm-up"
	suite.Checks = map[string]func(context.Context) error{snippet.SameResult: func(ctx context.Context) error {
		return snippet.CompareResults(rows, cell.Variants, func(row, arm int) (string, error) {
			_, err := runs[arm](ctx, once(row, arm)...)
			result, missing := os.ReadFile(resultFile)
			if text := string(result); err == nil && (text == "None" || text == "undefined") {
				err = fmt.Errorf("%s returns nothing to compare; end it with return and its result", cell.Variants[arm].Name)
			}
			return string(result), cmp.Or(err, missing)
		}, func(a, b string) (string, string) { return excerpt.Ends(a, 200), excerpt.Ends(b, 200) })
	}}
	return suite, nil
}

// driver installs the language's, and returns the interpreter and the script.
func (s Snippets) driver(ctx context.Context, dir string) (title string, command []string, version string, err error) {
	var program, script string
	switch s.Language {
	case Python:
		title, program = "Python", python.Find(s.Interpreter, s.Dir, nil)
		script, err = python.WriteDriver(dir, "perfnb_snippet.py", pythonDriver)
	case Node:
		title, program, script = "Node.js", cmp.Or(s.Interpreter, "node"), filepath.Join(dir, "snippet.cjs")
		err = os.WriteFile(script, nodeDriver, 0o600)
	default:
		err = fmt.Errorf("the language must be python or node, not %q", s.Language)
	}
	if err == nil {
		version, err = external.Version(ctx, s.Dir, "Install "+title+", or name its program with --interpreter", program, "--version")
	}
	return title, []string{program, script}, version, err
}

// variables gives a row's parameters the one type that all the values of each have.
func (s Snippets) variables(id measure.ID) map[string]any {
	variables := map[string]any{}
	for name, value := range id.Params {
		variables[name] = json.RawMessage(value)
		for _, other := range s.Params[name] {
			var number json.Number
			if other != "true" && other != "false" && (json.Unmarshal([]byte(other), &number) != nil || number.String() != other) {
				variables[name] = value
			}
		}
	}
	return variables
}

func measurer(args []string) func(context.Context, external.Run, string) ([]runners.Reading, error) {
	return func(ctx context.Context, run external.Run, dir string) ([]runners.Reading, error) {
		answer := filepath.Join(dir, "times")
		if _, err := run(ctx, append(args[:len(args):len(args)], answer)...); err != nil {
			return nil, err
		}
		reading := runners.Reading{Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}}
		if data, _ := os.ReadFile(answer); json.Unmarshal(data, &reading.Values) != nil {
			return nil, errors.New("it ended its process, or waits for what never comes; let it return")
		}
		return []runners.Reading{reading}, nil
	}
}
