package collect

import (
	"maps"

	"github.com/perfnb/perfnb/analysis/measure"
)

// Readings returns a row of one run's results as the readings of one process. A series with
// a lost value gives none, and then nor does a row that it is the primary metric of.
func Readings(row measure.Row) (readings []measure.Reading) {
	for _, s := range row.Series {
		r := measure.Reading{Metric: s.Metric, Values: []float64{s.Score()}}
		switch {
		case s.Lost > 0 && s.Metric.Primary:
			return nil
		case s.Lost > 0:
			continue
		case len(s.Processes) == 1:
			r.Values, r.Counts = s.Processes[0].Values, s.Processes[0].Counts
		}
		readings = append(readings, r)
	}
	return readings
}

// WithParam returns a copy of an ID that has one more parameter.
func WithParam(id measure.ID, name, value string) measure.ID {
	params := map[string]string{name: value}
	maps.Copy(params, id.Params)
	return measure.ID{Name: id.Name, Params: params}
}
