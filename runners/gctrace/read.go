// Package gctrace takes snapshots of real heaps for package heapshape: from
// files, from a running JVM, and from a Java command as it runs. It also tests
// that package's model against a real collector.
//
// A dump may hold secrets. Those that this package takes go to a folder that
// only the user can read, and are deleted as soon as they are analysed.
package gctrace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/perfnb/perfnb/analysis/heapshape"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/formats/hprof"
	"github.com/perfnb/perfnb/internal/formats/v8heap"
	"github.com/perfnb/perfnb/internal/mapped"
	"github.com/perfnb/perfnb/internal/textfile"
)

// Files analyses heap dumps as the snapshots of one run.
func Files(ctx context.Context, options heapshape.Options, paths ...string) (*heapshape.Run, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errors.New("name at least one heap dump")
	}
	run := &heapshape.Run{Name: filepath.Base(paths[0]), Options: options}
	if len(paths) > 1 {
		run.Name = fmt.Sprintf("%s to %s", run.Name, filepath.Base(paths[len(paths)-1]))
	}
	for _, path := range paths {
		if err := addSnapshot(ctx, run, path, filepath.Base(path)); err != nil {
			return nil, err
		}
	}
	return run, nil
}

// addSnapshot analyses a dump into a run. If the context ends it returns at
// once, and the analysis, which changes nothing, runs out in the background.
func addSnapshot(ctx context.Context, run *heapshape.Run, path, source string) error {
	var shape *heapshape.Shape
	done := make(chan error, 1)
	go func() {
		graph, err := readGraph(ctx, path)
		if err == nil {
			if shape, err = heapshape.Analyze(graph, run.Options); err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if err == nil {
			shape.Source = source
			run.Snapshots = append(run.Snapshots, shape)
		}
		return err
	}
}

// readGraph returns the graph of an HPROF dump or a V8 heap snapshot, which may be
// gzipped. The contents tell the format, not the name.
func readGraph(ctx context.Context, path string) (*heapshape.Graph, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	graph, err := read(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return graph, nil
}

func read(ctx context.Context, file *os.File) (*heapshape.Graph, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("this is a folder; name the dumps in it")
	}
	content, compressed, err := textfile.Unpack(file)
	if err != nil {
		return nil, unpackError(err)
	}
	// Only a file that needs no decoding can be mapped into memory as it is.
	asStored := info.Mode().IsRegular() && !compressed
	if mark, _ := content.Peek(3); charset.Marked(mark) {
		content, asStored = bufio.NewReader(charset.Reader(content)), false
	}
	const headSize = 512 // enough to tell the format
	head, err := content.Peek(headSize)
	parse := hprof.Parse
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, unpackError(err)
	case len(head) == 0:
		return nil, errors.New("the file is empty; check that the program finished writing it and that the disk was not full")
	case bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")):
		parse = v8heap.Parse
	case !hprof.Detect(head):
		return nil, errors.New("this is neither an HPROF dump nor a V8 heap snapshot; " +
			"write one with `jcmd PID GC.heap_dump -all FILE`, or with v8.writeHeapSnapshot() in Node.js")
	}
	if !asStored {
		var disk syscall.Statfs_t
		if err := syscall.Statfs(os.TempDir(), &disk); err != nil {
			return nil, unpackError(&os.PathError{Op: "statfs", Path: os.TempDir(), Err: err})
		}
		if file, err = spool(ctx, content, min(int64(disk.Bavail)*int64(disk.Bsize)/2, maxUnpacked)); err != nil { //nolint:unconvert // the types differ between systems
			return nil, err
		}
		defer file.Close()
	}
	return mapped.Parse(file, parse)
}

// maxUnpacked bounds what a small gzip file can write to a large disk.
var maxUnpacked int64 = 128 << 30

// spool copies a stream of at most limit bytes into a temporary file that has no name, so that
// nothing is left of it however this process ends.
func spool(ctx context.Context, content io.Reader, limit int64) (*os.File, error) {
	file, err := os.CreateTemp("", "perfnb-heap-")
	if err != nil {
		return nil, unpackError(err)
	}
	var size int64
	if err = os.Remove(file.Name()); err == nil {
		size, err = io.Copy(file, io.LimitReader(textfile.Interruptible(ctx, content), limit+1))
	}
	if size > limit {
		file.Close()
		return nil, fmt.Errorf("it unpacks to over %d MiB, and may take only half of the free space in %s, up to 128 GiB; "+
			"set TMPDIR to a larger disk, or unpack it yourself", limit>>20, os.TempDir())
	}
	if err != nil {
		file.Close()
		return nil, unpackError(err)
	}
	return file, nil
}

func unpackError(err error) error {
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.As(err, new(*os.PathError)):
		return fmt.Errorf("%w; the unpacked dump must fit in the temporary folder, which TMPDIR chooses", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the gzip file is truncated; check that it was written or copied in full")
	}
	return fmt.Errorf("the gzip file is corrupt (%w); take the dump or copy it again", err)
}
