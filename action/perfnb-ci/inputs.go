package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/spec"
)

// inputs are those of action.yml, and the two folders that it chooses.
type inputs struct {
	args, exclude           []string
	failOn, budget          string
	dir, artifact           string
	shard                   measure.Shard
	merge, failInconclusive bool
	// output is the folder that is kept as the artifact, and shards the one that
	// holds the shards' artifacts. Both are absolute.
	output, shards string
}

// reservedFlags would change what is compared, or hide the verdict.
var reservedFlags = []string{"--git", "-o", "--output", "--json", "--markdown", "--shard", "--plan", "--exploratory"}

// readInputs takes the inputs out of the environment, so that the measured
// processes do not inherit them. Even with an error, the result says where the
// report goes.
func readInputs() (inputs, error) {
	// An empty input has its default, so a misspelt workflow variable cannot switch the gate off.
	take := func(name, fallback string) string {
		defer os.Unsetenv(variable(name))
		return cmp.Or(strings.TrimSpace(os.Getenv(variable(name))), fallback)
	}
	var errs []error
	check := func(name string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", inputName(name), err))
		}
	}
	choose := func(name, no, yes string) bool {
		value := take(name, no)
		if value != no && value != yes {
			check(name, fmt.Errorf("write %s or %s, not %q", no, yes, value))
		}
		return value == yes
	}
	in := inputs{
		failOn: strings.ReplaceAll(take("fail-on", "slower"), " ", ""), budget: take("budget", ""),
		dir: take("working-directory", "."), artifact: take("artifact", "perfnb-report"),
		merge: choose("merge", "false", "true"), failInconclusive: choose("inconclusive", "warn", "fail"),
	}
	for line := range strings.Lines(take("exclude", "")) {
		if pattern := strings.TrimSpace(line); pattern != "" { // an empty one would match every row
			in.exclude = append(in.exclude, pattern)
		}
	}
	var err error
	in.output, err = filepath.Abs(take("report", "perfnb-report"))
	check("report", err)
	in.shards, err = filepath.Abs(take("shards", "perfnb-shards"))
	check("shards", err)
	in.args, err = splitWords(take("args", "--go ./..."))
	check("args", cmp.Or(err, checkReserved(in.args)))
	if text := take("shard", ""); text != "" && in.merge {
		check("shard", errors.New("a job that merges measures no shard"))
	} else if text != "" {
		in.shard, err = spec.ParseShard(text)
		check("shard", err)
	}
	return in, errors.Join(errs...)
}

// quoted matches text in quotes. word matches a word, or a quote that is not closed.
var (
	quoted = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	word   = regexp.MustCompile(`(?:[^\s\v\x85\pZ'"]|` + quoted.String() + `)+|['"]`)
)

// splitWords splits text at white space that is outside ' and " quotes. It is not a
// shell's splitting: $, *, | and a regular expression's \ must stay as written.
func splitWords(text string) ([]string, error) {
	words := word.FindAllString(text, -1)
	for i, w := range words {
		if w == `'` || w == `"` {
			return nil, fmt.Errorf("a %s is not closed", w)
		}
		words[i] = quoted.ReplaceAllStringFunc(w, func(q string) string { return q[1 : len(q)-1] })
	}
	return words, nil
}

func checkReserved(args []string) error {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(reservedFlags, flag) {
			return fmt.Errorf("leave out %s, since this step chooses the revisions, the shard and the output itself", flag)
		}
	}
	return nil
}

// bundle returns the folder of this job's report. A shard's has a folder of its
// own, so that all of them can be unpacked side by side.
func (in inputs) bundle() string {
	if in.shard.Count > 0 {
		return filepath.Join(in.output, shardName(in.shard.Index, in.shard.Count))
	}
	return in.output
}

func variable(input string) string {
	return "PERFNB_" + strings.ToUpper(strings.ReplaceAll(input, "-", "_"))
}

// inputName returns an input as the user writes it.
func inputName(input string) string {
	if onGitLab() {
		return "`" + variable(input) + "`"
	}
	return "`" + input + "`"
}
