package remedies

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

func TestEachClaimIsDecidedByTheWorstSnapshot(t *testing.T) {
	wide := Snapshot{99, 99, []float64{99, 99, 99}}
	for _, c := range []struct {
		worst Snapshot
		want  string
	}{
		// The leads are 9, 10 and 11, so their interval is 10 ± 4.303/√3.
		{Snapshot{20, 40, []float64{31, 30, 29}}, "PASS [holds holds holds] They lead by 10.00 points (95% interval over seeds: 7.52 to 12.48)."},
		{Snapshot{20, 40, []float64{30, 39, 48}}, "INCONCLUSIVE [holds holds inconclusive]"},
		{Snapshot{20, 20.5, []float64{9, 10, 11}}, "FAIL [holds refuted holds]"},
		{Snapshot{60, 70, []float64{79, 80, 81}}, "FAIL [refuted holds refuted]"},
	} {
		f, err := FromRaw(Figures{ID: "H", Tracers: 8, Programs: []Program{{Name: "p", Snapshots: []Snapshot{wide, c.worst, wide}}}}.Raw().Data)
		if err != nil {
			t.Fatal(err)
		}
		card := f.Scorecard()
		results := lists.Map(card.Hypotheses, func(h report.Score) report.Result { return h.Result })
		if got := fmt.Sprintf("%s %v %s", card.Verdict, results, card.Hypotheses[2].Evidence); !strings.HasPrefix(got, c.want) {
			t.Errorf("%v gives %s, want %s", c.worst, got, c.want)
		}
	}
}

func TestDamagedFiguresAreRefused(t *testing.T) {
	for _, data := range []string{
		`{}`, `[`, `{"version":2}`, `{"programs":[{}]}`, `{"programs":[{"snapshots":[{"speculation":[1,2]},{"speculation":[1,2,3]}]}]}`,
	} {
		if _, err := FromRaw([]byte(data)); err == nil {
			t.Errorf("%s was read", data)
		}
	}
}
