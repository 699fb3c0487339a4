package settings

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
)

// Rerun is what a reproduction takes from its original, whatever the code says.
// Its cells write no bundles, since one might replace the original.
type Rerun struct {
	Commits []Commits `json:"commits"`
	// Hypotheses, if not nil, replaces all of a command's own.
	Hypotheses []string `json:"hypotheses"`
	// Whole ignores the shard that a cell chooses.
	Whole bool `json:"whole"`
}

// Commits are those that an experiment of the original compared. Without a name,
// they are for any.
type Commits struct {
	Name, Title string
	measure.Revisions
}

// ParseHypotheses returns the Hypotheses.
func (r *Rerun) ParseHypotheses() ([]verdict.Hypothesis, error) {
	if len(r.Hypotheses) == 0 {
		return nil, nil
	}
	return verdict.Parse("the original's hypotheses", strings.Join(r.Hypotheses, "\n"))
}

// Run measures an experiment under the settings.
func (s *Settings) Run(ctx context.Context, e runners.Experiment, options runners.Options) (*measure.Set, error) {
	e.Effort, options.Store = cmp.Or(s.Effort, e.Effort), s.Store
	if s.Rerun != nil {
		for _, c := range s.Rerun.Commits {
			// A default name changes with a path in the command, and between releases.
			if c.Name == e.Name || (c.Title == e.Title && c.Title != "") || c.Name == "" {
				options.Commits = append(options.Commits, c.Revisions)
			}
		}
		if e.Rounds > 0 {
			e.Budget = 0 // the first release's commands took both
		}
		if s.Rerun.Whole {
			options.Shard = measure.Shard{}
		}
	}
	if s.Plans != "" && options.Shard.Count > 1 && options.Preview == nil {
		plan, err := s.Plan(ctx, e, options)
		if err != nil {
			return nil, err
		}
		options.Costs = plan.Costs
	}
	if s.Cell.Session == "" || options.Preview != nil || e.Harness == nil {
		return runners.Run(ctx, e, options)
	}
	return s.runInCell(ctx, e, options)
}

// runInCell ties the attempt to the running cell, or reuses the one that is tied to it.
func (s *Settings) runInCell(ctx context.Context, e runners.Experiment, options runners.Options) (*measure.Set, error) {
	name, q, claimed := options.Shard.StoredName(e.Name), s.question(e), ""
	folder, before := s.attempts(name)
	switch made, _ := s.lastSet(name); {
	case options.Reuse == runners.Stored:
		c, err := s.ownClaim(name, e, q)
		if err != nil {
			return nil, err
		}
		options.Attempt, claimed = c.attempt, c.key()
	case options.Reuse == runners.Resume && !s.Interactive && len(before) > 0:
		// An attempt with no claim was cut short by a kill, and is the one to finish.
		latest := before[len(before)-1]
		if c, err := s.ownClaim(name, e, q); err == nil && len(readClaims(folder, latest)) > 0 {
			options.Attempt, claimed = c.attempt, c.key()
		} else if made.Attempt == latest {
			options.Reuse = runners.Repeat // That is another cell's.
		}
	}
	set, err := runners.Run(ctx, e, options)
	if err != nil {
		// An attempt that failed or was interrupted is the cell's latest too.
		if _, after := s.attempts(name); len(after) > len(before) {
			err = errors.Join(err, s.claim(folder, after[len(after)-1], q))
		}
		return nil, err
	}
	event := setEvent(name, set)
	event.Sets, event.Claim = true, claimed
	if s.note(event); options.Reuse != runners.Stored {
		err = s.claim(folder, set.Design.Attempt, q)
	}
	return set, err
}

// NotebookReuse says what a cell does with the measurements stored under its
// experiment's name. A headless run starts from nothing wherever it is run, so
// there a request to extend or repeat simply measures.
func (s *Settings) NotebookReuse(extend, repeat bool) runners.Reuse {
	switch {
	case s.Reuse:
		return runners.Stored
	case s.Resume:
		return runners.Resume
	case !s.Interactive || repeat:
		return runners.Repeat
	case extend:
		return runners.Extend
	}
	return runners.IfUnchanged
}
