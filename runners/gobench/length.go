package gobench

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
)

// processTime is how long each process measures. Many short processes tell more
// than a few long ones, because most variation is between processes.
func processTime(effort runners.Effort) time.Duration {
	switch effort {
	case runners.Quick:
		return 50 * time.Millisecond
	case runners.Thorough:
		return 300 * time.Millisecond
	}
	return 100 * time.Millisecond
}

// timedRow returns a row whose processes take the chosen time, unless that is 0.
func timedRow(chosen time.Duration, effort runners.Effort) pace.Row {
	return pace.Row{Time: cmp.Or(chosen, processTime(effort)), Fixed: chosen > 0}
}

func lengthFact(row pace.Row) measure.Fact {
	fact := measure.Fact{Name: "Time measured in each process", Value: row.Time.String()}
	if row.Count > 0 {
		return measure.Fact{Name: "Iterations in each process", Value: strconv.Itoa(row.Count)}
	} else if !row.Fixed {
		fact.Value += ", or longer where a benchmark needs it"
	}
	return fact
}

// setPace has the suite measure its rows at the lengths that they choose.
func setPace(suite *runners.Suite, rows []*pace.Row) {
	suite.Measure = func(ctx context.Context, row, arm int) ([]runners.Reading, error) {
		s, err := rows[row].Measure(ctx, arm)
		if err != nil {
			return nil, err
		}
		return s.Readings, nil
	}
	suite.Calibrate = func(ctx context.Context, row int, stored map[string]string) (map[string]string, error) {
		return rows[row].Calibrate(ctx, stored)
	}
	suite.Expected = func(row int) time.Duration { return rows[row].Expected() }
}
