package settings

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
)

// maxPilot bounds the time for which other shards wait while rows are timed.
const maxPilot = time.Minute

// Plan is what the shards of an experiment on a cluster agree on. Only the binary
// that wrote it reads it.
type Plan struct {
	// Costs holds the seconds of a round of each row that is measured, by its key.
	Costs map[string]float64 `json:"costs"`
	// Seconds is the time of every row's fewest rounds.
	Seconds float64 `json:"seconds"`
}

// Plan returns an experiment's plan. The first shard to ask builds the experiment and
// makes it. The others wait, and so find the build's caches filled.
func (s *Settings) Plan(ctx context.Context, e runners.Experiment, options runners.Options) (plan Plan, err error) {
	path := filepath.Join(s.Plans, Digest(e.Name)+".json")
	// Where the disk has no locks several shards may make a plan, and the first one counts.
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked && err == nil {
		if options.Progress != nil {
			options.Progress(runners.Progress{Experiment: e.Name, Message: "waiting for another shard to build and plan"})
		}
		if _, err := lock.TryLockContext(ctx, 250*time.Millisecond); err != nil {
			return plan, err
		}
	}
	if _, err := os.Stat(path); err != nil {
		if err := writePlan(ctx, path, e, options); err != nil {
			return plan, err
		}
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &plan)
	}
	if err != nil {
		return plan, fmt.Errorf("cannot read the shards' plan %s: %w", path, err)
	}
	return plan, nil
}

func writePlan(ctx context.Context, path string, e runners.Experiment, options runners.Options) error {
	plan := Plan{Costs: map[string]float64{}}
	options.Shard, options.Store, options.Pilot = measure.Shard{}, "", maxPilot
	options.Preview = func(p *runners.Preview) {
		plan.Seconds = p.MinSeconds
		for _, row := range p.Rows {
			if row.Skipped == "" {
				plan.Costs[row.Key()] = row.RoundSeconds
			}
		}
	}
	if _, err := runners.Run(ctx, e, options); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(plan), file.Sync(), file.Close()); err != nil {
		return err
	}
	// Unlike renaming, this never replaces a plan that another shard is already following.
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
