package steps

import "math"

// A host's speed wanders slowly, and each measurement adds noise of its own. From one point to the
// next the sum looks far less persistent than it is. These are the persistences of the slow part,
// and its shares of the variance, that a step must then beat too.
var (
	wanderRhos   = []float64{0.85, 0.93, 0.98}
	wanderShares = []float64{0.1, 0.25, 0.5, 0.8}
)

// showsWander reports whether what the cuts leave unexplained is correlated, at the 1% level.
// Slow wander can pass for any small step, so it is not offered as an explanation without that evidence.
func (d *detector) showsWander(cuts []cut) bool {
	const lags, critical = 3, 2.33
	var products, squares, pairs float64
	for c := range len(cuts) + 1 {
		from, to := d.segment(cuts, c)
		squares += d.scan(from, to, 0).squares
		residual := func(p *point) float64 {
			return math.Sqrt(p.weight) * (p.value - d.groups[p.group].total/d.groups[p.group].weight)
		}
		for i := from; i < to; i++ {
			own := residual(&d.points[i])
			for lag, j := 0, d.points[i].previous; lag < lags && j >= from; lag, j = lag+1, d.points[j].previous {
				products, pairs = products+own*residual(&d.points[j]), pairs+1
			}
		}
	}
	return products > critical*math.Sqrt(pairs)*max(squares/float64(len(d.points)), d.floor)
}

// filter is one group's Kalman filter, run at once on the values, on a constant and on a step.
type filter struct {
	variance         float64
	value, one, step float64
	// These are the constant's products with each of the three.
	oneValue, oneOne, oneStep float64
}

// fitWander is like scan, for a step at one place, and noise of which a share wanders.
func (d *detector) fitWander(from, to, at int, rho, share float64) (s split) {
	filters := make([]filter, len(d.groups))
	score, determinant := 0.0, 1.0
	for i := from; i < to; i++ {
		p := &d.points[i]
		f := &filters[p.group]
		if p.previous < from {
			f.variance = share
		}
		value, one, step := p.value-d.points[from].value-f.value, 1-f.one, -f.step
		if i >= at {
			step++
		}
		variance := f.variance + (1-share)/p.weight
		weight := 1 / variance
		s.squares, score, s.information = s.squares+weight*value*value, score+weight*value*step, s.information+weight*step*step
		f.oneValue, f.oneOne, f.oneStep = f.oneValue+weight*one*value, f.oneOne+weight*one*one, f.oneStep+weight*one*step
		if determinant *= variance * p.weight; determinant < 1e-100 {
			s.penalty, determinant = s.penalty+math.Log(determinant), 1
		}
		gain := f.variance * weight
		f.value, f.one, f.step = rho*(f.value+gain*value), rho*(f.one+gain*one), rho*(f.step+gain*step)
		f.variance = rho*rho*f.variance*(1-gain) + share*(1-rho*rho)
	}
	s.penalty += math.Log(determinant)
	for _, f := range filters {
		if f.oneOne > 0 {
			s.squares, score, s.information = s.squares-square(f.oneValue)/f.oneOne, score-f.oneValue*f.oneStep/f.oneOne, s.information-square(f.oneStep)/f.oneOne
			s.penalty += math.Log(f.oneOne)
		}
	}
	s.at, s.size, s.gain = at, score/s.information, score*score/s.information
	return s
}
