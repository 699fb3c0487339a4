package command

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// maxKept is how much of an output is searched for the side's own path.
const maxKept = 1 << 20

// castagnoli is summed by the processor, faster than any pipe delivers.
var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// output sums what one run of a command prints.
type output struct {
	start []byte
	rest  uint32
}

func (o *output) Write(p []byte) (int, error) {
	n := min(len(p), maxKept-len(o.start))
	o.start, o.rest = append(o.start, p[:n]...), crc32.Update(o.rest, castagnoli, p[n:])
	return len(p), nil
}

// printed is what a job has printed in its runs so far.
type printed struct {
	sum    uint32
	runs   int
	varies bool
}

// compareOutput notes a run's output, and keeps the warning that the revisions print
// different things for as long as each has always printed the same.
func (p *plan) compareOutput(row, arm int, o *output) {
	own, before := &p.jobs[row][arm].printed, p.printsDifferently(row)
	sum := crc32.Update(o.rest, castagnoli, bytes.ReplaceAll(o.start, []byte(p.trees.Roots[arm]), nil))
	*own = printed{sum, own.runs + 1, own.varies || (own.runs > 0 && own.sum != sum)}
	if before == p.printsDifferently(row) {
		return
	}
	var names []string
	for row, id := range p.rows {
		if p.printsDifferently(row) {
			names = append(names, id.String())
		}
	}
	p.suite.Warnings = slices.DeleteFunc(p.suite.Warnings, func(w measure.Warning) bool { return w.Code == measure.DifferentOutput })
	if len(names) == 0 {
		return
	}
	where := ""
	if len(p.rows) > 1 {
		where = " in " + report.List(names, 3)
	}
	p.suite.Warnings = append(p.suite.Warnings, measure.Warning{
		Code:    measure.DifferentOutput,
		Message: fmt.Sprintf("%s and %s print different output%s, so they may not do the same work.", p.jobs[0][0].arm, p.jobs[0][1].arm, where),
		Remedy:  "Run the command on both revisions, and see whether the difference is meant. The check same-result makes it a FAIL.",
	})
}

func (p *plan) printsDifferently(row int) bool {
	base, head := p.jobs[row][0].printed, p.jobs[row][1].printed
	return min(base.runs, head.runs) > 1 && !base.varies && !head.varies && base.sum != head.sum
}
