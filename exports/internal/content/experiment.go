package content

import "github.com/perfnb/perfnb/analysis/report"

// Experiment is a scorecard with the comparisons that were shown after it.
type Experiment struct {
	Name      string
	Scorecard *report.Scorecard
	Tables    []*report.Results

	ratios map[report.RowResult]report.Ratio
}

// Experiments finds those among some blocks. One that was judged twice is found twice.
func Experiments(blocks []report.Block) (found []*Experiment) {
	latest := map[string]*Experiment{}
	for _, block := range blocks {
		if block.Scorecard != nil {
			e := &Experiment{Name: block.Experiment, Scorecard: block.Scorecard, ratios: map[report.RowResult]report.Ratio{}}
			found, latest[e.Name] = append(found, e), e
		} else if e := latest[block.Experiment]; e != nil && block.Results != nil {
			e.Tables = append(e.Tables, block.Results)
			for _, x := range block.Results.Ordered() {
				e.ratios[RowKey(x)] = x
			}
		}
	}
	return found
}

// RowKey returns a comparison as a hypothesis names it, with no result.
func RowKey(x report.Ratio) report.RowResult {
	return report.RowResult{Row: x.Label(), Metric: x.Metric, Arm: x.Head.Arm}
}

// Ratio returns the comparison that a hypothesis speaks of, if a table has it.
func (e *Experiment) Ratio(row report.RowResult) (x report.Ratio, ok bool) {
	row.Result = ""
	x, ok = e.ratios[row]
	return x, ok
}
