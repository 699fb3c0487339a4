package settings

import (
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

func TestARoundOfAnyRowOutdatesWhatQuotesTheMeasurements(t *testing.T) {
	set := &measure.Set{Design: &measure.Design{}, Rows: []measure.Row{
		{Runs: []measure.Run{{Round: 1}, {Round: 2}, {Round: 3}}},
		{Runs: []measure.Run{{Round: 1}}},
	}}
	before := setEvent("e", set)
	set.Rows[1].Add(measure.Run{Round: 2}, nil)
	if after := setEvent("e", set); after.Value == before.Value {
		t.Error("a further round of the row that has fewer went unnoticed")
	}
}
