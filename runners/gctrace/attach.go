package gctrace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/perfnb/perfnb/analysis/heapshape"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/attach"
	"github.com/perfnb/perfnb/runners/jvm"
)

// Attach takes snapshots of a running HotSpot JVM with jcmd, dead objects
// included. The JVM is paused while it writes each, and is left running.
func Attach(ctx context.Context, s Sampling, pid int) (*heapshape.Run, error) {
	if err := s.prepare(1); err != nil {
		return nil, err
	}
	jdk, err := jvm.Find(ctx, s.JDK)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "perfnb-heap-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	run := &heapshape.Run{Name: fmt.Sprintf("JVM %d", pid), Options: s.Options}
	path, started := filepath.Join(dir, "heap.hprof"), time.Now()
	for {
		elapsed := time.Since(started)
		if err := dump(ctx, jdk, pid, path); err != nil {
			if len(run.Snapshots) == 0 || ctx.Err() != nil {
				return nil, err
			}
			run.Warnings = append(run.Warnings, measure.Warning{Code: "dump-failed", Message: fmt.Sprintf("Sampling ended early: %v.", err)})
			return run, nil
		}
		next := time.After(s.Every)
		if err := s.analyseDump(ctx, run, path, elapsed); err != nil {
			return nil, err
		}
		if len(run.Snapshots) == s.Snapshots {
			return run, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-next:
		}
	}
}

func dump(ctx context.Context, jdk *jvm.JDK, pid int, path string) error {
	// jcmd joins its arguments into one line, which the JVM splits again.
	answer, err := attach.Ask(ctx, jdk, pid, 0, "GC.heap_dump", "-all", `"`+path+`"`)
	if err != nil {
		return err
	}
	// jcmd succeeds even when the JVM could not write the file.
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("JVM %d wrote no dump (%s); run perfnb as the JVM's user and in its container, or dump the heap there and analyse the file", pid, answer)
	}
	return nil
}
