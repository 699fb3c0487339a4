package lineage

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/settings"
)

// Cell is a stamped cell of a saved notebook.
type Cell struct {
	// Number is its place in the notebook, from 1.
	Number int
	Stamp
}

const remedy = "run that cell again or, if that is not enough, restart the kernel and run all cells; unchanged experiments keep their measurements"

// Check reports the first cell that would meet other definitions or steps than it
// did, if the cells were run from top to bottom.
func Check(cells []Cell) error {
	var steps, above []string
	for _, cell := range cells {
		steps = append(steps, cell.Steps...)
	}
	defined := map[string]string{}
	for i, cell := range cells {
		if name := cell.outdated(defined, cells[i+1:]); name != "" {
			return fmt.Errorf("cell %d did not run with %s as the notebook now has it; %s", cell.Number, name, remedy)
		}
		if cell.Exposed && !cell.follows(above, steps) {
			return fmt.Errorf("cell %d did not run straight after the commands that stand above it, which may have changed what it saw; "+
				"run the cells again from the top; unchanged experiments keep their measurements", cell.Number)
		}
		maps.Copy(defined, cell.Sets)
		above = latest(above, cell.Steps...)
	}
	return nil
}

// outdated returns the name of a definition that differs from the one that the
// cell ran with, or "".
func (s Stamp) outdated(above map[string]string, below []Cell) string {
	uses := map[string]string{}
	for name := range above {
		if s.Exposed && s.Sets[name] == "" && (strings.HasPrefix(name, file) || strings.HasPrefix(name, variable)) {
			uses[name] = ""
		}
	}
	maps.Copy(uses, s.Uses)
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		value, isAbove := above[name]
		switch {
		case value == uses[name]:
		case isAbove:
			return name
		case strings.HasPrefix(name, file) || strings.HasPrefix(name, settings.MeasurementsOf):
			// These are on the disk, where a cell may read what no cell wrote.
		case strings.HasPrefix(name, variable) || !slices.ContainsFunc(below, func(c Cell) bool { return c.Sets[name] == uses[name] }):
			return name
		}
	}
	return ""
}

// follows reports whether the steps above the cell were the last to run before it.
// Between them there may be steps that the notebook no longer has, since a cell's
// earlier versions are such.
func (s Stamp) follows(above, all []string) bool {
	others := func(step string) bool { return !slices.Contains(s.Steps, step) }
	above, ran := lists.Filter(above, others), lists.Filter(s.After, others)
	if len(above) == 0 {
		return true
	}
	kept := lists.Filter(ran, func(step string) bool { return slices.Contains(all, step) })
	if !slices.Equal(kept[max(0, len(kept)-len(above)):], above) {
		return false
	}
	// A cell with steps may itself have had earlier versions.
	return len(s.Steps) > 0 || ran[len(ran)-1] == above[len(above)-1]
}
