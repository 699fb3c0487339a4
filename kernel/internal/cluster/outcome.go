package cluster

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/excerpt"
	"github.com/perfnb/perfnb/internal/lists"
)

// Outcome is how a job ended. Only Job is set if it was left to run.
type Outcome struct {
	Job      *Job
	Finished []Task
	Missing  []Missing
}

// Missing is a shard that was given up, on one host at least.
type Missing struct {
	Shard int `json:"shard"`
	// State is the scheduler's last word on it, if that is still known, and Log the end of its log.
	State string `json:"state,omitempty"`
	Log   string `json:"log"`
}

// logBytes is how much of a log a report shows.
const logBytes = 2000

func (w *watcher) outcome() (*Outcome, error) {
	o := &Outcome{Job: w.Job}
	for _, shard := range w.shards() {
		copies := w.copies(shard)
		finished := lists.Filter(copies, func(t Task) bool { return t.result() != nil })
		if o.Finished = append(o.Finished, finished...); len(finished) == len(copies) {
			continue
		}
		data, _ := os.ReadFile(w.log(shard))
		log := strings.TrimSpace(excerpt.End(string(data), logBytes))
		// A report names no host, and its writer knows only its own name.
		for _, node := range slices.Concat(lists.Map(copies, Task.starts)...) {
			log = regexp.MustCompile(`\b`+regexp.QuoteMeta(node)+`\b`).ReplaceAllLiteralString(log, "$HOSTNAME")
		}
		o.Missing = append(o.Missing, Missing{shard, w.tasks[shard].State, cmp.Or(log, "It never started.")})
		w.say(fmt.Sprintf("shard %d is given up; its log is %s", shard, w.log(shard)))
	}
	if len(o.Finished) == 0 {
		return nil, fmt.Errorf("no shard finished; give the same command with --resume to try again. The log of shard 1 ends:\n%s", o.Missing[0].Log)
	}
	if len(o.Missing) == 0 {
		w.tidy()
	}
	return o, nil
}

// Blocks says what a report of the finished shards could not: why the others are missing,
// and whether there were earlier submissions.
func (o *Outcome) Blocks() (blocks []report.Block) {
	if n := o.Job.measured(); n > 1 {
		blocks = show.Warnings(report.SectionResults, []measure.Warning{{
			Code: "resubmitted", Message: fmt.Sprintf("This is submission %d under this name.", n),
			Remedy: "Choosing among submissions by their results makes a false finding likelier; report them all.",
		}})
	}
	return append(blocks, o.MissingBlocks()...)
}

// MissingBlocks shows the end of each missing shard's log.
func (o *Outcome) MissingBlocks() (blocks []report.Block) {
	const maxOpen = 3
	for i, m := range o.Missing {
		blocks = append(blocks, report.Block{
			Section: report.SectionResults, Detail: i >= maxOpen, Listing: &report.Listing{Panes: []report.Pane{{Text: m.Log}}},
			Title: fmt.Sprintf("Shard %d of %d is missing%s: the end of its log", m.Shard, o.Job.count(), inBrackets(m.State)),
		})
	}
	return blocks
}
