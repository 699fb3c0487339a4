package bundle

import (
	"encoding/json"

	"github.com/perfnb/perfnb/analysis/report"
)

const summaryFormat = "perfnb-report"

// summary is report.json: a report's conclusions and figures, for scripts.
type summary struct {
	header
	Generator string `json:"generator,omitempty"`
	Title     string `json:"title"`
	Date      string `json:"date,omitempty"`
	// Verdict is null when nothing was claimed, or the run stopped at an error.
	Verdict     *report.Verdict `json:"verdict"`
	Finding     string          `json:"finding"`
	Failure     string          `json:"failure,omitempty"`
	Experiments []outcome       `json:"experiments"`
	Hypotheses  []score         `json:"hypotheses"`
	Rows        []row           `json:"rows"`
	Geomeans    []row           `json:"geomeans"`
	Omitted     []omitted       `json:"omitted,omitempty"`
	// Replication is set in a replication report alone.
	Replication json.RawMessage `json:"replication,omitempty"`
}

type outcome struct {
	Name        string          `json:"name"`
	Verdict     *report.Verdict `json:"verdict"`
	Finding     string          `json:"finding"`
	Remedy      string          `json:"remedy,omitempty"`
	Exploratory bool            `json:"exploratory"`
	Attempts    int             `json:"attempts,omitempty"`
	Unlike      []string        `json:"unlike,omitempty"`
}

type score struct {
	Experiment string `json:"experiment"`
	report.Score
	Exploratory bool `json:"exploratory"`
}

type omitted struct {
	Experiment string `json:"experiment"`
	report.Omitted
}

type row struct {
	Experiment string `json:"experiment"`
	// Table is the title of the report's table that shows the row.
	Table  string  `json:"table"`
	Margin float64 `json:"margin"`
	Alpha  float64 `json:"alpha"`
	report.Ratio
}

func summarise(doc *report.Document) *summary {
	verdict, finding := doc.Verdict()
	s := &summary{
		header:    header{summaryFormat, formatVersion},
		Generator: doc.Generator, Title: doc.Title, Date: doc.Date,
		Verdict: orNull(verdict), Finding: finding, Failure: doc.Failure,
		Experiments: []outcome{}, Hypotheses: []score{}, Rows: []row{}, Geomeans: []row{}, Replication: statedReplication(doc),
	}
	for _, block := range doc.Blocks() {
		if card := block.Scorecard; card != nil {
			s.Experiments = append(s.Experiments,
				outcome{block.Experiment, orNull(card.Verdict), card.Finding, card.Remedy, card.Exploratory, card.Attempts, card.Unlike})
			for _, row := range card.Omitted {
				s.Omitted = append(s.Omitted, omitted{block.Experiment, row})
			}
			for _, h := range card.Hypotheses {
				s.Hypotheses = append(s.Hypotheses, score{block.Experiment, h, card.Exploratory})
			}
		}
		if block.Results != nil {
			s.addResults(block)
		}
	}
	return s
}

func (s *summary) addResults(block report.Block) {
	results, first := block.Results, len(s.Rows)
	newRow := func(x report.Ratio) row {
		x.Base.Values, x.Base.Rounds, x.Head.Values, x.Head.Rounds = nil, nil, nil, nil
		if x.Params == nil {
			x.Params = map[string]string{}
		}
		members := x.Members
		x.Members = nil
		for _, member := range members {
			x.Members = append(x.Members, first+member)
		}
		return row{block.Experiment, block.Title, results.Margin, results.Alpha, x}
	}
	for _, x := range results.Rows {
		s.Rows = append(s.Rows, newRow(x))
	}
	for _, x := range results.Geomeans {
		s.Geomeans = append(s.Geomeans, newRow(x))
	}
}

func orNull(verdict report.Verdict) *report.Verdict {
	if verdict == "" {
		return nil
	}
	return &verdict
}

// Summary returns what report.json holds, ready for encoding/json.
func Summary(doc *report.Document) any { return summarise(doc) }
