package steady

import "slices"

// Barrett et al. call an iteration an outlier when it lies further from the
// median of the window around it than three times the window's 10–90% range.
// The first window's worth is exempt: that is where warm-up belongs.
const (
	window       = 200
	outlierReach = 3
)

// findOutliers returns the outliers' iterations, counted from 1.
func findOutliers(values []float64) []int {
	if len(values) <= window {
		return nil
	}
	var outliers []int
	// sorted is kept equal to values[i-window/2 : i+window/2], cut at the end.
	sorted := slices.Sorted(slices.Values(values[window/2 : min(len(values), window+window/2)]))
	for i := window; i < len(values); i++ {
		middle, reach := quantile(sorted, 0.5), outlierReach*(quantile(sorted, 0.9)-quantile(sorted, 0.1))
		if values[i] > middle+reach || values[i] < middle-reach {
			outliers = append(outliers, i+1)
		}
		at, _ := slices.BinarySearch(sorted, values[i-window/2])
		sorted = slices.Delete(sorted, at, at+1)
		if next := i + window/2; next < len(values) {
			at, _ = slices.BinarySearch(sorted, values[next])
			sorted = slices.Insert(sorted, at, values[next])
		}
	}
	return outliers
}

// quantile interpolates in sorted values, as R and NumPy do by default.
func quantile[N ~float64](sorted []N, p float64) N {
	place := p * float64(len(sorted)-1)
	below := int(place)
	if below == len(sorted)-1 {
		return sorted[below]
	}
	return sorted[below] + N(place-float64(below))*(sorted[below+1]-sorted[below])
}
