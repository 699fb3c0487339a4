package gctrace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

// wideLists is how many lists share the nodes of the wide heap.
const wideLists = 1024

// Pauses is a harness that times full collections of HotSpot's parallel
// collector. Its arms, "one-thread" and "all-threads", differ in GC threads. Its
// rows are "deep", one linked list, and "wide", as many nodes in 1,024 lists.
//
// The primary metric, "pause", is the whole collection. The metric "marking" is
// the phase that ITU models.
type Pauses struct {
	// Nodes is the size of each heap. The default is 4,194,304.
	Nodes int
	// Threads is the number of GC threads on the second arm. The default is the
	// number of CPUs.
	Threads int
	// JDK is as for [jvm.Find].
	JDK string
}

// Build implements [runners.Harness].
func (p Pauses) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	nodes, threads := cmp.Or(p.Nodes, 1<<22), cmp.Or(p.Threads, runtime.NumCPU())
	if threads < 2 {
		return nil, errors.New("comparing one GC thread with all needs at least 2 CPUs")
	}
	if nodes < wideLists {
		return nil, fmt.Errorf("the heaps need at least %d nodes", wideLists)
	}
	nodes -= nodes % wideLists
	jdk, err := jvm.Find(ctx, p.JDK)
	if err != nil {
		return nil, err
	}
	workspace.Say("compiling the heaps")
	if err := compile(ctx, jdk, "pause", workspace.Dir, nil); err != nil {
		return nil, err
	}
	hash, err := jvmtool.Hash(workspace.Dir)
	if err != nil {
		return nil, err
	}
	collections := 5
	if workspace.Effort == runners.Quick {
		collections = 3
	}
	// The young generation holds every node, so no collection moves them before
	// the first full one, and both arms get the same layout in memory.
	young := 64 + nodes*32>>20
	flags := []string{
		"-XX:+UseParallelGC", "-XX:-UseDynamicNumberOfGCThreads",
		fmt.Sprintf("-Xmn%dm", young), fmt.Sprintf("-Xms%dm", 2*young), fmt.Sprintf("-Xmx%dm", 2*young),
	}
	armFlags := []string{"-XX:ParallelGCThreads=1", fmt.Sprintf("-XX:ParallelGCThreads=%d", threads)}
	lists := []int{1, wideLists}
	return &runners.Suite{
		Source:    "HotSpot's GC log",
		Arms:      []measure.Arm{{Name: "one-thread", Detail: armFlags[0]}, {Name: "all-threads", Detail: armFlags[1]}},
		Rows:      []measure.ID{{Name: "deep"}, {Name: "wide"}},
		Artifacts: map[string]string{"classes": hash, "jdk": jdk.String(), "settings": fmt.Sprint(nodes, collections, flags, armFlags)},
		Subject: []measure.Fact{
			{Name: "Heaps", Value: fmt.Sprintf("%d nodes, in one list (deep) or in %d (wide)", nodes, wideLists)},
			{Name: "JVM flags", Value: strings.Join(flags, " ")},
		},
		Environment: []measure.Fact{jdk.Fact()},
		Measure: func(ctx context.Context, row, arm int) ([]runners.Reading, error) {
			log, err := process.Output(ctx, process.Command{Timeout: 10 * time.Minute, Args: slices.Concat(
				[]string{jdk.Tool("java")}, flags,
				[]string{armFlags[arm], "-Xlog:gc,gc+phases:stdout:none", "-cp", workspace.Dir, "FullCollections"},
				[]string{strconv.Itoa(lists[row]), strconv.Itoa(nodes / lists[row]), strconv.Itoa(1 + collections)},
			)})
			if err != nil {
				return nil, err
			}
			return pauseReadings(string(log), collections)
		},
	}, nil
}

var (
	// A JVM writes the decimal mark of its locale.
	fullPause = regexp.MustCompile(`(?m)^(GC\(\d+\)) Pause Full \(System\.gc\(\)\) .* (\d+[.,]\d+)ms$`)
	marking   = regexp.MustCompile(`(?m)^(GC\(\d+\)) Marking Phase (\d+[.,]\d+)ms$`)
)

// pauseReadings reads a log of one collection that compacts the new heap, which
// counts as warm-up, and then of the given number of measured ones.
func pauseReadings(log string, collections int) ([]runners.Reading, error) {
	millis := func(text string) float64 {
		v, _, _ := textfile.Decimal(text) // The patterns admit only numbers.
		return v
	}
	markedIn := map[string]float64{}
	for _, match := range marking.FindAllStringSubmatch(log, -1) {
		markedIn[match[1]] = millis(match[2])
	}
	var pauses, marks []float64
	for _, match := range fullPause.FindAllStringSubmatch(log, -1) {
		if mark, ok := markedIn[match[1]]; ok {
			pauses, marks = append(pauses, millis(match[2])), append(marks, mark)
		}
	}
	if len(pauses) != 1+collections {
		return nil, fmt.Errorf("the GC log shows %d full collections with a marking phase, not %d; "+
			"use a HotSpot JDK from 17 to 25, without -XX:+DisableExplicitGC", len(pauses), 1+collections)
	}
	return []runners.Reading{
		{Metric: measure.Metric{Name: "pause", Unit: "ms", Primary: true, Resolution: 0.001}, Warmup: pauses[:1], Values: pauses[1:]},
		{Metric: measure.Metric{Name: "marking", Unit: "ms", Resolution: 0.001}, Warmup: marks[:1], Values: marks[1:]},
	}, nil
}
