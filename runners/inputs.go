package runners

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/process"
)

// observe lets the harness see what a set's rows read, before any is timed.
func (r *run) observe(ctx context.Context, set *measure.Set, reusing bool) (err error) {
	if r.suite.Observe == nil || r.inputs != nil && r.observed == set {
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
	if r.observed = set; r.inputs != nil {
		maps.DeleteFunc(r.inputs.States, func(path, _ string) bool { return paths.Contains(r.workspace, path) })
		if r.Shard.Count > 1 {
			set.Design.Loaded = r.inputs.Code()
		}
	}
	set.Subject, set.Warnings = r.suite.Subject, lists.AddNew(set.Warnings, r.suite.Warnings...)
	return err
}

// conditions returns what must be unchanged for a new attempt's rounds to be used again.
func (r *run) conditions(fingerprint string) journal.Conditions {
	c := journal.Conditions{Fingerprint: fingerprint, Variables: observe.Environment()}
	if r.inputs != nil {
		c.Inputs, c.AllInputs = r.inputs.States, r.inputs.Unknown == "" && len(r.exclude) == 0
	}
	return c
}

// checkInputs observes the suite as far as that is needed. It says why the files and
// variables of the attempt that might be reused are not known to be unchanged, or returns "".
func (r *run) checkInputs(ctx context.Context, fresh *measure.Set) (obstacle string, err error) {
	const namesShown = 5
	var stored *journal.Attempt
	if r.folder != "" && r.Reuse != Repeat {
		stored, _ = r.storedAttempt() // choosing the attempt reports a damaged one
	}
	const unrelated = "another run has just changed it"
	if stored == nil || stored.Set.Design.Stopped == measure.Failed {
		return unrelated, r.observe(ctx, fresh, false)
	}
	changed, doubt := observe.Changed(stored.Inputs, idleSince(stored), r.began)
	differs := func() bool { fingerprint, _ := r.fingerprint(fresh); return fingerprint != stored.Fingerprint }
	if differs() {
		// A trace may yet show that the file which differs is only an output.
		if err := r.observe(ctx, fresh, false); err != nil || differs() {
			return unrelated, err
		}
	}
	if names := observe.ChangedVariables(stored.Variables); len(names) > 0 {
		return "the environment differs in " + report.List(names, namesShown), r.observe(ctx, fresh, false)
	}
	if changed == "" {
		// Revisions must be led to their own code again, for the checks.
		if stored.AllInputs && !doubt && stored.Set.Design.Stopped != "" && r.Reuse != Extend && r.suite.Revisions.Base == "" {
			return "", nil
		}
		if err := r.observe(ctx, fresh, true); err != nil || r.inputs == nil {
			return "", err
		}
		if changed = r.inputs.Added(stored.Inputs, stored.Set.Design.Started); changed == "" {
			if r.inputs.Guessed && r.Reuse != IfUnchanged {
				return "", nil
			}
			return r.inputs.Unknown, nil
		}
	} else {
		err = r.observe(ctx, fresh, false)
	}
	return "it reads " + changed + ", which has changed", err
}

// idleSince returns when an attempt's last process had ended. One that was cut short had begun another round.
func idleSince(a *journal.Attempt) time.Time {
	seconds := 0.0
	if a.Set.Design.Stopped == "" {
		for _, row := range a.Set.Rows {
			seconds = max(seconds, 1+2*measure.Elapsed(row.Runs[max(0, len(row.Runs)-len(a.Set.Arms)):]))
		}
	}
	return a.Saved().Add(time.Duration(seconds * float64(time.Second)))
}
