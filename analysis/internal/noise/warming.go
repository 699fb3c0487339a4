package noise

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	// falseAlarms is the chance allowed for warning about a set of steady series.
	falseAlarms = 0.01
	// minFall is the smallest fall in time, as a log ratio, worth a warning.
	minFall = 0.03
	// largeFall is a fall large enough to report on each process's own evidence.
	largeFall = 0.10
	// maxNamed is how many series a warning names.
	maxNamed = 3
)

// warming describes a series whose measured iterations were getting faster.
type warming struct {
	label string
	// fall is the log ratio of early to late iterations' times.
	fall float64
	// had and needs count warm-up iterations.
	had, needs int
	// settled is false if the times were still falling at the end.
	settled bool
}

// StillWarming says whether the measured iterations of a set's primary metrics were
// still warming up, and if so recommends a warm-up length. It needs at least
// three iterations a process, and returns at most one warning.
func StillWarming(set *measure.Set) []measure.Warning {
	judged := 0
	eachPrimary(set, func(row int, s *measure.Series) { judged += min(commonIterations(&set.Rows[row], s), 1) })
	var found []warming
	eachPrimary(set, func(row int, s *measure.Series) {
		if n := commonIterations(&set.Rows[row], s); n > 0 {
			if w, ok := findWarming(s, n, falseAlarms/float64(judged)); ok {
				w.label = show.Label(set, &set.Rows[row], s)
				found = append(found, w)
			}
		}
	})
	if found == nil {
		return nil
	}
	return []measure.Warning{warmingWarning(found)}
}

// commonIterations returns how many ordered iterations all of a series' processes have,
// or 0 if the series cannot show warm-up.
func commonIterations(row *measure.Row, s *measure.Series) int {
	if row.Ruler || s.Metric.Neutral || len(s.Processes) == 0 {
		return 0
	}
	n := math.MaxInt
	for _, p := range s.Processes {
		if p.Counts != nil || len(p.Values) < 3 || slices.Min(p.Values) <= 0 {
			return 0
		}
		n = min(n, len(p.Values))
	}
	return n
}

// findWarming compares each process's first iterations with its last half.
// Warm-up may fill the first third or just the first iteration, so it tries
// both, sharing the error rate alpha between them.
func findWarming(s *measure.Series, n int, alpha float64) (warming, bool) {
	for _, early := range slices.Compact([]int{n / 3, max(1, n/10)}) {
		falls := lists.Map(s.Processes, func(p measure.Process) float64 {
			return logCost(s.Metric, stat.Mean(p.Values[:early], nil)/stat.Mean(p.Values[n/2:n], nil))
		})
		if slices.Max(falls) < minFall {
			continue
		}
		fall := infer.Median(falls)
		if fall < minFall || warmBefore(s, n, fall) {
			continue
		}
		if processesAgree(falls, alpha/4) || eachFellFar(s, n, early, falls, alpha/4) {
			return recommend(s, n, fall), true
		}
	}
	return warming{}, false
}

// warmBefore reports whether the warm-up had already reached the final speed,
// in which case slow first iterations were a disturbance.
func warmBefore(s *measure.Series, n int, fall float64) bool {
	var excess []float64
	for _, p := range s.Processes {
		if w := len(p.Warmup); w > 0 {
			if last := infer.Median(p.Warmup[w-max(1, min(w, n)/10):]); last > 0 {
				excess = append(excess, logCost(s.Metric, last/stat.Mean(p.Values[n/2:n], nil)))
			}
		}
	}
	return excess != nil && infer.Median(excess) < fall/2
}

// processesAgree is a one-sided t-test across processes, which a drifting host
// cannot fool as it can a test within one process.
func processesAgree(falls []float64, alpha float64) bool {
	k := float64(len(falls))
	if k < 3 {
		return false
	}
	mean, sd := stat.MeanStdDev(falls, nil)
	return mean > 0 && distuv.StudentsT{Sigma: 1, Nu: k - 1}.Survival(mean/(sd+1e-12)*math.Sqrt(k)) < alpha
}

// eachFellFar reports whether every process fell by much, and by far more than
// the late iterations scatter. It serves series with too few processes to agree.
func eachFellFar(s *measure.Series, n, early int, falls []float64, alpha float64) bool {
	if slices.Min(falls) < largeFall {
		return false
	}
	variance, k, late := 0.0, float64(len(falls)), float64(n-n/2)
	for _, p := range s.Processes {
		mean, sd := stat.MeanStdDev(p.Values[n/2:n], nil)
		variance += sd * sd / (mean * mean) / k
	}
	if k*(late-1) < 2 {
		return false
	}
	// Neighbouring iterations are alike, so averaging them earns only a little.
	se := math.Sqrt(variance * (1/math.Sqrt(float64(early)) + 1/math.Sqrt(late)) / k)
	return distuv.StudentsT{Sigma: 1, Nu: k * (late - 1)}.Survival(stat.Mean(falls, nil)/(se+1e-12)) < alpha
}

// recommend finds where the processes' median curve comes down to its last
// level, and asks for half as much warm-up again. If that is near the end, the
// run did not show where warm-up stops, and it asks for twice the whole run.
func recommend(s *measure.Series, n int, fall float64) warming {
	w := warming{fall: fall}
	levels := make([]float64, len(s.Processes))
	for i, p := range s.Processes {
		w.had = max(w.had, len(p.Warmup))
		levels[i] = infer.Median(p.Values[n-max(1, n/4) : n])
	}
	across := make([]float64, len(s.Processes))
	stride, slow := max(1, n/20), 0
	for ; slow+stride < n; slow += stride {
		for i, p := range s.Processes {
			across[i] = logCost(s.Metric, stat.Mean(p.Values[slow:slow+stride], nil)/levels[i])
		}
		if slow > 0 && infer.Median(across) < minFall/2 {
			break
		}
	}
	if w.settled = 3*slow < 2*n; w.settled {
		w.needs = (3*(w.had+slow) + 1) / 2
	} else {
		w.needs = 2 * (w.had + n)
	}
	return w
}

func warmingWarning(found []warming) measure.Warning {
	slices.SortStableFunc(found, func(a, b warming) int { return cmp.Compare(b.fall, a.fall) })
	names := lists.Map(found, func(w warming) string {
		return fmt.Sprintf("%s (%s)", w.label, report.Percent(math.Round(100*math.Expm1(w.fall))/100))
	})
	worst := slices.MaxFunc(found, func(a, b warming) int { return cmp.Compare(a.needs, b.needs) })
	remedy := fmt.Sprintf("Warm up for at least %d iterations of the same length", worst.needs)
	if worst.had > 0 {
		remedy += fmt.Sprintf(" instead of %d", worst.had)
	} else {
		remedy += ", on top of any warm-up that was not recorded"
	}
	if !worst.settled {
		remedy += ". Times were still falling at the end, so more may be needed: `perfnb warmup` shows the whole curve"
	}
	return measure.Warning{
		Code:    "still-warming-up",
		Message: "Measured iterations were still warming up. The first took longer than the last in " + report.List(names, maxNamed) + ".",
		Remedy:  remedy + ".",
	}
}
