package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/runners/command"
)

// scanning holds the flags that `ab` and %%bench share, whatever they measure.
type scanning struct {
	scans, env []string
	control    bool
	timeout    time.Duration
	// params is set by parseScans.
	params map[string][]string
}

func (s *scanning) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.scans, "param", nil, "make a row for each value in `NAME=A,B` or NAME=FROM..TO[..STEP]; a command writes {NAME}")
	flags.BoolVar(&s.control, "control", false, "add a row named control, which measures the base against itself")
	flags.StringArrayVar(&s.env, "env", nil, "set `NAME=VALUE` in the measured processes")
	flags.DurationVar(&s.timeout, "timeout", 0, "count a process as failed if it takes longer than this (default 10m)")
}

func (s *scanning) parseScans() error {
	if s.timeout < 0 {
		return errors.New("--timeout must be above 0, such as 30s")
	}
	for _, entry := range s.env {
		if strings.Index(entry, "=") < 1 {
			return fmt.Errorf("--env takes NAME=VALUE, not %q", entry)
		}
	}
	s.params = map[string][]string{}
	for _, scan := range s.scans {
		name, list, ok := strings.Cut(scan, "=")
		if !ok || name == "" || list == "" {
			return fmt.Errorf("--param takes a name and its values, such as size=10,1000, not %q", scan)
		}
		for item := range strings.SplitSeq(list, ",") {
			values, err := expandRange(item)
			if err != nil {
				return fmt.Errorf("--param %s: %w", scan, err)
			}
			s.params[name] = append(s.params[name], values...)
		}
	}
	return nil
}

// expandRange turns FROM..TO[..STEP] into its integers, and leaves all else alone.
func expandRange(item string) (values []string, err error) {
	const longest = 1000
	var numbers []int64
	for part := range strings.SplitSeq(item, "..") {
		n, err := strconv.ParseInt(part, 10, 62) // narrow enough that sums cannot overflow
		if err != nil {
			return []string{item}, nil
		}
		numbers = append(numbers, n)
	}
	if len(numbers) == 1 {
		return []string{item}, nil
	}
	from, to, step := numbers[0], numbers[1], append(numbers, 1)[2]
	if len(numbers) > 3 || from > to || step < 1 || (to-from)/step >= longest {
		return nil, fmt.Errorf("a range must rise from its first number to its second, in at most %d steps of its third", longest)
	}
	for n := from; n <= to; n += step {
		values = append(values, strconv.FormatInt(n, 10))
	}
	return values, nil
}

// commandFlags holds the flags for measuring commands.
type commandFlags struct {
	setup, cleanup string
	prepare        []string
	warmup         int
	noCounters     bool
}

func (c *commandFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&c.prepare, "prepare", nil, "run this `script` before each run of a command [arm]")
	flags.StringVar(&c.cleanup, "cleanup", "", "run this `script` once at the end, even after an interrupt")
	flags.IntVar(&c.warmup, "warmup", 1, "run each command this many `times` before it counts")
	flags.BoolVar(&c.noCounters, "no-counters", false, "leave hardware counters off")
}

// complete applies the flags to a harness that has its commands.
func (c *commandFlags) complete(h command.Harness, s scanning) command.Harness {
	h.Cleanup, h.Warmup, h.NoCounters = c.cleanup, c.warmup, c.noCounters
	h.Params, h.Env, h.Timeout = s.params, s.env, s.timeout
	for i := range h.Commands {
		h.Commands[i].Prepare = forArm(c.prepare, i)
	}
	return h
}
