package results

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

// work returns what one iteration of a row does. The amount is 0 if that is not stated.
func work(row *measure.Row) (amount float64, unit string) {
	number, unit, _ := strings.Cut(row.Context[collect.Work], " ")
	amount, _ = strconv.ParseFloat(number, 64)
	return amount, unit
}

// compareByWork turns times into throughputs where an iteration does more work on one side
// than on another, since its time then says nothing of speed.
func compareByWork(sides []*measure.Set) {
	var stated []*measure.Row
	for _, side := range sides {
		for i := range side.Rows {
			if side.Rows[i].Context[collect.Work] != "" {
				stated = append(stated, &side.Rows[i])
			}
		}
	}
	var changes []string
	for _, rows := range lists.Group(stated, (*measure.Row).Key) {
		amount, unit := work(rows[0])
		otherUnit := func(row *measure.Row) bool { _, u := work(row); return u != unit }
		other := slices.IndexFunc(rows, func(row *measure.Row) bool { a, _ := work(row); return a != amount })
		if other < 0 || len(rows) != len(sides) || slices.ContainsFunc(rows, otherUnit) {
			continue
		}
		changes = append(changes, fmt.Sprintf("%s (%s, then %s)", rows[0].ID, rows[0].Context[collect.Work], rows[other].Context[collect.Work]))
		for _, row := range rows {
			toThroughput(row)
		}
	}
	if last := sides[len(sides)-1]; changes != nil {
		last.Warnings = append(last.Warnings, measure.Warning{
			Code:    "work-differs",
			Message: "The work of an iteration differs between the sides, so throughput is compared and not time, for " + report.List(changes, 3) + ".",
			Remedy:  "Speed may depend on the size of the input, so measure both sides on the same one.",
		})
	}
}

// toThroughput converts a row whose times are in nanoseconds.
func toThroughput(row *measure.Row) {
	amount, unit := work(row)
	for i := range row.Series {
		s := &row.Series[i]
		s.Metric = measure.Metric{Name: "throughput", Unit: unit + "/s", Primary: true, HigherIsBetter: true}
		for _, p := range s.Processes {
			for j, time := range p.Values {
				p.Values[j] = amount * 1e9 / max(time, 1e-6)
			}
		}
	}
	row.Context = nil
}
