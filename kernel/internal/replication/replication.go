// Package replication compares a published report with a rerun of it, and says
// what replicated. It does no I/O. docs/bundles.md states the rules.
package replication

import (
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// The format and version of a [Report] as raw data. In version 1, a hypothesis that
// several hosts had tested was never replicated by one.
const (
	Format  = "replication"
	Version = 2
)

// Outcome says what became of a hypothesis, a row or a whole report.
type Outcome string

// The outcomes. A whole report has one of the first three.
const (
	Replicated   Outcome = "replicated"
	Contradicted Outcome = "contradicted"
	Inconclusive Outcome = "inconclusive"
	// NotMeasured marks an analysis of data that the rerun only read.
	NotMeasured Outcome = "not measured"
	// Missing marks what the rerun lacks, and Added what the original lacks.
	Missing Outcome = "missing"
	Added   Outcome = "added"
)

// Verdict returns the verdict that stands for a whole report's outcome.
func (o Outcome) Verdict() report.Verdict {
	switch o {
	case Replicated:
		return report.Pass
	case Contradicted:
		return report.Fail
	}
	return report.Inconclusive
}

// Run is one of the two reports.
type Run struct {
	Document *report.Document
	Created  time.Time
	Perfnb   string
	Params   map[string]string
	// Inputs maps the files that were read to their hashes.
	Inputs map[string]string
}

// Report is what a comparison of two runs found.
type Report struct {
	Version int     `json:"version"`
	Outcome Outcome `json:"outcome"`
	Finding string  `json:"finding"`
	// Started is when the rerun began. Older measurements are not its own.
	Started     time.Time    `json:"started"`
	Original    Origin       `json:"original"`
	Rerun       Origin       `json:"rerun"`
	Experiments []Experiment `json:"experiments"`
	Hypotheses  []Hypothesis `json:"hypotheses"`
	Rows        []Row        `json:"rows"`
	Artifacts   []Fact       `json:"artifacts"`
	Settings    []Fact       `json:"settings"`
	Environment []Fact       `json:"environment"`

	// shard is set if the original is only a part of its experiments.
	shard measure.Shard
	// manyArms marks the experiments that have more than two.
	manyArms map[string]bool
	warnings []report.Block
	profiles []report.Block
}

// Origin describes a run as a whole.
type Origin struct {
	Title   string          `json:"title"`
	Created time.Time       `json:"created"`
	Verdict *report.Verdict `json:"verdict"`
	Finding string          `json:"finding"`
	Failure string          `json:"failure,omitempty"`
}

// Experiment is an experiment of either run.
type Experiment struct {
	Name        string `json:"name"`
	Exploratory bool   `json:"exploratory"`
	// Obstacle is the outcome of all that the experiment found, if the two runs of
	// it cannot be compared. Reason and Remedy then say more.
	Obstacle Outcome `json:"obstacle,omitempty"`
	Reason   string  `json:"reason,omitempty"`
	Remedy   string  `json:"remedy,omitempty"`
}

// Hypothesis is one of the original's hypotheses.
type Hypothesis struct {
	Experiment string  `json:"experiment"`
	ID         string  `json:"id"`
	Kind       string  `json:"kind"`
	Statement  string  `json:"statement"`
	Original   *Result `json:"original"`
	Rerun      *Result `json:"rerun"`
	Outcome    Outcome `json:"outcome"`
	Reason     string  `json:"reason,omitempty"`
	// Counts says that the outcome of the whole report depends on this one.
	Counts bool `json:"counts"`
}

// Result is what one run made of a hypothesis.
type Result struct {
	Result   report.Result `json:"result"`
	Evidence string        `json:"evidence"`
}

// Row is a comparison that either run made.
type Row struct {
	Experiment string            `json:"experiment"`
	Name       string            `json:"name"`
	Params     map[string]string `json:"params"`
	Metric     string            `json:"metric"`
	Primary    bool              `json:"primary"`
	Geomean    bool              `json:"geomean"`
	Original   *report.Ratio     `json:"original"`
	Rerun      *report.Ratio     `json:"rerun"`
	Outcome    Outcome           `json:"outcome"`
	// Shifted says that the two intervals lie further apart than the margin.
	Shifted bool `json:"shifted"`
	Counts  bool `json:"counts"`

	margin float64
}

// Fact is something recorded of both runs. A run that lacks it has "".
type Fact struct {
	// Experiment is empty for a fact of the whole run.
	Experiment string `json:"experiment"`
	// Host, if the original was merged, is the number of the host that had the fact.
	Host     int    `json:"host,omitempty"`
	Name     string `json:"name"`
	Original string `json:"original"`
	Rerun    string `json:"rerun"`
	Same     bool   `json:"same"`
}

// Compare works out from the two runs' raw data what replicated. Measurements from
// before the rerun started do not count as its own. It goes by the rules of a version.
func Compare(original, rerun Run, started time.Time, version int) (*Report, error) {
	r := &Report{
		Version: version, Started: started, Original: origin(original), Rerun: origin(rerun), manyArms: map[string]bool{},
		Experiments: []Experiment{}, Hypotheses: []Hypothesis{}, Rows: []Row{}, Artifacts: []Fact{}, Settings: []Fact{}, Environment: []Fact{},
	}
	pairs, err := pairUp(original.Document, rerun.Document)
	if err != nil {
		return nil, err
	}
	// Where nothing was claimed, the findings are all that a reader took away.
	claimed := slices.ContainsFunc(pairs, func(p pair) bool {
		return p.original != nil && !p.original.card.Exploratory && slices.ContainsFunc(p.original.card.Hypotheses, isClaim)
	})
	for _, p := range pairs {
		e := p.examine(started)
		r.Experiments = append(r.Experiments, e)
		r.manyArms[e.Name] = p.original.arms() > 2 || p.rerun.arms() > 2
		rows := p.rows(e, !claimed)
		r.Hypotheses, r.Rows = append(r.Hypotheses, p.hypotheses(e, rows, version)...), append(r.Rows, rows...)
	}
	r.addFacts(original, rerun, pairs)
	r.profiles = profileBlocks(original.Document, rerun.Document)
	r.conclude()
	return r, nil
}

func origin(run Run) Origin {
	o := Origin{Title: run.Document.Title, Created: run.Created, Failure: run.Document.Failure}
	verdict, finding := run.Document.Verdict()
	if o.Finding = finding; verdict != "" {
		o.Verdict = &verdict
	}
	return o
}
