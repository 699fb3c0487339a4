package cluster

import (
	"cmp"
	"fmt"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners"
)

const (
	// progressEvery spares the shared disk, and maxShownRows is more than any display shows.
	progressEvery = 2 * time.Second
	maxShownRows  = 20
)

// Progress returns a function that passes the task's progress to whoever follows the job.
func (t Task) Progress() func(runners.Progress) {
	var written time.Time
	return func(p runners.Progress) {
		if p.Done || (p.Rounds > 0 && time.Since(written) < progressEvery) {
			return
		}
		if p.Results != nil {
			p.Results = &report.Results{Margin: p.Results.Margin, Alpha: p.Results.Alpha, Rows: p.Results.Rows[:min(len(p.Results.Rows), maxShownRows)]}
		}
		if p.Rounds > 0 {
			written = time.Now()
		}
		_ = writeJSON(t.path(progressFile), p) // Storing a round reports a faulty disk.
	}
}

// show sums up the shards' progress as that of one experiment.
func (w *watcher) show() {
	all := runners.Progress{Experiment: w.Name}
	running, waiting, reason, step := 0, 0, "", ""
	for _, shard := range w.shards() {
		if task := w.tasks[shard]; w.settled[shard] {
			continue
		} else if task.Waiting() || task.Ended() {
			waiting, reason = waiting+1, cmp.Or(reason, inBrackets(task.Reason))
			continue
		}
		running++
		var p runners.Progress
		if readJSON(w.copies(shard)[0].path(progressFile), &p) != nil {
			continue
		}
		all.Rounds, all.Open, all.Remaining = max(all.Rounds, p.Rounds), all.Open+p.Open, max(all.Remaining, p.Remaining)
		if p.Rounds == 0 {
			step = cmp.Or(step, ": "+p.Message)
		}
		if all.Results == nil {
			all.Results = p.Results
		} else if p.Results != nil {
			all.Results.Rows = append(all.Results.Rows, p.Results.Rows...)
		}
	}
	all.Message = fmt.Sprintf("%d of %s done", len(w.settled), report.Plural(len(w.shards()), "shard"))
	if waiting > 0 {
		all.Message += fmt.Sprintf(", %d waiting%s", waiting, reason)
		all.Remaining = 0 // Nobody knows how long the queue is.
	}
	if running > 0 {
		all.Message += fmt.Sprintf(", %d running", running)
	}
	if all.Rounds == 0 {
		all.Message += step
	} else {
		all.Elapsed = time.Since(w.began)
	}
	if shown := fmt.Sprint(all.Message, all.Rounds, all.Elapsed.Truncate(time.Second)); shown != w.shown {
		w.shown = shown
		w.progress(all)
	}
}
