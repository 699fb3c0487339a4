package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
)

const (
	startsFile, progressFile, resultFile = "starts.json", "progress.json", "result.json"
	// startedFile, in the job's folder, says that some task has begun its work.
	startedFile = "started"
	// maxStarts bounds how often a task starts, whoever queues it again.
	maxStarts = 4
	// signalGrace is how long a scheduler's signal may take to reach every process of a job.
	signalGrace = time.Second
)

// Task is one shard on one host.
type Task struct {
	*Job
	// Index counts the shards from 1, and Copy the hosts of each.
	Index, Copy int
}

// result is how a task ended, unless it was killed.
type result struct {
	Node  string `json:"node"`
	Error string `json:"error,omitempty"`
	// Output is what the work returned.
	Output json.RawMessage `json:"output,omitempty"`
}

func (j *Job) copies(shard int) []Task {
	return lists.Map(lists.Indexes(j.Hosts), func(i int) Task { return Task{j, shard, i + 1} })
}

func (t Task) path(name string) string {
	return t.Job.path(fmt.Sprintf("shard-%d-host-%d", t.Index, t.Copy), name)
}

// Store returns the folder for the task's rounds.
func (t Task) Store() string { return t.path("store") }

// Bundle returns the folder for the task's report.
func (t Task) Bundle() string { return t.path("report") }

// Output decodes what the finished task's work returned.
func (t Task) Output(value any) error {
	if r := t.result(); r != nil {
		return json.Unmarshal(r.Output, value)
	}
	return fmt.Errorf("%s has gone", t.path(resultFile))
}

func (t Task) result() (r *result) {
	if readJSON(t.path(resultFile), &r) != nil {
		return nil
	}
	return r
}

// starts lists the nodes on which the task has started.
func (t Task) starts() (nodes []string) {
	_ = readJSON(t.path(startsFile), &nodes)
	return nodes
}

func (t Task) mayStart() bool { return t.result() == nil && len(t.starts()) < maxStarts }

// Shard returns the task's part of the work. If the count of shards is still open, worth says how
// many the work could use.
func (t Task) Shard(ctx context.Context, worth func() (int, error)) (measure.Shard, error) {
	if t.count() == 0 {
		count, err := worth()
		if err == nil {
			err = writeJSON(t.Job.path(countFile), max(min(count, t.MaxShards), 1))
		}
		if err != nil {
			return measure.Shard{}, err
		}
		t.submitOthers(ctx)
	}
	return measure.Shard{Index: t.Index, Count: t.count(), Copies: t.Hosts}, nil
}

// submitOthers queues the other shards if nobody is following the job. Where a node may
// not submit, they wait for the next --resume.
func (t Task) submitOthers(ctx context.Context) {
	unlock, err := lock(ctx, filepath.Dir(filepath.Dir(t.dir)), 0)
	if err != nil {
		return
	}
	defer func() { _ = unlock() }() // exiting releases it too
	tasks, err := t.array().Tasks(ctx)
	if others := t.shards()[1:]; err == nil && len(others) > 0 && active(tasks) == 1 {
		_, err = t.array().Submit(ctx, others)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "The other shards wait for --resume:", err)
	}
}

// Do does the task's work in the job's folder, and records how it ended. It is interrupted if
// its input is closed, as when the process that started it is killed.
func (t Task) Do(ctx context.Context, input io.Reader, work func(context.Context) (output any, err error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, input)
		cancel()
	}()
	// A node that was given up for lost may still be at this task.
	running := flock.New(t.path(".lock"))
	defer running.Close()
	if _, _ = running.TryLockContext(ctx, time.Second); t.result() != nil {
		return nil
	}
	var output any
	err := t.enter()
	if err == nil {
		output, err = work(ctx)
	}
	r := result{Node: host.Node()}
	if err != nil {
		select {
		case <-ctx.Done():
			return err
		case <-time.After(signalGrace):
			r.Error = err.Error()
		}
	}
	r.Output, _ = json.Marshal(output) // It is plain data.
	return errors.Join(err, writeJSON(t.path(resultFile), r))
}

// enter goes to the work's folder, and checks that its programs are still those that were
// submitted. Once any task has begun, a setup may have made them anew.
func (t Task) enter() error {
	if err := os.Chdir(t.Folder); err != nil {
		return fmt.Errorf("the node does not share the folder of the command: %w", err)
	}
	for _, path := range slices.Sorted(maps.Keys(t.Programs)) {
		hash := bundle.HashFile(path)
		if _, err := os.Stat(t.Job.path(startedFile)); err != nil && hash != t.Programs[path] {
			return fmt.Errorf("%s is missing on the node, or has changed since the job was submitted; submit it again, from a folder that the nodes share", path)
		}
	}
	return os.WriteFile(t.Job.path(startedFile), nil, 0o600)
}
