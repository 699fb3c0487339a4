package hotspots

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/internal/analysis/infer"
)

// alpha is the error rate of every interval, or of a family of them.
const alpha = 0.05

// Estimate is a value with its interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// sum adds up observations: their number, their weights and their squared weights.
type sum struct {
	count           int64
	weight, squares float64
}

func (s *sum) add(t sum) {
	s.count += t.count
	s.weight += t.weight
	s.squares += t.squares
}

// effective is the number of equal samples that would be as informative (Kish).
func (s sum) effective() float64 {
	if s.squares == 0 {
		return 0
	}
	return s.weight * s.weight / s.squares
}

// estimator remembers its intervals, since most methods have one of a few small counts.
type estimator map[[3]float64]Estimate

// share returns part/whole with its Clopper-Pearson interval. That of Wilson is
// too bold about the many methods that have one or two samples.
func (e estimator) share(part, whole sum, alpha float64) Estimate {
	if whole.weight == 0 {
		return Estimate{0, 0, 1}
	}
	p, n := min(part.weight/whole.weight, 1), whole.effective()
	// A part made of unusually heavy samples is less certain still.
	if spread := (1-p)*(1-p)*part.squares + p*p*(whole.squares-part.squares); p > 0 && p < 1 && spread > 0 {
		n = min(n, p*(1-p)*whole.weight*whole.weight/spread)
	}
	key := [3]float64{p, n, alpha}
	share, ok := e[key]
	if !ok {
		share = Estimate{p, min(p, lowerShare(p, n, alpha)), max(p, 1-lowerShare(1-p, n, alpha))}
		e[key] = share
	}
	return share
}

// amount returns part's weight with Garwood's interval for a Poisson count.
func (e estimator) amount(part, whole sum, alpha float64) Estimate {
	k := part.effective()
	key := [3]float64{-1, k, alpha}
	count, ok := e[key]
	if !ok {
		count = poisson(k, alpha)
		e[key] = count
	}
	// The samples that a part missed by chance may be as heavy as any others.
	own, usual := 0.0, whole.squares/whole.weight
	if k > 0 {
		own = part.weight / k
	}
	return Estimate{part.weight, count.Low * own, part.weight + (count.High-k)*max(own, usual)}
}

// Beyond these counts the exact quantiles stop converging, and their limits are as good.
const (
	manyHits   = 1e5
	manyTrials = 1e8
)

// lowerShare is the lower end of the interval for a share p of n trials.
func lowerShare(p, n, alpha float64) float64 {
	switch hits, misses := p*n, (1-p)*n; {
	case hits == 0:
		return 0
	case min(hits, misses) > manyHits:
		return p + distuv.UnitNormal.Quantile(alpha/2)*math.Sqrt(p*(1-p)/n)
	case n < manyTrials:
		return mathext.InvRegIncBeta(hits, misses+1, alpha/2)
	case hits < misses:
		return poisson(hits, alpha).Low / n
	default:
		return 1 - poisson(misses, alpha).High/n
	}
}

func poisson(count, alpha float64) Estimate {
	switch {
	case count == 0:
		return Estimate{0, 0, -math.Log(alpha / 2)}
	case count > manyHits:
		reach := -distuv.UnitNormal.Quantile(alpha/2) * math.Sqrt(count)
		return Estimate{count, count - reach, count + reach}
	}
	return Estimate{count, mathext.GammaIncRegInv(count, alpha/2), mathext.GammaIncRegCompInv(count+1, alpha/2)}
}

func (e Estimate) times(factor float64) Estimate {
	return Estimate{e.Value * factor, e.Low * factor, e.High * factor}
}

// minus subtracts an independent estimate, by Newcombe's square-and-add method.
func (e Estimate) minus(base Estimate) Estimate {
	d := e.Value - base.Value
	return Estimate{d, d - math.Hypot(e.Value-e.Low, base.High-base.Value), d + math.Hypot(e.High-e.Value, base.Value-base.Low)}
}

// widen extends a difference's interval to cover Welch's interval across
// processes, if there are several a side.
func (e Estimate) widen(base, head []float64, alpha float64) Estimate {
	if len(base) < 2 || len(head) < 2 {
		return e
	}
	b, vb := stat.MeanVariance(base, nil)
	h, vh := stat.MeanVariance(head, nil)
	nb, nh := float64(len(base)), float64(len(head))
	reach := 0.0
	if vb, vh = vb/nb, vh/nh; vb+vh > 0 {
		part := vb / (vb + vh)
		df := 1 / (part*part/(nb-1) + (1-part)*(1-part)/(nh-1))
		reach = infer.StudentT(alpha, df) * math.Sqrt(vb+vh)
	}
	return Estimate{e.Value, min(e.Low, h-b-reach), max(e.High, h-b+reach)}
}

func (e Estimate) finding() Finding {
	switch {
	case e.Low > 0:
		return More
	case e.High < 0:
		return Less
	}
	return Inconclusive
}
