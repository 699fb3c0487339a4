package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/kernel/internal/slurm"
	"github.com/perfnb/perfnb/runners"
)

// Checkout says what a job keeps of the git checkout that it starts from.
type Checkout int

// Commits are the meanings of all names, such as those of branches. Work is what is not committed.
const (
	NoCheckout Checkout = iota
	Commits
	CommitsAndWork
)

// maxDefaultShards is the most shards that are chosen unasked. Clusters limit a user's jobs.
const maxDefaultShards = 32

// Request is what a user asks of a cluster.
type Request struct {
	// Job is the one to submit. Without a count of Shards it gets MaxShards, or as many as there are
	// nodes. If it is Planned, its first task may choose fewer.
	Job      Job
	Planned  bool
	Store    string
	Checkout Checkout
	// Repository is a folder of that checkout, by default the current one.
	Repository string
	// Resume goes on with the latest job of the name, if there is one. Attach does so only if it is
	// still in the queue. Detach returns once the tasks are submitted.
	Resume, Attach, Detach bool
	// Say and Progress tell the user what is happening.
	Say      func(message string)
	Progress func(runners.Progress)
}

// Run submits a job or attaches to one, and follows it to its end. When the context ends it
// cancels the job, unless the cause was the loss of the terminal.
func Run(ctx context.Context, r Request) (*Outcome, error) {
	hungUp := watchTerminal()
	defer hungUp()
	if err := slurm.Check(); err != nil {
		return nil, err
	}
	experiment, err := journal.Folder(r.Store, r.Job.Name)
	if err != nil {
		return nil, err
	}
	unlock, err := lock(ctx, experiment, 3*time.Second)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unlock() }() // exiting releases it too
	j, err := r.job(ctx, filepath.Join(experiment, "jobs"))
	if err != nil {
		return nil, err
	}
	w := &watcher{Job: j, say: r.Say, progress: r.Progress, submissions: map[int]int{}, began: time.Now()}
	if err = w.reopen(ctx); err == nil && r.Detach {
		w.answered = time.Time{} // There will be no second try.
		_ = unlock()             // or the first task would leave the others to this process
		if err = w.poll(ctx); err == nil {
			return &Outcome{Job: j}, nil
		}
	} else if err == nil {
		err = w.follow(ctx)
	}
	switch {
	case hungUp():
		return nil, errors.New("the terminal was lost, and the jobs go on")
	case errors.Is(err, errOutOfTouch):
		return nil, err
	case err != nil:
		return nil, errors.Join(cmp.Or(ctx.Err(), err), w.cancel(context.WithoutCancel(ctx)))
	}
	return w.outcome()
}

// job returns the stored job to go on with, or else a new one.
func (r Request) job(ctx context.Context, parent string) (*Job, error) {
	maxTasks, nodes, err := slurm.Limits(ctx, r.Job.Options)
	if err != nil {
		return nil, err
	}
	numbers, err := journal.Attempts(parent)
	if err != nil {
		return nil, err
	}
	number := 0
	if len(numbers) > 0 {
		number = numbers[len(numbers)-1]
		if latest, err := r.earlier(ctx, journal.AttemptDir(parent, number)); latest != nil || err != nil {
			return latest, err
		}
	}
	j := r.Job
	j.Hosts = max(j.Hosts, 1)
	if j.MaxShards = max(min(nodes/j.Hosts, maxTasks, cmp.Or(j.MaxShards, maxDefaultShards)), 1); j.Shards == 0 && (j.MaxShards == 1 || !r.Planned) {
		j.Shards = j.MaxShards
	}
	switch {
	case maxTasks < 1:
		return nil, errors.New("this cluster allows no job arrays (MaxArraySize in slurm.conf); divide the work with --shard instead")
	case j.Shards > maxTasks:
		return nil, fmt.Errorf("this cluster's job arrays have at most %d tasks (MaxArraySize in slurm.conf); give --shards %[1]d or fewer", maxTasks)
	case nodes > 0 && j.Hosts > nodes:
		return nil, fmt.Errorf("--hosts %d needs as many nodes, and the partition has %d that are up; give fewer, or choose another with --sbatch=--partition=NAME", j.Hosts, nodes)
	}
	if j.Folder, err = os.Getwd(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	return &j, j.create(ctx, parent, number+1, r.Checkout, cmp.Or(r.Repository, "."))
}

// earlier returns the job in a folder if the request is to go on with it.
func (r Request) earlier(ctx context.Context, dir string) (*Job, error) {
	j, err := Open(dir)
	if err != nil {
		return nil, err
	}
	tasks, err := j.array().Tasks(ctx)
	if err != nil {
		return nil, err
	}
	same := j.Identity == r.Job.Identity && cmp.Or(r.Job.Hosts, j.Hosts) == j.Hosts && cmp.Or(r.Job.Shards, j.count()) == j.count()
	switch queued := active(tasks) > 0; {
	case queued && (!same || (!r.Resume && !r.Attach)):
		return nil, fmt.Errorf("%s is still in the queue; attach to it with its own command and --resume, cancel it with `scancel --name %s`, or choose another name", j.Name, j.ID)
	case !queued && !r.Resume:
		j.tidy()
		return nil, nil
	case !same:
		return nil, fmt.Errorf("%s was submitted by another command, or with other --shards or --hosts; give that one to resume it, or leave out --resume to measure anew", j.Name)
	}
	r.Say(fmt.Sprintf("going on with %s, as it was submitted", j.ID))
	if len(r.Job.Options) > 0 { // such as a longer time limit
		j.Options = r.Job.Options
	}
	return j, writeJSON(j.path(jobFile), j)
}

func active(tasks map[int]slurm.Task) (count int) {
	for _, t := range tasks {
		if !t.Ended() {
			count++
		}
	}
	return count
}
