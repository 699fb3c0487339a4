package runners

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/internal/snippet"
	"github.com/perfnb/perfnb/runners/process"
)

// The shell's statuses for a command that it could not start.
const cannotExecute, notFound = 126, 127

// RunChecks runs the correctness checks among the hypotheses, for a set that
// was read from files. [Run] does so itself.
func RunChecks(ctx context.Context, hypotheses []verdict.Hypothesis) ([]measure.Check, error) {
	return runChecks(ctx, hypotheses, &Suite{}, func(string) {})
}

// runChecks prefers a harness's own check to a shell command of the same name.
// A command that cannot start or finish is an error: it says nothing about the change.
func runChecks(ctx context.Context, hypotheses []verdict.Hypothesis, suite *Suite, say func(string)) ([]measure.Check, error) {
	var checks []measure.Check
	for _, h := range hypotheses {
		command := h.Command()
		if command == "" || slices.ContainsFunc(checks, func(c measure.Check) bool { return c.Command == command }) {
			continue
		}
		say("checking " + h.ID())
		var err error
		if check, ok := suite.Checks[command]; ok {
			if err = check(ctx); errors.Is(err, snippet.ErrNoResult) {
				return nil, err
			}
		} else {
			daemons := &observe.Log{}
			_, err = process.Run(observe.With(ctx, daemons), process.Command{Args: script.Args(command), Dir: suite.Dir, Env: suite.Env, Timeout: suite.Timeout})
			daemons.Close() // none may run beside the rounds
			exit, ran := errors.AsType[*process.Error](err)
			if err != nil && (!ran || exit.ExitCode == cannotExecute || exit.ExitCode == notFound) {
				return nil, fmt.Errorf("check %s could not start; correct its command: %w", h.ID(), err)
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if exit, ran := errors.AsType[*process.Error](err); ran && exit.TimedOut {
			return nil, fmt.Errorf("check %s did not finish; mend it, or raise --timeout: %w", h.ID(), script.Blame("`"+command+"`", err))
		}
		check := measure.Check{Command: command, Passed: err == nil}
		if err != nil {
			check.Output = err.Error()
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// maxHypothesesSize is the size limit of a file of hypotheses, in bytes.
const maxHypothesesSize = 1 << 20

// ReadHypotheses parses a text file of hypotheses, in any common encoding.
func ReadHypotheses(path string) ([]verdict.Hypothesis, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxHypothesesSize {
		return nil, fmt.Errorf("%s is over 1 MiB, the limit for hypotheses; check that it is the right file", path)
	}
	data, err := textfile.Read(path, os.Stdin)
	if err != nil {
		return nil, fmt.Errorf("cannot read hypotheses from %s: %w", path, err)
	}
	return verdict.Parse(path, string(data))
}
