package decide

import (
	"fmt"
	"math"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/analysis/infer"
)

// No interval can allow for a slow mode that has not shown itself. The one that is looked
// for makes a tenth of the processes or more take four times as long, and may be missed
// once in 500 experiments.
const rareShare, rareFactor, rareMiss = 0.1, 4, 0.002

// roundsToMeet returns how many rounds would meet a slow mode that is frequent enough to
// raise the mean cost by a factor.
func roundsToMeet(factor float64) int {
	share := max((factor-1)/(rareFactor-1), rareShare)
	if !(share < 1) {
		return 0
	}
	return int(math.Ceil(math.Log(rareMiss) / math.Log1p(-share)))
}

// rareRounds returns how many rounds a part that holds needs, if no slow mode is to undo it.
func (p *part) rareRounds() int {
	switch {
	case p.identical() || p.metric.IsCount():
		return 0
	case p.ratio != nil:
		return roundsToMeet(p.ratio.Speedup / p.claim.low)
	case p.metric.HigherIsBetter && p.claim.low > 0:
		return roundsToMeet(p.level.Mean / p.claim.low)
	}
	return roundsToMeet(p.claim.high / p.level.Mean)
}

// Wanted is a number of rounds for some rows, which must be measured together.
type Wanted struct {
	Rows   []int
	Rounds int
}

// RareRounds returns the rounds that each favourable result needs before a rare slow
// mode is ruled out. After a FAIL there are none.
func (r *Ruling) RareRounds() (wanted []Wanted) {
	if r.Verdict() == report.Fail {
		return nil
	}
	if !r.namesRows() {
		return r.judge.rareRoundsOfFindings()
	}
	for i := range r.outcomes {
		if o := &r.outcomes[i]; o.Kind == hypothesis.Claim && o.result == report.Holds {
			for _, p := range o.partsWith(report.Holds) {
				wanted = append(wanted, Wanted{p.rows, p.rareRounds()})
			}
		}
	}
	return wanted
}

func (j *Judge) rareRoundsOfFindings() (wanted []Wanted) {
	pairs, _ := compare.Arms(j.set, compare.Primary)
	for _, pair := range pairs {
		e, id := pair.Estimate, j.set.Rows[pair.Row].ID
		if finding := e.Row(id, j.Margin, j.Alpha, 1).Finding; (finding == report.Same || finding == report.Faster) &&
			!e.Metric.IsCount() && id.Name != measure.ControlRow {
			wanted = append(wanted, Wanted{[]int{pair.Row}, roundsToMeet(e.Speedup)})
		}
	}
	return wanted
}

// rareNote says what a claim that holds leaves unbounded, if it rests on too few
// processes to have met a rare slow mode.
func (o *outcome) rareNote() string {
	if o.Kind != hypothesis.Claim || o.result != report.Holds {
		return ""
	}
	fewest := 0
	for _, p := range o.partsWith(report.Holds) {
		if n := p.processes; n > 0 && n < p.rareRounds() && (fewest == 0 || n < fewest) {
			fewest = n
		}
	}
	if fewest == 0 {
		return ""
	}
	return fmt.Sprintf(" That bounds all but rare runs: %s a side could miss a slow mode that strikes up to %.0f%% of them.",
		report.Plural(fewest, "process"), 100*infer.MissedShare(fewest))
}
