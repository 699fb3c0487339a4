package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/scrub"
)

// bundleReport is the part of report.json that decides the job.
type bundleReport struct {
	Verdict, Finding, Failure string
	Rows                      []struct{}
	Hypotheses                []struct{ ID, Result string }
	Omitted                   []struct{ Name, Reason string }
	Experiments               []struct{ Unlike []string }
}

func readReport(bundle string) (r bundleReport, err error) {
	data, err := os.ReadFile(filepath.Join(bundle, "report.json"))
	return r, cmp.Or(err, json.Unmarshal(data, &r))
}

// verdictStatus is perfnb's exit status for each verdict.
var verdictStatus = map[string]int{verdictNone: statusPass, verdictPass: statusPass, verdictFail: statusFail, verdictInconclusive: statusInconclusive}

// runPerfnb runs a command that prints Markdown and writes bundle. It gives a
// verdict only if the exit status and the bundle agree on one.
func runPerfnb(ctx context.Context, dir, bundle string, args []string) result {
	self, err := os.Executable()
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(bundle), 0o777)); err != nil {
		return errorResult(err)
	}
	var markdown, log bytes.Buffer
	public := &jobLog{out: os.Stderr, log: scrub.NewLog(args...)}
	cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(self), "perfnb"), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &markdown, io.MultiWriter(public, &log)
	// An interrupt lets perfnb remove its worktrees and write what it has.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
	runErr := cmd.Run()
	public.flush(len(public.held))

	found, readErr := readReport(bundle)
	r := found.result(markdown.String())
	status, known := verdictStatus[r.verdict]
	switch {
	case found.Failure != "" && r.markdown != "":
		r.verdict, r.finding = verdictError, found.Failure
	case ctx.Err() != nil:
		return errorResult(errors.New("the job was cancelled, or ran out of time"))
	case readErr != nil || !known || status != cmd.ProcessState.ExitCode():
		return errorResult(fmt.Errorf("perfnb gave no verdict (%w)\n%s", cmp.Or(runErr, readErr, errors.New("exit status 0")), &log), args...)
	}
	return r
}

func (r bundleReport) result(markdown string) result {
	if r.Verdict == "" {
		return result{verdict: verdictNone, finding: r.Finding, markdown: markdown}
	}
	return result{verdict: r.Verdict, finding: r.Finding, markdown: markdown, obstacles: r.obstacles(), comparedNothing: len(r.Rows) == 0}
}

// obstacles lists what keeps the report from PASS, other than noise.
func (r bundleReport) obstacles() (obstacles []string) {
	var missing []string
	for _, row := range r.Omitted {
		if name := "`" + row.Name + "`"; row.Reason == "missing" && !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		obstacles = append(obstacles, fmt.Sprintf("The base has benchmarks that could not be compared: %s. Restore them or, if they are meant to go, name them in %s.",
			report.List(missing, maxNames), inputName("exclude")))
	}
	for _, e := range r.Experiments {
		if len(e.Unlike) > 0 {
			obstacles = append(obstacles, fmt.Sprintf("The two sides may not do the same work in `%s`. The report says what to add to %s.", e.Unlike[0], inputName("args")))
		}
	}
	for _, h := range r.Hypotheses {
		if r.Verdict == verdictInconclusive && h.Result == "refuted" {
			obstacles = append(obstacles, fmt.Sprintf("The hypothesis `%s` is refuted, so this is more than noise. The report says what to do.", h.ID))
		}
	}
	return obstacles
}

// maxNames is how many benchmarks a notice lists.
const maxNames = 10
