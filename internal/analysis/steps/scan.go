package steps

import "math"

// maxRho is the most that one point's noise is taken to carry over to the next.
const maxRho = 0.98

// sums is one group's part of a pass over a window.
type sums struct {
	weight, total float64
	// These cover the points after a split.
	laterWeight, laterTotal float64
	// score and information are the group's shares of the split's.
	score, information float64
}

// split is the best place for a step in a window, at one autocorrelation.
type split struct {
	// at is 0 if no place is allowed.
	at int
	// gain is how far the step lowers the sum of squares, which is squares without it.
	gain, squares float64
	// size has the noise's variance divided by information.
	size, information float64
	// penalty is the rest of the restricted likelihood, and points the degrees of freedom before the step.
	penalty, points float64
}

// whiten takes from a point what its group's previous one predicts. It returns what is left
// of the value and of a constant 1, and the share that was taken.
func (d *detector) whiten(p *point, from int, rho, firstScale float64) (value, one, taken float64) {
	if p.previous < from {
		return firstScale * p.value, firstScale, 0
	}
	return p.value - rho*d.points[p.previous].value, 1 - rho, rho
}

// scan fits a step at every place of a window by generalised least squares, with a
// level for each group, in linear time. It leaves each place's gain in d.gains.
func (d *detector) scan(from, to int, rho float64) (best split) {
	window, firstScale := d.points[from:to], math.Sqrt(1-rho*rho)
	d.clearGroups(window)
	for i := range window {
		p := &window[i]
		value, one, _ := d.whiten(p, from, rho, firstScale)
		g := &d.groups[p.group]
		g.weight, g.total = g.weight+p.weight*one*one, g.total+p.weight*one*value
	}
	before, after := d.minRun, d.minRun
	if from == 0 {
		before = d.minEndRun
	}
	if to == len(d.points) {
		after = d.minEndRun
	}
	var score, information float64
	for i := len(window) - 1; i >= 0; i-- {
		p := &window[i]
		value, one, taken := d.whiten(p, from, rho, firstScale)
		g := &d.groups[p.group]
		inverse := 1 / g.weight
		residual := value - one*g.total*inverse
		best.squares += p.weight * residual * residual
		if p.previous < from {
			best.penalty += math.Log(g.weight / (1 - rho*rho))
		} else if !p.exact {
			best.points++
		}
		g.laterWeight, g.laterTotal = g.laterWeight+p.weight*one*one, g.laterTotal+p.weight*one*residual
		// A group's first point after the step shows all of it, since nothing predicted it.
		ownScore := g.laterTotal + p.weight*taken*residual
		ownInformation := g.laterWeight + p.weight*taken*(2*one+taken) - square(g.laterWeight+p.weight*taken*one)*inverse
		score, information = score+ownScore-g.score, information+ownInformation-g.information
		g.score, g.information = ownScore, ownInformation
		gain := 0.0
		if p.first && i >= before && len(window)-i >= after && information > 1e-9 {
			if gain = score * score / information; gain > best.gain {
				best.at, best.gain, best.size, best.information = from+i, gain, score/information, information
			}
		}
		d.gains[from+i] = gain
	}
	return best
}

func (d *detector) clearGroups(window []point) {
	if len(d.groups) < len(window) {
		clear(d.groups)
		return
	}
	for i := range window {
		d.groups[window[i].group] = sums{}
	}
}

// cut is a split with the noise that fits it best.
type cut struct {
	split
	rho, variance, df float64
	// stdErr is that of the size.
	stdErr float64
	// evidence is twice the log likelihood ratio of the step against none.
	evidence float64
}

// test weighs the best step in a window against none. Each explanation gets the
// autocorrelation that suits it, so a step must beat noise that wanders.
func (d *detector) test(from, to int) cut {
	plain := d.scan(from, to, 0)
	// The step and the autocorrelation each take a degree of freedom.
	df := max(plain.points-2, 0) + d.priorDF
	if plain.at == 0 || df == 0 {
		return cut{}
	}
	deviance := func(squares, penalty float64) (deviance, variance float64) {
		squares = max(squares, 0) + d.priorDF*d.floor
		variance = max(squares/df, d.floor)
		return df*math.Log(variance) + squares/variance + penalty, variance
	}
	var best cut
	with, without := math.Inf(1), math.Inf(1)
	for i, rho := range [...]float64{0, d.autocorrelation(from, to, plain), d.autocorrelation(from, to, split{})} {
		s := plain
		if rho > 0 {
			s = d.scan(from, to, rho)
		} else if i > 0 {
			continue
		}
		flat, _ := deviance(s.squares, s.penalty)
		without = min(without, flat)
		if stepped, variance := deviance(s.squares-s.gain, s.penalty); stepped < with && s.at > 0 {
			with, best = stepped, cut{split: s, rho: rho, variance: variance, df: df, stdErr: math.Sqrt(variance / s.information)}
		}
	}
	for i := 0; d.wanders && i < len(wanderRhos)*len(wanderShares); i++ {
		s := d.fitWander(from, to, best.at, wanderRhos[i/len(wanderShares)], wanderShares[i%len(wanderShares)])
		flat, _ := deviance(s.squares, s.penalty)
		without = min(without, flat)
		if stepped, variance := deviance(s.squares-s.gain, s.penalty); stepped < with {
			with, best.size, best.stdErr = stepped, s.size, math.Sqrt(variance/s.information)
		}
	}
	best.evidence = without - with
	return best
}

// autocorrelation estimates that of the noise in a window, given a step or none.
func (d *detector) autocorrelation(from, to int, s split) float64 {
	level := func(i int) float64 {
		if i >= s.at {
			return d.points[i].value - s.size
		}
		return d.points[i].value
	}
	d.clearGroups(d.points[from:to])
	for i := from; i < to; i++ {
		g := &d.groups[d.points[i].group]
		g.weight, g.total = g.weight+d.points[i].weight, g.total+d.points[i].weight*level(i)
	}
	var products, squares, pairs float64
	for i := from; i < to; i++ {
		if p := &d.points[i]; p.previous >= from {
			mean := d.groups[p.group].total / d.groups[p.group].weight
			now, then := level(i)-mean, level(p.previous)-mean
			products, squares, pairs = products+p.weight*now*then, squares+p.weight*then*then, pairs+1
		}
	}
	if squares == 0 {
		return 0
	}
	rho := products / squares
	return min(max(rho+(1+3*rho)/pairs, 0), maxRho) // Kendall's correction for the fitted mean
}
