// Package kind lists the kinds of benchmark that the commands offer. Each kind
// registers here, from its own package, how flags and cells describe it, how a
// project is seen to hold it, and which tools it needs. Its guards are in its
// harness's Build, where they hold for Go cells too.
package kind

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
)

// Kind is one kind of benchmark.
type Kind struct {
	// Flag chooses the kind, in `ab` and `new`, and Usage describes that flag. A kind without
	// one has only a Cell. Default, if not empty, is the value for `ab`'s flag given alone.
	Flag, Usage, Default string
	// Positional lets arguments stand for the flag's values. Otherwise those after
	// -- are passed on.
	Positional bool
	// Shares lists which of bench, benchtime, param, asm and counters apply to it.
	Shares []string
	// Flags defines the kind's other flags, and returns what reads them.
	Flags func(*pflag.FlagSet) func(Request) (Subject, error)
	Cell  Cell
	// Detect, if not nil, returns the flag's value for a folder that holds such
	// benchmarks, or "". Draft describes a new notebook for the flag's values.
	Detect func(ctx context.Context, dir string) string
	Draft  func(dir string, values []string) Draft
	Tools  []Tool
}

// Subject is what the flags of `ab` ask to measure.
type Subject struct {
	Title string
	Arms  int
	// Harness takes one folder for each arm.
	Harness func(dirs []string) runners.Harness
	// Benchmarks and Build are the defaults for git revisions. NeedsBuild, if not
	// nil, is the error for having no build script.
	Benchmarks git.Files
	Build      string
	NeedsBuild error
}

// Cell is a language of %%bench.
type Cell struct {
	// Use starts with the word that follows %%bench, and Language is its name in prose.
	Use, Language string
	// TakesOptions allows arguments after --.
	TakesOptions bool
	Flags        func(*pflag.FlagSet) func(Request) (runners.Harness, error)
	// Example is the body of a cell for a project that has one of the files in
	// Markers. Without markers it suits any project.
	Example string
	Markers []string
}

// Draft is the kind's part of a new notebook.
type Draft struct {
	// Subject completes "which measures", and Check is a hypothesis of correctness.
	Subject, Check string
	// Flags are added to the experiment, and Build is the script for revisions.
	Flags []string
	Build string
}

// Tool is a program that some part of perfnb uses.
type Tool struct {
	Name   string `json:"name"`
	Use    string `json:"use"`
	Remedy string `json:"remedy"`
	// VersionCommand prints its version.
	VersionCommand []string `json:"-"`
}

var kinds []Kind

// Register adds a kind. Call it from an init function.
func Register(k Kind) {
	kinds = append(kinds, k)
	slices.SortFunc(kinds, func(a, b Kind) int { return strings.Compare(a.Flag+a.Cell.Use, b.Flag+b.Cell.Use) })
}

// All returns the kinds, in the order of their flags.
func All() []Kind { return kinds }

// Flagged returns the kinds that a flag chooses.
func Flagged() []Kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k Kind) bool { return k.Flag == "" })
}

// Found is a kind that a folder holds, with its flag's value there.
type Found struct {
	Kind
	Value string
}

// Detect returns the kinds of benchmark in a folder.
func Detect(ctx context.Context, dir string) (found []Found) {
	for _, k := range kinds {
		if k.Detect == nil {
			continue
		} else if value := k.Detect(ctx, dir); value != "" {
			found = append(found, Found{k, value})
		}
	}
	return found
}
