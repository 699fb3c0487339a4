package hotspots

import "github.com/perfnb/perfnb/internal/lists"

// contrast holds the costs of the same methods, or boxes, in base and in head.
type contrast struct {
	estimator
	perOperation, uncounted bool
	sides                   [2]side
}

// side is a profile's costs, pooled and for each process.
type side struct {
	measured
	processes []measured
}

type measured struct {
	costs
	operations float64
}

// column picks the self or the total sums.
type column func(costs) []sum

func self(c costs) []sum  { return c.self }
func total(c costs) []sum { return c.total }

func (d *Difference) contrast(add func(*selection) costs) *contrast {
	c := &contrast{estimator: estimator{}, perOperation: d.PerOperation, uncounted: !d.sides[0].counted || !d.sides[1].counted}
	for i, s := range d.sides {
		side := &c.sides[i]
		if side.measured = (measured{add(s), s.operations()}); len(s.processes) == 1 {
			continue
		}
		for _, n := range s.processes {
			// A process with no samples in the chosen threads has a cost of 0, but no shares.
			if own := add(s.filter(func(p pick) bool { return p.Process == n })); d.PerOperation || own.whole.weight > 0 {
				side.processes = append(side.processes, measured{own, s.Processes[n].Operations})
			}
		}
	}
	return c
}

func (c *contrast) value(m measured, of column, i int) float64 {
	if c.perOperation {
		return of(m.costs)[i].weight / m.operations
	}
	return of(m.costs)[i].weight / m.whole.weight
}

// sampled returns head minus base, with an interval for sampling noise.
func (c *contrast) sampled(of column, i int, alpha float64) Estimate {
	var levels [2]Estimate
	for n, side := range c.sides {
		if c.perOperation {
			levels[n] = c.amount(of(side.costs)[i], side.whole, alpha).times(1 / side.operations)
		} else {
			levels[n] = c.share(of(side.costs)[i], side.whole, alpha)
		}
	}
	e := levels[1].minus(levels[0])
	if c.uncounted {
		e.Low, e.High = -levels[0].Value, levels[1].Value
	}
	return e
}

// change is like sampled, but also covers what the processes vary by.
func (c *contrast) change(of column, i int, alpha float64) Estimate {
	values := func(s side) []float64 {
		return lists.Map(s.processes, func(m measured) float64 { return c.value(m, of, i) })
	}
	e := c.sampled(of, i, alpha)
	if c.uncounted && len(c.sides[0].processes) > 1 && len(c.sides[1].processes) > 1 {
		e.Low, e.High = e.Value, e.Value // The processes show the sampling noise too.
	}
	return e.widen(values(c.sides[0]), values(c.sides[1]), alpha)
}

// errorRates divides alpha among the methods in proportion to their samples on both sides
// together, a total that does not reveal which side has more. An equal division would let
// a thousand cold methods hide a change in a hot one. Methods with the same samples, as
// along a chain of calls, count as one test.
func (c *contrast) errorRates(of column) []float64 {
	base, head := of(c.sides[0].costs), of(c.sides[1].costs)
	rates, all := make([]float64, len(base)), 0.0
	seen := map[[2]sum]bool{}
	for i := range rates {
		rates[i] = float64(base[i].count + head[i].count)
		key := [2]sum{base[i], head[i]}
		if passing := c.sides[0].self[i].count+c.sides[1].self[i].count == 0; !passing || !seen[key] {
			all, seen[key] = all+rates[i], true
		}
	}
	for i := range rates {
		rates[i] = alpha * max(rates[i], 1) / all
	}
	return rates
}
