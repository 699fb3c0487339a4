// Package history measures, stores and reads the results of many commits.
// docs/history.md describes the files.
package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
)

const (
	// DefaultName is that of a history for which the user gives none.
	DefaultName = "default"
	// storeFolder is in the store. No experiment's name starts with "_".
	storeFolder = "_history"
	extension   = ".history"
)

// Folder holds one history. Each job adds files of its own, named by their content,
// and never changes one. So jobs need no lock, and their branches merge without conflict.
type Folder struct {
	Name, Path string
	// store is set if the folder is in one.
	store string
}

// Stored returns the folder of a named history in a store.
func Stored(store, name string) (Folder, error) {
	path, err := journal.Folder(filepath.Join(store, storeFolder), name)
	return Folder{name, path, store}, err
}

// At returns the history in a folder of the user's choice.
func At(path string) Folder {
	absolute, _ := filepath.Abs(path) // Without a working folder, using the path fails too.
	return Folder{Name: filepath.Base(absolute), Path: path}
}

// Names lists the histories in a store.
func Names(store string) []string {
	found, _ := os.ReadDir(filepath.Join(store, storeFolder)) // It need not exist.
	return lists.Filter(lists.Map(found, fs.DirEntry.Name), func(name string) bool {
		folder, err := Stored(store, name)
		return err == nil && folder.Exists()
	})
}

func (f Folder) files() ([]string, error) {
	found, err := os.ReadDir(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return lists.Filter(lists.Map(found, fs.DirEntry.Name), func(name string) bool { return strings.HasSuffix(name, extension) && name[0] != '.' }), err
}

// Exists reports whether anything has been added to the history.
func (f Folder) Exists() bool {
	files, _ := f.files()
	return len(files) > 0
}

// entries returns the first line of each file, in the order of the commits.
func (f Folder) entries() ([]*entry, error) {
	files, err := f.files()
	if err != nil {
		return nil, err
	}
	entries, depths := make([]*entry, len(files)), map[string]int{}
	for i, name := range files {
		if entries[i], err = readEntry(filepath.Join(f.Path, name)); err != nil {
			return nil, err
		}
		depths[entries[i].Commit] = max(depths[entries[i].Commit], entries[i].Depth)
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return a.Recorded.Compare(b.Recorded) })
	byCommit := lists.Group(entries, func(e *entry) string { return e.Commit })
	// Dates can run backwards along a branch, but are all that a shallow clone knows.
	shallow := slices.ContainsFunc(entries, func(e *entry) bool { return depths[e.Commit] == 0 })
	slices.SortStableFunc(byCommit, func(a, b []*entry) int {
		if shallow {
			return a[0].Committed.Compare(b[0].Committed)
		}
		return cmp.Or(depths[a[0].Commit]-depths[b[0].Commit], a[0].Committed.Compare(b[0].Committed))
	})
	return slices.Concat(byCommit...), nil
}

// prepare finds, before any slow work, what would keep the folder from being written.
func (f Folder) prepare() (err error) {
	if f.store != "" {
		err = journal.CreateIn(f.store, f.Path)
	} else {
		err = os.MkdirAll(f.Path, 0o777)
	}
	if err != nil {
		return fmt.Errorf("cannot create the history: %w; choose a folder that you can write to, with --dir", err)
	}
	return nil
}

// newEntry describes a commit of the repository around the working folder.
func newEntry(ctx context.Context, c commits.Commit) (*entry, error) {
	depth, err := commits.Depth(ctx, ".", c.Hash)
	e := &entry{revision: revision{c.Hash, depth}, Subject: c.Subject, Committed: c.Time, Tag: commits.TagAt(ctx, ".", c.Hash)}
	if len(c.Parents) > 0 {
		e.Parent = c.Parents[0]
	}
	return e, err
}

func (f Folder) write(e *entry) error {
	e.Recorded = time.Now().UTC().Truncate(time.Millisecond)
	data, err := e.marshal()
	if err != nil {
		return err
	}
	sum := sha256.Sum256(data)
	name := fmt.Sprintf("%s-%s-%x%s", e.Committed.Format(time.DateOnly), commits.Short(e.Commit), sum[:6], extension)
	return atomicfile.Write(filepath.Join(f.Path, name), data, 0o666)
}

// Read returns the history that an argument names: a table, a folder or a stored one.
// With no name it is the store's only history, or else its default one.
func Read(store, name string, stdin io.Reader, s Selection) (*timeline.History, error) {
	names := Names(store)
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	info, err := os.Stat(name)
	switch {
	case name == "-" || (err == nil && !info.IsDir() && filepath.Ext(name) != extension && !slices.Contains(names, name)):
		return readTable(name, stdin, s)
	case slices.Contains(names, cmp.Or(name, DefaultName)) && (err != nil || !At(name).Exists()):
		folder, _ := Stored(store, cmp.Or(name, DefaultName)) // It is among the names.
		return folder.Load(s)
	case err == nil && info.IsDir():
		return At(name).Load(s)
	case err == nil:
		return nil, fmt.Errorf("%s is one commit of a history; name its folder", name)
	case len(names) > 0 && name == "":
		return nil, fmt.Errorf("say which history: %s", strings.Join(names, " or "))
	case len(names) > 0:
		return nil, fmt.Errorf("%q is no file, folder or stored history; the histories here are %s", name, report.List(names, 8))
	case name != "":
		return nil, fmt.Errorf("%q is no file or folder, and no history is stored here; check the path", name)
	}
	return nil, errors.New("no history is stored here; start one with `perfnb history run RANGE` or `perfnb history add FILE --commit REV`, or name a table")
}
