package bisect

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// spreads reports whether the change that no culprit explains lies in several parts of the line. It
// halves the largest part until there are three, or two of which neither exceeds the margin. A
// descent cannot tell, since it measures one half alone and only well enough to choose.
func (h *hunt) spreads(ctx context.Context) bool {
	whole := h.whole()
	whole.change = whole.without(h.known(whole))
	sign := math.Copysign(1, whole.size)
	for parts := []stretch{whole}; len(parts) > 0 && h.interruption(ctx) == nil; {
		slices.SortFunc(parts, func(a, b stretch) int { return cmp.Compare(sign*b.size, sign*a.size) })
		largest := parts[0]
		if len(parts) > 2 || (len(parts) == 2 && sign*largest.size < h.margin) {
			return true
		}
		at := h.middle(largest)
		if at < 0 {
			return false
		}
		h.say("%s: seeing whether the change is spread over many commits", h.title())
		var halves []stretch
		for _, half := range []stretch{{from: largest.from, to: at}, {from: at, to: largest.to}} {
			var ok bool
			if half.change, ok = h.step(ctx, h.line[half.from], h.line[half.to], largest.size/2); !ok {
				return false
			}
			if half.change = half.without(h.known(half)); sign*half.size > distinct*half.se {
				halves = append(halves, half)
			}
		}
		parts = append(halves, parts[1:]...)
	}
	return false
}
