package hotspots

import (
	"math"
	"time"
)

const (
	// A call that was inlined later on may have no mark at all. It shows as samples that
	// cease while the holder's go on, with less than this chance of being luck.
	lateChance = 0.01
	// That is also how setting up looks. So the call must have at most this many samples for
	// each of the holder's, unless the caller was compiled by then and took over its time.
	maxWarmup = 0.05
)

// span sums some samples of one process.
type span struct {
	count       int64
	first, last time.Duration
}

func (s *span) add(more span) {
	switch {
	case s.count == 0:
		*s = more
	case more.count > 0:
		*s = span{s.count + more.count, min(s.first, more.first), max(s.last, more.last)}
	}
}

// judgeCall notes a call from a holder that was inlined late, or that was setting up.
// The parts are its samples, by stack.
func (in *inlining) judgeCall(e edge, parts []span, body span, fromCompiled bool) {
	switch call, ok := ceased(parts, body); {
	case !ok:
	case float64(call.count) <= maxWarmup*float64(body.count), fromCompiled && tookOver(body, call):
		in.late[e] = true
	default:
		in.setup[e] = true
	}
}

// ceased returns the samples of a call that ended in the first half of its holder's
// own, and reports whether they are nearly all, and too many to be luck. A few may
// come later, as when the holder is compiled anew.
func ceased(parts []span, body span) (early span, ok bool) {
	const minBodySamples, minEarly = 50, 0.8
	if body.last <= body.first || body.count < minBodySamples {
		return early, false
	}
	reached := func(s span) float64 { return max(0, float64(s.last-body.first)/float64(body.last-body.first)) }
	var all int64
	for _, part := range parts {
		if all += part.count; reached(part) <= 0.5 {
			early.add(part)
		}
	}
	return early, float64(early.count) >= minEarly*float64(all) && math.Pow(reached(early), float64(early.count)) < lateChance
}

// tookOver reports whether a holder's own samples then came at least half as fast
// as a call's had. Otherwise that work ended, and did not move.
func tookOver(body, call span) bool {
	return float64(body.count)*float64(call.last-min(call.first, body.first)) >= 0.5*float64(call.count)*float64(body.last-call.last)
}
