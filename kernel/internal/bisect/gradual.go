package bisect

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// spreads reports whether the change that no culprit explains lies in several parts of the line. It
// halves the largest part until that is under the margin, or is one of three and at most two thirds
// of the whole. A descent cannot tell, since it measures one half alone, and roughly.
func (h *hunt) spreads(ctx context.Context) bool {
	whole := h.whole()
	whole.change = whole.without(h.known(whole))
	sign := math.Copysign(1, whole.size)
	for parts := []stretch{whole}; len(parts) > 0 && h.interruption(ctx) == nil; {
		slices.SortFunc(parts, func(a, b stretch) int { return cmp.Compare(sign*b.size, sign*a.size) })
		largest := parts[0]
		if len(parts) > 1 && largest.to-largest.from > 1 && (sign*largest.size < h.margin || (len(parts) > 2 && largest.size/whole.size <= 2.0/3)) {
			return true
		}
		at := h.middle(largest)
		if at < 0 {
			return false
		}
		h.say("%s: seeing whether the change is spread over many commits", h.title())
		first, ok := h.step(ctx, h.line[largest.from], h.line[at], largest.size/2)
		if !ok {
			continue
		}
		second, _ := h.step(ctx, h.line[at], h.line[largest.to], largest.size/2)
		parts = parts[1:]
		for _, half := range []stretch{{largest.from, at, first}, {at, largest.to, second}} {
			if half.change = half.without(h.known(half)); sign*half.size > distinct*half.se {
				parts = append(parts, half)
			}
		}
	}
	return false
}
