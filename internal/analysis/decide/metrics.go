package decide

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// metricKinds lists, for a word that suits several harnesses, the names and units
// that it may stand for, the best first. JMH counts bytes but not allocations.
var metricKinds = map[string][]string{
	"allocs": {"allocs/op", "gc.alloc.rate.norm", "B/op"},
	"memory": {"B/op", "gc.alloc.rate.norm", "peak memory"},
}

// series returns the series that the hypothesis speaks of in one row and arm. A
// kind of metric may have none in some rows.
func (b *binding) series(row *measure.Row, arm string) ([]*measure.Series, error) {
	if names, isKind := metricKinds[b.Metric]; isKind && row.Find(b.Metric, arm) == nil {
		for _, name := range names {
			if found, _ := seriesOf(row, arm, name); len(found) == 1 {
				return found, nil
			}
		}
		return nil, nil
	}
	found, names := seriesOf(row, arm, b.Metric)
	if b.Metric != "" && len(found) != 1 {
		return nil, fmt.Errorf("%q must name one metric of %s on %s, but names %d; the metrics are %s",
			b.Metric, row.ID, arm, len(found), report.List(names, 12))
	}
	return found, nil
}

// seriesOf returns an arm's series with a name or a unit, or its primary ones
// for "". It also lists all the arm's metrics.
func seriesOf(row *measure.Row, arm, metric string) (found []*measure.Series, names []string) {
	if named := row.Find(metric, arm); named != nil {
		return []*measure.Series{named}, nil
	}
	for i := range row.Series {
		s := &row.Series[i]
		if s.Arm != arm {
			continue
		}
		if (metric == "" && s.Metric.Primary) || (metric != "" && s.Metric.Unit == metric) {
			found = append(found, s)
		}
		if metric != "" {
			names = append(names, fmt.Sprintf("%s (%s)", s.Metric.Name, s.Metric.Unit))
		}
	}
	return found, names
}
