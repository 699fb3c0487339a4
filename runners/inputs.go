package runners

import (
	"context"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/process"
)

// observe lets the harness see what a set's rows read, before any is timed.
func (r *run) observe(ctx context.Context, set *measure.Set, reusing bool) (err error) {
	if r.suite.Observe == nil || r.inputs != nil {
		return nil
	}
	var rows []int
	for i, source := range r.sources(set) {
		if row := set.Rows[i]; row.Measurable() && !row.Ruler {
			rows = append(rows, source.Row)
		}
	}
	slices.Sort(rows)
	r.inputs, err = r.suite.Observe(process.Pin(ctx, r.Pin), slices.Compact(rows), reusing)
	set.Subject, set.Warnings = r.suite.Subject, lists.AddNew(set.Warnings, r.suite.Warnings...)
	return err
}

// conditions returns what must be unchanged for a new attempt's rounds to be used again.
func (r *run) conditions(fingerprint string) journal.Conditions {
	c := journal.Conditions{Fingerprint: fingerprint, Variables: observe.Environment()}
	if r.inputs != nil {
		c.Inputs = r.inputs.States
	}
	return c
}

// changedSince says why a stored attempt's files and variables are not known to be
// unchanged, or returns "".
func (r *run) changedSince(ctx context.Context, stored *journal.Attempt, fresh *measure.Set) (obstacle string, err error) {
	const namesShown = 5
	if names := observe.ChangedVariables(stored.Variables); len(names) > 0 {
		return "the environment differs in " + report.List(names, namesShown), nil
	}
	if err := r.observe(ctx, fresh, true); err != nil || r.inputs == nil {
		return "", err
	}
	switch changed := r.inputs.Changed(stored.Inputs, stored.Set.Design.Started, r.workspace); {
	case changed != "":
		return "it reads " + changed + ", which has changed", nil
	case r.inputs.Outside != "":
		return "it uses a service at " + r.inputs.Outside + ", which may have changed", nil
	case r.inputs.Untraced != "" && r.Reuse == IfUnchanged:
		return "the files that it reads are not known, since " + r.inputs.Untraced, nil
	}
	return "", nil
}
