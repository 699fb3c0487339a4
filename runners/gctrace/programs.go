package gctrace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/heapshape"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

// corpus is the Java source code that several programs take as their input.
const corpus = "org.apache.commons:commons-lang3:3.17.0:sources"

// program is a real program with a driver, in java/programs, that repeats a job
// for ever.
type program struct {
	name, job string
	artifacts []string
	published published
}

// published holds the figures in the slides of Barabash and Petrank (ISMM 2010).
// For a program that is not among their five deep heaps, they give only the
// greatest depth of all the other fifteen.
type published struct {
	depth                  int
	shortcuts              *heapshape.Shortcuts
	maxAdded, averageAdded int
}

const othersDepth = 128

var programs = []program{
	{"javac", "compiles the sources of Commons Lang", nil,
		published{1234, &heapshape.Shortcuts{Size: 500, Ratio: 0.1, Length: 100, Distance: 50}, 292, 16}},
	{"xalan", "turns a generated XML catalogue into sorted HTML", []string{"xalan:xalan:2.7.3", "xalan:serializer:2.7.3"},
		published{8476, heapshape.DefaultShortcuts(), 888, 536}},
	{"pmd", "checks the sources of Commons Lang with its quickstart rules", []string{"net.sourceforge.pmd:pmd-java:7.7.0"},
		published{18482, &heapshape.Shortcuts{Size: 600, Ratio: 0.1, Length: 120, Distance: 40}, 5874, 432}},
	{"hsqldb", "runs bank transfers against tables in memory", []string{"org.hsqldb:hsqldb:2.7.4"}, published{}},
	{"lucene", "indexes and searches the lines of Commons Lang", []string{"org.apache.lucene:lucene-core:9.12.0"}, published{}},
	{"antlr", "writes a parser for a generated grammar", []string{"org.antlr:antlr4:4.13.2"}, published{}},
	{"jython", "compares texts with Python's difflib", []string{"org.python:jython-standalone:2.7.4"}, published{}},
}

// programFlags keep the young generation, and so the dead part of a dump, small.
var programFlags = []string{"-XX:+UseSerialGC", "-Xmn16m", "-Xmx1g"}

var programNames = lists.Map(programs, func(p program) string { return p.name })

// Programs samples bundled programs, which Maven fetches: javac, xalan, pmd,
// hsqldb, lucene, antlr and jython. Each repeats a job until its last snapshot.
// The time between snapshots is CPU time of the program's main thread, so that
// a busy host does not push them all into its start-up.
//
// Unless the sampling has shortcuts of its own, a program gets those that
// Barabash and Petrank chose for it, or else the default ones.
func Programs(ctx context.Context, s Sampling, names ...string) (heapshape.Survey, error) {
	if len(names) == 0 {
		names = programNames
	}
	for _, name := range names {
		if !slices.Contains(programNames, name) {
			return nil, fmt.Errorf("no bundled program is named %q; there are %s", name, strings.Join(programNames, ", "))
		}
	}
	if err := s.prepare(defaultSnapshots); err != nil {
		return nil, err
	}
	var survey heapshape.Survey
	for _, name := range names {
		run, err := programs[slices.Index(programNames, name)].sample(ctx, s)
		if err != nil {
			return nil, fmt.Errorf("sampling %s: %w", name, err)
		}
		survey = append(survey, run)
	}
	return survey, nil
}

func (p program) sample(ctx context.Context, s Sampling) (*heapshape.Run, error) {
	jdk, err := jvm.Find(ctx, s.JDK)
	if err != nil {
		return nil, err
	}
	input, err := jvmtool.Resolve(ctx, s.Say, corpus)
	if err != nil {
		return nil, err
	}
	jars, err := jvmtool.Resolve(ctx, s.Say, p.artifacts...)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "perfnb-"+p.name+"-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := compile(ctx, jdk, "programs/"+p.name, dir, jars); err != nil {
		return nil, err
	}
	s.Stop, s.byCPUTime = true, true
	s.Options.Shortcuts = cmp.Or(s.Options.Shortcuts, p.published.shortcuts, heapshape.DefaultShortcuts())
	what := cmp.Or(strings.Join(p.artifacts, ", "), "the JDK's own")
	run := &heapshape.Run{Name: p.name, Subject: []measure.Fact{
		{Name: "Program", Value: what}, {Name: "Job", Value: p.job}, jdk.Fact(), {Name: "JVM flags", Value: strings.Join(programFlags, " ")},
	}}
	args := slices.Concat([]string{jdk.Tool("java")}, programFlags, []string{"-cp", jvmtool.Classpath(append(jars, dir)...), "Driver", input[0]})
	return sample(ctx, s, run, process.Command{Args: args, Dir: dir})
}

// Published sets the depths and the shortcut counts of bundled programs beside
// those that Barabash and Petrank found.
func Published(survey heapshape.Survey) report.Block {
	table := show.Table(0, "program", "#depth", "#published depth", "#most shortcuts", "#published most", "#average", "#published average", "depth here")
	for _, run := range survey {
		at := slices.Index(programNames, run.Name)
		if at < 0 {
			continue
		}
		p, s := programs[at], run.Summary()
		row := []report.Cell{report.Text(p.name), report.Count(s.Depth), report.Value(othersDepth, fmt.Sprint("at most ", othersDepth)), {}, {}, {}, {}}
		if s.Shortcuts != nil {
			row[3], row[5] = report.Count(s.Shortcuts.MaxAdded), report.Count(int(s.Shortcuts.AverageAdded+0.5))
		}
		if p.published.shortcuts != nil {
			row[2], row[4], row[6] = report.Count(p.published.depth), report.Count(p.published.maxAdded), report.Count(p.published.averageAdded)
		}
		table.Rows = append(table.Rows, append(row, report.Text(p.depthOutcome(s.Depth))))
	}
	return report.Block{
		Title: "Beside the published figures", Table: table,
		Caption: "Published figures are from Barabash and Petrank's slides (ISMM 2010). They ran other versions on other inputs and " +
			"another JVM, and looked at every collection, so a depth agrees if it is within a factor of 10. Which of those causes a difference is unknown.",
	}
}

// depthOutcome sets a depth beside the published one, which for a shallow heap is only a bound.
func (p program) depthOutcome(depth int) string {
	const factor = 10
	switch {
	case depth > factor*cmp.Or(p.published.depth, othersDepth):
		return show.Higher
	case factor*depth < p.published.depth:
		return show.Lower
	}
	return show.Agrees
}

// Fetch downloads the bundled programs and their input, so that [Programs] works
// with no network. It tells say (which may be nil) what it is doing.
func Fetch(ctx context.Context, say func(message string)) error {
	for _, p := range programs {
		if _, err := jvmtool.Resolve(ctx, say, p.artifacts...); err != nil {
			return err
		}
	}
	_, err := jvmtool.Resolve(ctx, say, corpus)
	return err
}
