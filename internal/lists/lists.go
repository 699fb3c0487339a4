// Package lists has the operations on slices that the standard library lacks.
package lists

import "slices"

// Map returns f's result for each item, or nil if there are none.
func Map[T, U any](items []T, f func(T) U) []U {
	results := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}

// Filter returns a new slice of the items to keep, or nil if there are none.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	// Growing a long list of large items would copy them five times over.
	places := make([]int, 0, 16)
	for i, item := range items {
		if keep(item) {
			places = append(places, i)
		}
	}
	kept = slices.Grow(kept, len(places))
	for _, i := range places {
		kept = append(kept, items[i])
	}
	return kept
}

// Sum adds up f's result for each item.
func Sum[T any, N ~int | ~int64 | ~float64](items []T, f func(T) N) (total N) {
	for _, item := range items {
		total += f(item)
	}
	return total
}

// Max returns the greatest of f's results for the items, or 0 if none is above that.
func Max[T any, N ~int | ~int64 | ~float64](items []T, f func(T) N) (greatest N) {
	for _, item := range items {
		greatest = max(greatest, f(item))
	}
	return greatest
}

// Group gathers the items that have equal keys, in order of first appearance.
func Group[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// AddNew appends those of more that the list does not have yet.
func AddNew[T comparable](list []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Indexes returns 0 to n-1.
func Indexes(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}
