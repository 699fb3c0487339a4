package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/atomicfile"
)

// A flush can cost more than a round of a millisecond command, and cannot run
// in the background while a process is timed. So the next flush waits for
// flushSpacing times as long as the last one took, which keeps flushing under 0.5%
// of the time, but never for longer than maxUnflushed.
const (
	flushSpacing = 200
	maxUnflushed = 250 * time.Millisecond
)

// logFile is the part of [os.File] that a Writer uses.
type logFile interface {
	io.WriteCloser
	Sync() error
}

// Writer appends to an attempt.
type Writer struct {
	attempt *Attempt
	log     logFile
	// dirty is set while the log holds rounds that may not be on the disk, and
	// the first round to end after due flushes them.
	dirty bool
	due   time.Time
}

// Begin starts the next attempt in an experiment's folder and numbers the set's
// design to match. The caller holds the experiment's lock.
func Begin(experiment string, set *measure.Set, conditions Conditions) (*Attempt, error) {
	attempts, err := Attempts(experiment)
	if err != nil {
		return nil, err
	}
	set.Design.Attempt = 1
	if len(attempts) > 0 {
		set.Design.Attempt = attempts[len(attempts)-1] + 1
	}
	// The folder gets its name only once it has a header, so a crash leaves
	// either a whole attempt or none.
	a := &Attempt{Set: set, Conditions: conditions, dir: filepath.Join(experiment, ".new")}
	if err := a.SaveHeader(); err != nil {
		return nil, err
	}
	final := AttemptDir(experiment, set.Design.Attempt)
	if err := os.Rename(a.dir, final); err != nil {
		return nil, unsaved(err)
	}
	a.dir = final
	flushPath(experiment)
	if len(attempts) == 0 { // the folders above may be new too
		flushPath(filepath.Dir(experiment))
		flushPath(filepath.Dir(filepath.Dir(experiment)))
	}
	return a, nil
}

// SaveHeader stores everything about the set but its rounds.
func (a *Attempt) SaveHeader() error {
	h := header{Version: 1, Conditions: a.Conditions, Set: *a.Set}
	if a.Set.HasUnmeasuredRows() || slices.ContainsFunc(a.Set.Rows, func(row measure.Row) bool { return row.Turns != nil }) {
		h.Version = version
	}
	h.Rows = make([]measure.Row, len(a.Set.Rows))
	for i, row := range a.Set.Rows {
		h.Rows[i] = measure.Row{ID: row.ID, Ruler: row.Ruler, Identical: row.Identical, Unlike: row.Unlike, Omission: row.Omission}
	}
	data, err := json.MarshalIndent(h, "", "  ")
	if err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(a.dir, headerFile), append(data, '\n'), 0o666); err != nil {
		return unsaved(err)
	}
	flushPath(a.dir)
	return nil
}

// Append opens the attempt's log for more rounds, dropping a torn last line.
func (a *Attempt) Append() (*Writer, error) {
	log, err := os.OpenFile(filepath.Join(a.dir, roundsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, unsaved(err)
	}
	if err := log.Truncate(a.intact); err != nil {
		return nil, unsaved(errors.Join(err, log.Close()))
	}
	flushPath(a.dir)
	return &Writer{attempt: a, log: log}, nil
}

// Write stores a round, which then outlasts the process. It outlasts the host
// once it has been flushed.
func (w *Writer) Write(round Round) error {
	line, err := json.Marshal(round)
	if err != nil {
		return err
	}
	w.dirty = true
	if _, err := w.log.Write(append(line, '\n')); err != nil {
		return unsaved(err)
	}
	if time.Now().Before(w.due) {
		return nil
	}
	return w.Flush()
}

// Flush returns once every round written is on the disk. Call it before any of
// them is shown.
func (w *Writer) Flush() error {
	if !w.dirty {
		return nil
	}
	start := time.Now()
	err := w.log.Sync()
	w.dirty, w.due = false, time.Now().Add(min(flushSpacing*time.Since(start), maxUnflushed))
	return unsaved(err)
}

// SaveHeader stores the header as the set now has it.
func (w *Writer) SaveHeader() error { return w.attempt.SaveHeader() }

// Close flushes the log, and then the header as the set now has it.
func (w *Writer) Close() error {
	if err := errors.Join(w.Flush(), unsaved(w.log.Close())); err != nil {
		return err
	}
	return w.SaveHeader()
}

// flushPath makes a file, or a folder's entries, survive a power cut, on the
// file systems that allow it.
func flushPath(path string) {
	if file, err := os.Open(path); err == nil {
		_ = file.Sync()
		_ = file.Close()
	}
}

func unsaved(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot store measurements: %w; earlier rounds are intact, so make room and use --resume", err)
}
