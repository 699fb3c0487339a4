// Package input reads the measurements that a command's arguments name.
package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/internal/resultpath"
	"github.com/perfnb/perfnb/internal/series"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners/results"
)

// Reader finds measurements in files, on standard input and in the store.
type Reader struct {
	// Stdin is nil in a notebook.
	Stdin    io.Reader
	Settings *settings.Settings
	// Better holds the statements that [Reader.Comparison] gives to [direction.State].
	Better []string
}

// Trials reads one side. Several arguments are files, as when a shell has expanded
// a pattern, and are pooled.
func (r Reader) Trials(args []string) (*measure.Set, error) {
	if len(args) == 1 {
		return r.side(args[0])
	}
	var paths []string
	for _, arg := range args {
		more, err := resultpath.Expand(arg)
		if err != nil {
			return nil, fmt.Errorf("%w; several arguments must all be result files", err)
		}
		paths = append(paths, more...)
	}
	return r.files(paths)
}

// side reads what an argument names: a file, "-", a Criterion folder,
// several files as a list with commas or a pattern, or else stored measurements.
// A final ":ARM" keeps one arm.
func (r Reader) side(arg string) (*measure.Set, error) {
	paths, missing := resultpath.Expand(arg)
	if missing == nil {
		set, err := r.files(paths)
		if errors.Is(err, resultpath.ErrNotCriterion) {
			// A report's folder may have its experiment's name.
			if stored, err := r.Settings.Measurements(arg); err == nil {
				return stored, nil
			}
		}
		return set, err
	}
	set, err := r.Settings.Measurements(arg)
	if !errors.Is(err, store.ErrNotFound) {
		return set, err
	}
	// A command that names an arm may hold colons too.
	for at := strings.LastIndexByte(arg, ':'); at > 0; at = strings.LastIndexByte(arg[:at], ':') {
		if paths, err := resultpath.Expand(arg[:at]); err == nil {
			if set, err = r.files(paths); err != nil {
				return nil, err
			}
			if !slices.Contains(set.ArmNames(), arg[at+1:]) {
				if err := findArms(set); err != nil {
					return nil, err
				}
			}
			return set, set.KeepArm(arg[at+1:])
		}
	}
	if strings.ContainsAny(arg, "./*,") {
		return nil, fmt.Errorf("%w; check the path", missing)
	}
	return nil, fmt.Errorf("%w, and %w", missing, err)
}

func (r Reader) files(paths []string) (*measure.Set, error) {
	if slices.Contains(paths, "-") {
		if file, ok := r.Stdin.(*os.File); r.Stdin == nil || (ok && term.IsTerminal(int(file.Fd()))) {
			return nil, errors.New(`"-" reads standard input, and nothing is piped to it; name a file instead`)
		}
	}
	return results.ReadFrom(r.Stdin, paths...)
}

// manyRows is where a comparison's memory runs to hundreds of megabytes.
const manyRows = 20_000

// Comparison reads the arguments into one set with an arm for each side.
func (r Reader) Comparison(args []string) (*measure.Set, error) {
	if first := slices.Index(args, "-"); first >= 0 && slices.Contains(args[first+1:], "-") {
		return nil, errors.New("standard input can be only one side; save the other to a file")
	}
	sides, errs := make([]*measure.Set, len(args)), make([]error, len(args))
	var group sync.WaitGroup
	for i, arg := range args {
		group.Go(func() { sides[i], errs[i] = r.side(arg) })
	}
	group.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	if err := direction.State(r.Better, sides...); err != nil {
		return nil, err
	}
	dropSideLabels(sides)
	results.Align(sides...) // so that their rows match
	for _, side := range sides {
		if side.Design != nil && side.Design.Stopped == measure.Failed {
			return nil, fmt.Errorf("a process failed while %s was measured; mend it and measure again", side.Name)
		}
	}
	if len(sides) > 1 {
		joined := compare.Join(sides...)
		if len(joined.Rows) > manyRows {
			// The heap may double before the next collection, and the last one counted the files' bytes.
			runtime.GC()
		}
		return joined, nil
	}
	if err := findArms(sides[0]); err != nil {
		return nil, err
	}
	if len(sides[0].Arms) < 2 {
		return nil, fmt.Errorf(`%s holds one side only; give another to compare it with, call a table's column of sides "arm", or use show`, args[0])
	}
	if sides[0].Design == nil {
		sides[0].OmitOneSided()
	}
	return sides[0], nil
}

// Series reads a file of warm-up series, whose times are in unit unless it says
// otherwise, or else anything that [Reader.Trials] reads.
func (r Reader) Series(arg, unit string) (*measure.Set, error) {
	if info, err := os.Stat(arg); (arg != "-" && (err != nil || info.IsDir())) || (arg == "-" && r.Stdin == nil) {
		return r.side(arg)
	}
	var seen bytes.Buffer
	set, err := series.Read(arg, io.TeeReader(r.Stdin, &seen), unit)
	if !errors.Is(err, series.ErrFormat) {
		return set, err
	}
	r.Stdin = &seen
	set, other := r.side(arg)
	if other != nil {
		return nil, fmt.Errorf("%w; it is also %w", other, series.ErrFormat)
	}
	return set, nil
}
