package jmh

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/process"
)

// aboutCode matches the JVM flags of an experiment that is about where code lies.
var aboutCode = regexp.MustCompile(`CodeCache(Segment|MinBlock)|(CodeEntry|Loop|InteriorEntry)Alignment`)

// beginRound implements [runners.Suite.BeginRound].
func (r *runner) beginRound(ctx context.Context, index int, layout int64) error {
	row := r.rows[index]
	if row.layout = nil; layout == 0 {
		return nil
	}
	row.layout = []string{"-Djmh.executor=CUSTOM", "-Djmh.executor.class=perfnb.Workers", fmt.Sprint("-Dperfnb.padding=", lockstep.Offset(layout))}
	for i, a := range r.arms {
		if aboutCode.MatchString(row.on[i].Settings+strings.Join(a.Flags, " ")) || !a.canMoveCode(ctx) {
			return nil
		}
	}
	row.layout = append(row.layout, codeFlags(layout)...)
	return nil
}

// codeFlags move compiled code. HotSpot packs it in blocks of 128 bytes, so a method has the same place in
// a cache line in every fork. With blocks of 32 and a random least size, each pushes the later ones along.
func codeFlags(layout int64) []string {
	return []string{
		"-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions",
		"-XX:CodeCacheSegmentSize=32", fmt.Sprint("-XX:CodeCacheMinBlockLength=", 16+layout>>12%32),
	}
}

// canMoveCode reports whether an arm's JVM takes [codeFlags].
func (a *arm) canMoveCode(ctx context.Context) bool {
	if a.movesCode == nil {
		_, err := process.Run(ctx, process.Command{Args: slices.Concat([]string{a.jdk.Tool("java")}, codeFlags(0), []string{"-version"}), Env: a.Env, Timeout: time.Minute})
		a.movesCode = new(err == nil)
	}
	return *a.movesCode
}
