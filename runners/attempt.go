package runners

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/spec"
)

// fingerprint changes whenever stored rounds must not be mixed with new ones.
func (r *run) fingerprint(fresh *measure.Set) (string, error) {
	parts := []any{r.suite.Artifacts, r.suite.Arms, r.suite.Rows, spec.Identity(fresh.Design.Experiment, spec.Attempt), host.Identity()}
	if r.suite.Discovered {
		parts[2] = nil // excluding a row does not change the others; see refreshRows
	}
	if fresh.Division != nil {
		parts = append(parts, fresh.Shard, fresh.Division)
	}
	identity, err := json.Marshal(parts)
	return fmt.Sprintf("%x", sha256.Sum256(identity)), err
}

// storedAttempt returns the attempt that might be reused, or nil if there is none.
func (r *run) storedAttempt() (*journal.Attempt, error) {
	if r.Attempt > 0 {
		return journal.Read(journal.AttemptDir(r.folder, r.Attempt))
	}
	return journal.Latest(r.folder)
}

// chooseAttempt returns the stored attempt to go on with, or begins one for fresh.
// Stale is what [run.checkInputs] found.
func (r *run) chooseAttempt(fresh *measure.Set, stale string) (*journal.Attempt, error) {
	fingerprint, err := r.fingerprint(fresh)
	if err != nil {
		return nil, err
	}
	if r.Reuse == Repeat {
		return journal.Begin(r.folder, fresh, r.conditions(fingerprint))
	}
	latest, err := r.storedAttempt()
	if err != nil {
		return nil, err
	}
	var obstacle string
	switch {
	case latest == nil:
		obstacle = "it is not stored"
	case latest.Set.Design.Stopped == measure.Failed:
		obstacle = "a process failed in its last attempt"
	case len(r.suite.Artifacts) == 0:
		obstacle = "its harness names no artifacts, and so cannot show that they are unchanged"
	case latest.Fingerprint != fingerprint || !r.refreshRows(latest.Set, fresh):
		obstacle = "its code, input files, settings or host have changed"
	case r.Reuse == Extend && r.Rounds > 0 && latest.Set.Design.Stopped != "":
		return nil, fmt.Errorf("%s had its rounds fixed beforehand, and adding more would break its error rate; repeat it instead", r.Name)
	case stale != "":
		obstacle = stale
	default:
		if r.resume(latest.Set); r.inputs != nil && len(r.exclude) == 0 {
			latest.Conditions = r.conditions(fingerprint)
		}
		return latest, nil
	}
	switch {
	case r.Reuse == Extend:
		return nil, fmt.Errorf("%s cannot be extended: %s; measure it anew", r.Name, obstacle)
	case r.Reuse == Resume && latest != nil:
		fresh.Warnings = append(fresh.Warnings, measure.Warning{
			Code:    "not-resumed",
			Message: fmt.Sprintf("%s was measured from the start instead of being resumed: %s.", r.Name, obstacle),
			Remedy:  fmt.Sprintf("The earlier rounds are kept as attempt %d.", latest.Set.Design.Attempt),
		})
		r.say("cannot resume, so starting anew: " + obstacle)
	case latest != nil:
		r.say("measuring anew: " + obstacle)
	}
	return journal.Begin(r.folder, fresh, r.conditions(fingerprint))
}

// refreshRows updates a stored set's rows and omissions from a fresh set, keeping
// the failures that its rounds found. It reports false if a stored row has gone
// without being excluded.
func (r *run) refreshRows(stored, fresh *measure.Set) bool {
	unmatched := map[string]measure.Row{}
	for _, row := range fresh.Rows {
		unmatched[row.Key()] = row
	}
	for i := range stored.Rows {
		row := &stored.Rows[i]
		now, found := unmatched[row.Key()]
		delete(unmatched, row.Key())
		if !found { // a harness does not look inside a function that is excluded
			if !slices.ContainsFunc(r.exclude, row.Matches) {
				return false
			}
			now.Omission = measure.Exclusion()
		}
		if row.Identical = now.Identical && len(row.Runs) == 0; now.Omission != nil || row.Omission == nil || row.Omission.Reason == measure.Excluded {
			row.Omission = now.Omission
		}
	}
	for _, row := range fresh.Rows {
		if _, added := unmatched[row.Key()]; added {
			stored.Rows = append(stored.Rows, row)
		}
	}
	stored.Warnings = slices.DeleteFunc(stored.Warnings, isUnusedExclusion)
	if at := slices.IndexFunc(fresh.Warnings, isUnusedExclusion); at >= 0 {
		stored.Warnings = append(stored.Warnings, fresh.Warnings[at])
	}
	return true
}

func isUnusedExclusion(w measure.Warning) bool { return w.Code == measure.NothingExcluded }

// resume prepares to finish a stored attempt, if it was cut short.
func (r *run) resume(set *measure.Set) {
	design := set.Design
	if design.Stopped != "" {
		return
	}
	spent := 0.0
	for i, row := range set.Rows {
		// Whoever saw the sequence's interval during the break has had one chance of
		// a false finding. A plain t interval at the end would be a second.
		if n := set.Rounds(i); !row.Ruler && n >= infer.FirstLook && n < design.FixedRounds {
			design.Interrupted = true
		}
		spent += measure.Elapsed(row.Runs)
	}
	if r.Reuse == Resume {
		r.plan.Spent = time.Duration(spent * float64(time.Second))
	}
	r.say(fmt.Sprintf("going on after round %d", set.MostRounds()))
}
