package display

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/runners"
)

func TestProgressLogIsOccasionalAndPlain(t *testing.T) {
	var out strings.Builder
	log := &progressLog{out: &out}
	log.show(runners.Progress{Experiment: "sort", Message: "building\x1bhead"})
	for second := range time.Duration(25) {
		log.show(runners.Progress{Experiment: "sort", Rounds: int(second) + 1, Open: 2, Elapsed: second * time.Second, Remaining: (90 - second) * time.Second})
	}
	log.show(runners.Progress{Experiment: "sort", Done: true})
	want := `sort: building head
sort: 1 round, at most 1m30s left, 2 rows undecided
sort: 11 rounds, at most 1m20s left, 2 rows undecided
sort: 21 rounds, at most 1m10s left, 2 rows undecided
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestProgressBarRedrawsOneLineWithinTheTerminal(t *testing.T) {
	var out strings.Builder
	bar := &progressBar{out: &out, width: func() int { return 40 }}
	bar.show(runners.Progress{Rounds: 4, Open: 3, Elapsed: 15 * time.Second, Remaining: 45 * time.Second})
	bar.show(runners.Progress{Done: true})
	want := "\r\x1b[K██░░░░░░ 4 rounds, at most 45s left, 3 \r\x1b[K"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
