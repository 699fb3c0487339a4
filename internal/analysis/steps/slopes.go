package steps

// findSlopes says which cuts are only a way to follow a slope. A straight line must fit a
// cut's window better than the step does, or that of two steps in one direction nearly
// as well as they do: the second step must earn the threshold.
func (d *detector) findSlopes(cuts []cut, threshold float64) []bool {
	gradual := make([]bool, len(cuts))
	for i, c := range cuts {
		from, to := d.window(cuts, i)
		line, step := d.lineSquares(from, to), d.scan(from, to, 0)
		// A line through two points is a step, but for rounding.
		if line < step.squares-step.gain*(1+1e-6) {
			gradual[i] = true
		}
		if i+1 == len(cuts) || c.size*cuts[i+1].size < 0 {
			continue
		}
		_, end := d.window(cuts, i+1)
		stairs := d.scan(from, c.at, 0).squares + d.scan(c.at, to, 0).squares + d.scan(to, end, 0).squares
		// Stated errors can prove a step at each of two neighbouring points, which any line also fits.
		if to-c.at > 1 && d.lineSquares(from, end) < stairs+threshold*max(stairs/float64(end-from), d.floor) {
			gradual[i], gradual[i+1] = true, true
		}
	}
	return gradual
}

// lineSquares returns the sum of squares that a common slope leaves in a window.
func (d *detector) lineSquares(from, to int) float64 {
	flat := d.scan(from, to, 0).squares // which leaves each group's weight and total
	positions := map[int32]float64{}
	for i := from; i < to; i++ {
		positions[d.points[i].group] += d.points[i].weight * float64(i)
	}
	var products, squares float64
	for i := from; i < to; i++ {
		p, g := &d.points[i], &d.groups[d.points[i].group]
		x := float64(i) - positions[p.group]/g.weight
		products, squares = products+p.weight*x*(p.value-g.total/g.weight), squares+p.weight*x*x
	}
	return flat - products*products/squares
}
