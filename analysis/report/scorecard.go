package report

import "github.com/perfnb/perfnb/analysis/measure"

// Verdict is the conclusion of an experiment or a notebook. It is empty when
// no hypothesis was stated: nothing was claimed, so nothing passed.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "PASS"
	Fail         Verdict = "FAIL"
	Inconclusive Verdict = "INCONCLUSIVE"
)

// Result is the outcome of one hypothesis.
type Result string

// The results.
const (
	Holds     Result = "holds"
	Refuted   Result = "refuted"
	Undecided Result = "inconclusive"
)

// Scorecard is one experiment's verdict and the hypotheses behind it.
type Scorecard struct {
	Verdict Verdict `json:"verdict,omitempty"`
	// Finding is one sentence written from the data.
	Finding string `json:"finding"`
	// Remedy says what would settle an inconclusive verdict.
	Remedy string `json:"remedy,omitempty"`
	// Exploratory keeps this verdict out of the notebook's.
	Exploratory bool `json:"exploratory,omitempty"`
	// Attempts counts how often the experiment was measured, or is 0 for files.
	Attempts   int     `json:"attempts,omitempty"`
	Hypotheses []Score `json:"hypotheses"`
	// Omitted lists the rows that were not compared.
	Omitted []Omitted `json:"omitted,omitempty"`
}

// Omitted is a row that was not compared, and why.
type Omitted struct {
	measure.ID
	Reason measure.Reason `json:"reason"`
	Detail string         `json:"detail"`
}

// Score is one hypothesis of a scorecard, in plain words.
type Score struct {
	ID string `json:"id"`
	// Kind is "claim", "control" or "check".
	Kind      string `json:"kind"`
	Statement string `json:"statement"`
	Falsifier string `json:"falsifier"`
	Result    Result `json:"result"`
	Evidence  string `json:"evidence"`
	// Late says that the hypothesis was added or changed after its data was
	// measured. It is empty for one declared first.
	Late string `json:"late,omitempty"`
}
