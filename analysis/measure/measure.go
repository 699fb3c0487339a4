// Package measure is the model of measurements: what runners and file readers
// produce, and what the analysis consumes.
//
// A [Set] holds rows (benchmarks). A [Row] holds one [Series] for each metric
// and arm, a series holds one [Process] for each operating-system process that
// was measured, and a process holds its iterations. Every number in a set is
// finite: what a file gives as NaN or infinity is counted in [Series.Lost].
package measure

import (
	"encoding/json"
	"slices"
	"time"
)

// Set is the measurements of one experiment or one result file.
type Set struct {
	// Name is the experiment's name in the store, or the file's name.
	Name string `json:"name"`
	// Source names the harness or the file format, such as "JMH JSON". To ask which
	// tool measured, use [Tool.Made].
	Source string `json:"source,omitempty"`
	// Arms are the things compared. The first is the base.
	Arms []Arm `json:"arms"`
	Rows []Row `json:"rows"`
	// Design is nil for imported files, whose arms are not paired.
	Design *Design `json:"design,omitempty"`
	// Checks are the outcomes of correctness checks.
	Checks []Check `json:"checks,omitempty"`
	// Subject says what was compared: commits, jars, flags.
	Subject []Fact `json:"subject,omitempty"`
	// Environment says where: the host and the toolchains.
	Environment []Fact    `json:"environment,omitempty"`
	Warnings    []Warning `json:"warnings,omitempty"`

	// Shard is set if Rows are only one part of the experiment's, or were merged
	// from such parts. Division then lists the rows of the whole experiment, unless Abridged is set.
	Shard    Shard       `json:"shard,omitzero"`
	Division []Placement `json:"division,omitempty"`
	Abridged Abridgement `json:"abridged,omitzero"`
	// Hosts is set only in a merged set.
	Hosts []Host `json:"hosts,omitempty"`

	// FirstRules is set while a report of the first release is checked. It knew neither
	// mean costs nor variation between the runs behind two files.
	FirstRules bool `json:"-"`
}

// Arm is one of the things compared.
type Arm struct {
	// Name is short and unique in its set, such as "base" or "head".
	Name string `json:"name"`
	// Detail tells a reader what ran: a command, a commit, JVM flags.
	Detail string `json:"detail,omitempty"`
}

// Design records how a set was measured in rounds.
type Design struct {
	// Experiment is the experiment as a value, resolved. The first release stored none.
	Experiment json.RawMessage `json:"experiment,omitempty"`
	Revisions  Revisions       `json:"revisions,omitzero"`
	// Seed reproduces the run order.
	Seed uint64 `json:"seed,string"`
	// FixedRounds is the count fixed beforehand, or 0 for sequential stopping.
	FixedRounds int `json:"fixed_rounds,omitempty"`
	// Interrupted is set if a fixed count was finished after a break, in which
	// its intervals could be seen. They then stay those of sequential stopping.
	Interrupted bool `json:"interrupted,omitempty"`
	// Effort is the effort used, and Artifacts maps each thing that determined
	// the results to its hash or value. A bundle's manifest repeats them.
	Effort    string            `json:"effort,omitempty"`
	Artifacts map[string]string `json:"artifacts,omitempty"`
	// Loaded holds the hashes of the code that a shard was seen to read in its folder.
	Loaded map[string]string `json:"loaded,omitempty"`
	// Attempt counts the measurements made under this name, from 1.
	Attempt int       `json:"attempt"`
	Started time.Time `json:"started"`
	// Stopped says why measuring ended. It is empty if the run was cut short.
	Stopped StopReason `json:"stopped,omitempty"`
	// Declarations logs each hypothesis when it was first stated.
	Declarations []Declaration `json:"declarations,omitempty"`
}

// Revisions says which commits an experiment compared.
type Revisions struct {
	// Range is as it was typed, and Labels holds what starts each arm's Detail.
	Range  string   `json:"range,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Base   string   `json:"base"`
	Head   string   `json:"head"`
	// Uncommitted says that head was the working tree, on top of that commit.
	Uncommitted bool `json:"uncommitted,omitempty"`
	// Hash covers the commits, the uncommitted files and the build script.
	Hash string `json:"hash"`
	// Remote is the repository's address, without credentials.
	Remote string `json:"remote,omitempty"`
}

// StopReason says why an experiment stopped measuring.
type StopReason string

// The reasons to stop.
const (
	Settled     StopReason = "settled"      // every question was answered
	BudgetSpent StopReason = "budget spent" // another block of rounds would not fit
	RoundLimit  StopReason = "round limit"  // the fixed or largest count was reached
	Failed      StopReason = "failed"       // a process failed, so no verdict may rest on the rounds before it
)

// Declaration is a hypothesis as it was stated, and when.
type Declaration struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// AfterRounds is how many rounds existed by then: 0 if it was declared first.
	AfterRounds int `json:"after_rounds"`
}

// Check is the outcome of a correctness check.
type Check struct {
	// Command is the check as a hypothesis names it.
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	// Output is the end of what a failing check printed.
	Output string `json:"output,omitempty"`
	// Benchmark is set if Command names one benchmark that failed in a result file.
	Benchmark bool `json:"benchmark,omitempty"`
	// Lost is set if that failure is a value which is not a number.
	Lost bool `json:"lost,omitempty"`
}

// Fact is a named piece of text about an experiment or its host.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// FactValue returns the value of the first fact with a name, or "".
func FactValue(facts []Fact, name string) string {
	if at := slices.IndexFunc(facts, func(f Fact) bool { return f.Name == name }); at >= 0 {
		return facts[at].Value
	}
	return ""
}

// Warning is a doubt about a result, with what to do about it.
type Warning struct {
	// Code is a stable identifier for scripts, such as "one-process".
	Code    string `json:"code"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// ControlRow names the row that has the base on every arm.
const ControlRow = "control"

// Row is one benchmark with one choice of parameters.
type Row struct {
	ID
	// Series holds at most one entry for each metric name and arm.
	Series []Series `json:"series,omitempty"`
	// Runs describes the row's processes in run order. Imported files have none.
	Runs []Run `json:"runs,omitempty"`
	// Ruler marks fixed work that watches the host. It belongs to no comparison
	// unless a hypothesis names it.
	Ruler bool `json:"ruler,omitempty"`
	// Identical marks a row whose code and data are the same on every arm. It
	// takes no rounds.
	Identical bool `json:"identical,omitempty"`
	// Unlike says why the arms may not do the same work, and completes "the benchmark …".
	// The row is measured, but no verdict rests on it.
	Unlike string `json:"unlike,omitempty"`
	// Omission is set if the row is not compared. It may still hold earlier rounds.
	Omission *Omission `json:"omission,omitempty"`
	// Settings holds what was chosen for all the row's processes before its rounds
	// counted, such as a number of iterations.
	Settings map[string]string `json:"settings,omitempty"`
	// Turns says whether its arms took turns. It is nil where that was not considered.
	Turns *Turns `json:"turns,omitempty"`
	// Host, in a merged set, is the number of the host that measured the row.
	// Rounds of different hosts have nothing to do with each other.
	Host int `json:"host,omitempty"`
	// Context is what else identifies an imported row, such as its Go package.
	// An entry is copied to Params only where rows would otherwise be confused.
	// Rows may share the map.
	Context map[string]string `json:"-"`
}

// Turns is the choice between lock-step rounds and whole processes, for one row.
type Turns struct {
	// Seconds is the length of a turn. If it is 0, Obstacle says why there are none.
	Seconds  float64 `json:"seconds,omitempty"`
	Obstacle string  `json:"obstacle,omitempty"`
	// Untried says that no trial has yet shown the turns to be harmless. Such a row has two rounds at most.
	Untried bool `json:"untried,omitempty"`
	// OneThread says that each process's work is kept on one thread.
	OneThread bool `json:"one_thread,omitempty"`
	// Slowing, if not 0, is how many times as long its work took in turns as alone, in the trial. The
	// primary metric and MB/s of every arm are corrected by it, which leaves their ratios as they are.
	Slowing float64 `json:"slowing,omitempty"`
	// Forced says that the user asked for them, whatever they do to its speed.
	Forced bool `json:"forced,omitempty"`
}

// Find returns the row's series for a metric and an arm, or nil.
func (r *Row) Find(metric, arm string) *Series {
	for i := range r.Series {
		if s := &r.Series[i]; s.Metric.Name == metric && s.Arm == arm {
			return s
		}
	}
	return nil
}

// HasArm reports whether the row has any series on an arm.
func (r *Row) HasArm(arm string) bool {
	return slices.ContainsFunc(r.Series, func(s Series) bool { return s.Arm == arm })
}

// Add records a finished process and its readings.
func (r *Row) Add(run Run, readings []Reading) {
	r.Runs = append(r.Runs, run)
	for _, reading := range readings {
		series := r.Find(reading.Metric.Name, run.Arm)
		if series == nil {
			r.Series = append(r.Series, Series{Metric: reading.Metric, Arm: run.Arm})
			series = &r.Series[len(r.Series)-1]
		}
		series.Metric.Resolution = max(series.Metric.Resolution, reading.Metric.Resolution)
		series.Processes = append(series.Processes, Process{
			Round: run.Round, Values: reading.Values, Counts: reading.Counts, Warmup: reading.Warmup, Events: reading.Events,
			Censored: reading.Censored,
		})
	}
}

// Rounds returns how many rounds of a row were measured.
func (s *Set) Rounds(row int) int { return len(s.Rows[row].Runs) / len(s.Arms) }

// MostRounds returns the rounds of the row that has the most. Rulers are left
// out, since they take one whenever any row does.
func (s *Set) MostRounds() (most int) {
	for i := range s.Rows {
		if !s.Rows[i].Ruler {
			most = max(most, s.Rounds(i))
		}
	}
	return most
}

// RoundTime returns how long a round of a row has taken on average, or 0 before
// the first.
func (s *Set) RoundTime(row int) time.Duration {
	return time.Duration(Elapsed(s.Rows[row].Runs) / float64(max(s.Rounds(row), 1)) * float64(time.Second))
}

// Elapsed returns the seconds that some runs took, given in the order in which they
// started. Time that the processes of a round shared counts once.
func Elapsed(runs []Run) (seconds float64) {
	var end float64
	for i, run := range runs {
		if i == 0 || run.Round != runs[i-1].Round {
			end = run.Start
		}
		seconds += max(0, run.Seconds-max(0, end-run.Start))
		end = max(end, run.Start+run.Seconds)
	}
	return seconds
}

// LastRound returns the number of the latest round, or 0 before the first.
func (s *Set) LastRound() int {
	last := 0
	for i := range s.Rows {
		if runs := s.Rows[i].Runs; len(runs) > 0 {
			last = max(last, runs[len(runs)-1].Round)
		}
	}
	return last
}

// Run describes one process of a round, apart from what it measured.
type Run struct {
	Arm string `json:"arm"`
	// Round rises from 1 within a row. Rows that a hypothesis joins share a number
	// only if they were measured next to each other.
	Round int `json:"round"`
	// Position is the process's place within its round, from 0.
	Position int `json:"position"`
	// Start is the time since the experiment started and Seconds is how long
	// the process took, both in seconds.
	Start   float64 `json:"start"`
	Seconds float64 `json:"seconds"`
	// Steal is CPU time that the hypervisor withheld meanwhile, and RunQueue is
	// time that runnable tasks waited for a CPU. Both are in seconds, cover the
	// whole host, and are nil where the host does not report them.
	Steal    *float64 `json:"steal,omitempty"`
	RunQueue *float64 `json:"run_queue,omitempty"`
}
