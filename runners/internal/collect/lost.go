package collect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
)

const remedyLost = "Such a run failed or never ended. Mend it and measure again, or exclude the benchmark."

// loss is a benchmark whose primary metric has values that are not numbers on an arm.
type loss struct {
	id         measure.ID
	arm, cause string
}

func notFinite(v float64) bool { return !textfile.Finite(v) }

// dropLost takes the infinities and NaNs out of a series, and records them. Readers pass
// them on, so that in no format can the runs that are left pass for all the runs.
func (b *Builder) dropLost(id measure.ID, s *measure.Series) {
	lost := 0
	for i := range s.Processes {
		p := &s.Processes[i]
		p.Warmup = slices.DeleteFunc(p.Warmup, notFinite)
		kept := 0
		for j, v := range p.Values {
			if notFinite(v) {
				lost++
				continue
			}
			if p.Values[kept] = v; p.Counts != nil {
				p.Counts[kept] = p.Counts[j]
			}
			kept++
		}
		if p.Values = p.Values[:kept]; p.Counts != nil {
			p.Counts = p.Counts[:kept]
		}
	}
	if lost == 0 {
		return
	}
	s.Lost += lost
	s.Processes = slices.DeleteFunc(s.Processes, func(p measure.Process) bool { return len(p.Values) == 0 })
	cause := fmt.Sprintf("its %s is not a finite number in %d of %d values", s.Metric.Name, lost, lost+(&measure.Series{Processes: s.Processes}).Samples())
	if s.Metric.Primary {
		b.losses = append(b.losses, loss{id, s.Arm, cause})
	} else if len(s.Processes) > 0 {
		b.Warn("no-value", fmt.Sprintf("%s: %s, so that metric gets no finding.", id, cause), remedyLost)
	}
}

// reportLosses makes each loss a failed check. The base of a file with several arms
// is not the change's fault, so its loss only keeps the verdict from PASS.
func (b *Builder) reportLosses() {
	for _, l := range b.losses {
		if len(b.set.Arms) == 1 || l.arm != b.set.Arms[0].Name {
			b.fail(measure.Check{Command: l.id.String(), Output: l.cause, Benchmark: true, Lost: true}, remedyLost)
			continue
		}
		b.Warn("no-value", fmt.Sprintf("%s on %s: %s.", l.id, l.arm, l.cause), remedyLost)
		b.set.OmitLost(l.id.String(), l.arm)
	}
}

// Exported returns a set's rows for a format that has only values. A row that keeps the
// verdict from PASS gets a lost value on the base, so that it still does when read back.
func Exported(set *measure.Set) []measure.Row {
	rows := slices.Clone(set.Rows)
	for i := range rows {
		if row := &rows[i]; row.Omission != nil && row.Omission.Reason == measure.Missing {
			row.Series = []measure.Series{{Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}, Arm: set.Arms[0].Name, Lost: 1}}
		}
	}
	return rows
}

// Failure words one of a set's failures for a writer, in one line. It names a benchmark only if
// the set has one arm: read back arm by arm, it would otherwise seem to fail on the base too.
func Failure(set *measure.Set, f measure.Check) (benchmark, cause string) {
	if f.Benchmark && len(set.Arms) == 1 {
		return f.Command, f.Cause()
	}
	return "", strings.Join(strings.Fields(f.Command), " ") + ": " + f.Cause()
}
