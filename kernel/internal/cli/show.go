package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/summary"
	"github.com/perfnb/perfnb/internal/resultpath"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/formats/longform"
	"github.com/perfnb/perfnb/runners/results"
)

func init() { register(shell|lineMagic, newShow) }

var sampleWriters = map[string]func(io.Writer, *measure.Set) error{"go": gotext.Write, "csv": longform.Write}

func newShow(e *env) *cobra.Command {
	var out output
	var format string
	cmd := &cobra.Command{
		Use:   "show FILE...",
		Short: "Summarise result files or stored measurements",
		Long: "Summarise result files or stored measurements.\n\n" +
			"The format is detected from the content: JMH (JSON, CSV, a log or its table), go test -bench\n" +
			"(text or -json), hyperfine, Google Benchmark, pyperf, BenchmarkDotNet, a Criterion folder, or a\n" +
			"CSV or xlsx table with the columns \"name\" and \"value\". Files may be compressed with gzip, and\n" +
			"\"-\" is standard input. Several files are pooled as trials of the same benchmarks.",
		Example: "  perfnb show jmh-result.json\n" +
			"  go test -run '^$' -bench . -count 5 | perfnb show -\n" +
			"  perfnb show trial-*.json --format csv > samples.csv",
		Annotations: call.Reads(call.Results),
		RunE: func(cmd *cobra.Command, args []string) error {
			write := sampleWriters[format]
			switch {
			case len(args) == 0:
				return errors.New("name a result file, stored measurements, or - for standard input")
			case format != "" && write == nil:
				return fmt.Errorf("--format is go or csv, not %q", format)
			case write != nil && (out.json || out.markdown || out.dir != ""):
				return errors.New("--format prints the samples alone; use it without --json, --markdown and -o")
			}
			if err := out.check(); err != nil {
				return err
			}
			set, err := loadTrials(e, args)
			if err != nil {
				return err
			}
			if write != nil {
				for _, w := range set.Warnings {
					fmt.Fprintln(e.Stderr, "warning:", w.Message, w.Remedy)
				}
				// Another tool would take the rulers for benchmarks.
				set.Rows = slices.DeleteFunc(set.Rows, func(row measure.Row) bool { return row.Ruler })
				return write(e.Stdout, set)
			}
			s, title := summary.New(set), set.Name
			if !strings.Contains(title, " ") {
				title = filepath.Base(title)
			}
			return out.deliver(cmd.Context(), e, result{title: "Summary of " + title, json: s, blocks: func(bool) []report.Block { return s.Blocks() }})
		},
	}
	cmd.Flags().StringVar(&format, "format", "", "print every sample as `go|csv`: Go benchmark text for benchstat, or a long-form table")
	out.addFlags(cmd)
	return cmd
}

// loadTrials reads files that a shell has expanded into separate arguments.
func loadTrials(e *env, args []string) (*measure.Set, error) {
	if len(args) == 1 {
		return loadSide(e, args[0])
	}
	var paths []string
	for _, arg := range args {
		more, err := resultpath.Expand(arg)
		if err != nil {
			return nil, fmt.Errorf("%w; several arguments must all be result files", err)
		}
		paths = append(paths, more...)
	}
	return readFiles(e, paths)
}

// loadSides reads the sides of a comparison, so that their rows match.
func loadSides(e *env, args []string) ([]*measure.Set, error) {
	sides, errs := make([]*measure.Set, len(args)), make([]error, len(args))
	if first := slices.Index(args, "-"); first >= 0 && slices.Contains(args[first+1:], "-") {
		return nil, errors.New("standard input can be only one side; save the other to a file")
	}
	var group sync.WaitGroup
	for i, arg := range args {
		group.Go(func() { sides[i], errs[i] = loadSide(e, arg) })
	}
	group.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	results.Align(sides...)
	return sides, nil
}

// loadSide reads what an argument names: a file, "-", a Criterion folder,
// several files as a list with commas or a pattern, or else stored measurements.
// A final ":ARM" keeps one arm.
func loadSide(e *env, arg string) (*measure.Set, error) {
	paths, missing := resultpath.Expand(arg)
	if missing == nil {
		set, err := readFiles(e, paths)
		if errors.Is(err, resultpath.ErrNotCriterion) {
			// A report's folder may have its experiment's name.
			if stored, err := e.Settings.Measurements(arg); err == nil {
				return stored, nil
			}
		}
		return set, err
	}
	set, err := e.Settings.Measurements(arg)
	if !errors.Is(err, store.ErrNotFound) {
		return set, err
	}
	if at := strings.LastIndexByte(arg, ':'); at > 0 {
		if paths, err := resultpath.Expand(arg[:at]); err == nil {
			if set, err = readFiles(e, paths); err != nil {
				return nil, err
			}
			return set, set.KeepArm(arg[at+1:])
		}
	}
	if strings.ContainsAny(arg, "./*,") {
		return nil, fmt.Errorf("%w; check the path", missing)
	}
	return nil, fmt.Errorf("%w, and %w", missing, err)
}

func readFiles(e *env, paths []string) (*measure.Set, error) {
	if slices.Contains(paths, "-") {
		if file, ok := e.Stdin.(*os.File); e.InNotebook || e.Stdin == nil || (ok && term.IsTerminal(int(file.Fd()))) {
			return nil, errors.New(`"-" reads standard input, and nothing is piped to it; name a file instead`)
		}
	}
	return results.ReadFrom(e.Stdin, paths...)
}
