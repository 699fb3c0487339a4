package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/slurm"
	"github.com/perfnb/perfnb/runners"
)

const (
	// maxSubmissions bounds how often one command submits a shard.
	maxSubmissions = 3
	// The controller is asked after a tenth of the time that has passed, within these bounds.
	minPoll, maxPoll = time.Second, 30 * time.Second
	// maxSilence is how long it may fail to answer, as when it restarts.
	maxSilence = 15 * time.Minute
	// maxLeaving is how long to wait for tasks to leave the queue. Slurm's KillWait is 30 s by default.
	maxLeaving = 40 * time.Second
)

var errOutOfTouch = errors.New("the jobs may still be running; attach again with --resume")

// watcher keeps a job's unfinished shards in the queue.
type watcher struct {
	*Job
	say      func(string)
	progress func(runners.Progress)
	began    time.Time
	// tasks is what the scheduler last said, at polled. It has been silent since answered.
	tasks            map[int]slurm.Task
	polled, answered time.Time
	submissions      map[int]int
	// settled marks the shards that will not run again.
	settled map[int]bool
	shown   string
}

// watchTerminal returns a function that says whether the terminal has been lost since.
func watchTerminal() func() bool {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return sync.OnceValue(func() bool {
		signal.Stop(signals) // It waits for a signal that is being delivered.
		return len(signals) > 0
	})
}

// shards lists those that are known. The first may yet choose how many others there are.
func (j *Job) shards() []int { return lists.Indexes(max(j.count(), 1) + 1)[1:] }

// reopen gives a fresh set of tries to the shards that failed or ran out of them.
func (w *watcher) reopen(ctx context.Context) (err error) {
	w.settled, w.answered = map[int]bool{}, time.Now()
	if w.tasks, err = w.array().Tasks(ctx); err != nil {
		return fmt.Errorf("%w\n%w", err, errOutOfTouch)
	}
	for _, shard := range w.shards() {
		for _, t := range w.copies(shard) {
			if r := t.result(); w.tasks[shard].Ended() && (r == nil || r.Error != "") {
				err = errors.Join(err, os.RemoveAll(t.path(resultFile)), os.RemoveAll(t.path(startsFile)))
			}
		}
	}
	return err
}

// follow returns when no shard will run again.
func (w *watcher) follow(ctx context.Context) error {
	defer w.progress(runners.Progress{Experiment: w.Name, Done: true})
	for known := 0; ; {
		period := min(max(time.Since(w.began)/10, minPoll), maxPoll)
		// The tasks' own files cost the controller nothing, and tell of an end sooner.
		if err := w.readResults(); err != nil {
			return err
		}
		if time.Since(w.polled) >= period || w.count() != known {
			known = w.count()
			if err := w.poll(ctx); err != nil {
				return err
			}
		}
		if len(w.settled) == len(w.shards()) {
			if w.leave(ctx, 5*time.Second) {
				return nil
			}
			return w.cancel(ctx)
		}
		w.show()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(period/10, 250*time.Millisecond)):
		}
	}
}

// readResults notes the shards that have finished, and returns the error of one that failed.
func (w *watcher) readResults() error {
	for _, shard := range w.shards() {
		if w.settled[shard] {
			continue
		}
		results := lists.Map(w.copies(shard), Task.result)
		for _, r := range results {
			if r != nil && r.Error != "" {
				w.say(fmt.Sprintf("shard %d failed on the node %s; its log is %s", shard, r.Node, w.log(shard)))
				return fmt.Errorf("shard %d failed on its node: %s", shard, r.Error)
			}
		}
		if !slices.Contains(results, nil) {
			w.settled[shard] = true
		}
	}
	return nil
}

// poll asks the scheduler, and submits the shards that are neither in its queue nor settled.
func (w *watcher) poll(ctx context.Context) error {
	tasks, err := w.array().Tasks(ctx)
	if w.polled = time.Now(); err != nil {
		return w.bearSilence(ctx, err)
	}
	w.tasks, w.answered = tasks, w.polled
	// A task that has left the queue wrote its result before that.
	if err := w.readResults(); err != nil {
		return err
	}
	var due []int
	for _, shard := range w.shards() {
		_, noLog := os.Stat(w.log(shard))
		switch t := tasks[shard]; {
		case w.settled[shard]:
		case t.Impossible():
			return fmt.Errorf("the jobs were accepted, but can never start (%s); ask for less with --hosts or --sbatch", t.Reason)
		case t.Stuck():
			_ = t.Cancel(ctx) // The next poll tries again.
		case !t.Ended():
		case t.Failed() && noLog != nil && w.submissions[shard] > 0 && !w.logAppears(ctx, shard):
			return fmt.Errorf("the job of shard %d could not write in %s, so the nodes do not seem to share that folder; "+
				"run perfnb from one that they do, such as your home", shard, w.Folder)
		case w.submissions[shard] == maxSubmissions || !slices.ContainsFunc(w.copies(shard), Task.mayStart):
			w.settled[shard] = true
		default:
			if due = append(due, shard); w.submissions[shard] > 0 {
				w.say(fmt.Sprintf("shard %d ended unfinished%s, so it runs again", shard, inBrackets(t.State)))
			}
		}
	}
	return w.submit(ctx, due)
}

// logAppears gives a shared disk a moment to show a file that a node has made.
func (w *watcher) logAppears(ctx context.Context, shard int) bool {
	select {
	case <-ctx.Done():
	case <-time.After(2 * time.Second):
	}
	_, _ = os.ReadDir(w.path(logsDir))
	_, err := os.Stat(w.log(shard))
	return err == nil
}

func (w *watcher) bearSilence(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	} else if time.Since(w.answered) > maxSilence {
		return fmt.Errorf("%w\n%w", err, errOutOfTouch)
	}
	w.say("the scheduler does not answer: " + err.Error())
	return nil
}

func (w *watcher) submit(ctx context.Context, shards []int) error {
	if len(shards) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	id, err := w.array().Submit(ctx, shards)
	if err != nil && len(w.submissions) == 0 && active(w.tasks) == 0 {
		return err
	}
	for _, shard := range shards {
		w.submissions[shard]++
		w.tasks[shard] = slurm.Task{}
	}
	if err != nil { // The shards that are running are still worth having.
		w.say(err.Error())
		return nil
	}
	what := report.Plural(len(shards), "shard")
	if w.count() == 0 {
		what = "the first shard, which will choose how many more are worth it,"
	}
	w.say(fmt.Sprintf("submitted %s as job %s (%s)", what, id, w.ID))
	return nil
}

// leave waits for the job's tasks to leave the queue, and reports whether they have.
func (w *watcher) leave(ctx context.Context, limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	for pause := 100 * time.Millisecond; ctx.Err() == nil && time.Now().Before(deadline); pause = min(2*pause, 2*time.Second) {
		time.Sleep(pause)
		if tasks, err := w.array().Tasks(ctx); err == nil && active(tasks) == 0 {
			return true
		}
	}
	return false
}

// cancel ends the job's tasks. The first may be submitting the others just then.
func (w *watcher) cancel(ctx context.Context) error {
	for range 2 {
		if err := w.array().Cancel(ctx); err != nil {
			return fmt.Errorf("the jobs could not be cancelled; do so with `scancel --name %s`: %w", w.ID, err)
		}
		if w.leave(ctx, maxLeaving/2) {
			break
		}
	}
	return nil
}

func inBrackets(text string) string {
	if text == "" || text == "None" {
		return ""
	}
	return " (" + text + ")"
}
