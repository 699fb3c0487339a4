package pace

import (
	"context"
	"strconv"
	"time"
)

const (
	// GoTestTime is how long `go test -bench` runs a benchmark.
	GoTestTime = time.Second
	// lateGrowth is how much more an operation must cost there than in a short process, and
	// than the base's does. The host's noise can do that once, so it must happen twice.
	lateGrowth = 1.3
)

// Lengthen runs the changed arms for as many iterations as `go test` would. If one has a
// cost or a failure that begins only there, it gives the row that count, and reports true.
// A base that is far slower gets the count that `go test` would give it.
func (r *Row) Lengthen(ctx context.Context) bool {
	short, _ := strconv.Atoi(r.settings[iterationsKey])
	if r.Fixed || r.Count > 0 || short <= 1 {
		return false
	}
	r.Layout = 0 // that of its last round may have made room for others
	run := func(arm, n int) (each float64, ok bool) {
		s, err := r.Run(ctx, arm, strconv.Itoa(n)+"x")
		return s.elapsed() / float64(n), err == nil
	}
	for arm := 1; arm < len(r.Arms); arm++ {
		each, ok := run(arm, short)
		long := count(float64(GoTestTime) / max(each, 1e-3))
		if !ok || long <= short {
			continue
		}
		baseCount := long
		late := func() bool {
			now, works := run(arm, long)
			if works && now < lateGrowth*each {
				return false
			}
			baseShort, _ := run(0, short)
			if baseCount = long; baseShort*float64(long) > maxStretch*float64(GoTestTime) {
				baseCount = max(short, count(float64(GoTestTime)/baseShort))
			}
			baseLong, baseWorks := run(0, baseCount)
			return baseWorks && (!works || now/each > lateGrowth*baseLong/baseShort)
		}
		if late() {
			if each, ok = run(arm, short); ok && late() {
				r.wall = GoTestTime
				settings := map[string]string{iterationsKey: strconv.Itoa(baseCount), reasonKey: "a cost that begins late"}
				if baseCount != long {
					settings[iterationsKey+" on "+r.Arms[arm]] = strconv.Itoa(long)
				}
				return r.adopt(settings) == nil
			}
		}
	}
	return false
}
