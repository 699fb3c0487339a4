package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/perfnb/perfnb/analysis/measure"
)

// Description holds a series' descriptive statistics, in its unit. Those that
// the data cannot give are NaN.
type Description struct {
	// Min to Max describe all iterations pooled. Percentiles interpolate
	// linearly between order statistics, as R and NumPy do by default.
	Min, Median, P90, P99, Max float64
	// Between and Within are the standard deviations between processes and
	// among one process's iterations, from a one-way random-effects model.
	Between, Within float64
	// PooledError is the half-width of JMH's 99.9% interval, which treats all
	// iterations as independent.
	PooledError float64
}

// jmhAlpha is the error rate of the interval that JMH prints.
const jmhAlpha = 0.001

// Describe returns the descriptive statistics of a series.
func Describe(s *measure.Series) Description {
	nan := math.NaN()
	d := Description{nan, nan, nan, nan, nan, nan, nan, nan}
	if len(s.Processes) == 0 {
		if s.Summary != nil && math.Abs(s.Summary.Confidence-(1-jmhAlpha)) < 1e-9 {
			d.PooledError = s.Summary.Error
		}
		return d
	}
	var bins []bin
	means, sizes := make([]float64, len(s.Processes)), make([]float64, len(s.Processes))
	total, grand, within := float64(s.Samples()), 0.0, 0.0
	for i, p := range s.Processes {
		means[i], sizes[i] = p.Mean(), float64(p.Samples())
		grand += means[i] * sizes[i] / total
		for j, v := range p.Values {
			b := bin{v, 1}
			if p.Counts != nil {
				b.count = p.Counts[j]
			}
			bins = append(bins, b)
			within += b.count * square(v-means[i])
		}
	}
	slices.SortFunc(bins, func(a, b bin) int { return cmp.Compare(a.value, b.value) })
	at := func(p float64) float64 { return percentile(bins, p*(total-1)) }
	d.Min, d.Median, d.P90, d.P99, d.Max = at(0), at(0.5), at(0.9), at(0.99), at(1)

	k, between, squaredSizes := float64(len(means)), 0.0, 0.0
	for i := range means {
		between += sizes[i] * square(means[i]-grand)
		squaredSizes += square(sizes[i])
	}
	if total > 1 {
		d.PooledError = StudentT(jmhAlpha, total-1) * math.Sqrt((between+within)/(total-1)/total)
	}
	if total > k {
		d.Within = math.Sqrt(within / (total - k))
	}
	switch {
	case k > 1 && total > k:
		typicalSize := (total - squaredSizes/total) / (k - 1)
		d.Between = math.Sqrt(max(between/(k-1)-square(d.Within), 0) / typicalSize)
	case k > 1:
		d.Between, _ = stats.StandardDeviationSample(means) // fails only when empty
	}
	return d
}

// bin is a value and how often it occurred.
type bin struct{ value, count float64 }

// percentile returns the value at a fractional rank, counted from 0.
func percentile(sorted []bin, rank float64) float64 {
	seen := 0.0
	for i, b := range sorted {
		if seen += b.count; rank <= seen-1 || i == len(sorted)-1 {
			return b.value
		}
		if rank < seen {
			return b.value + (rank-(seen-1))*(sorted[i+1].value-b.value)
		}
	}
	return math.NaN()
}

// Median returns the median, or NaN if there are no values.
func Median(values []float64) float64 {
	middle, _ := stats.Median(values) // fails only when empty
	return middle
}
