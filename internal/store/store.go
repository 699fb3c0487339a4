// Package store reads the measurements that experiments have saved by name.
// docs/formats.md describes the files.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/journal"
)

// ErrNotFound is wrapped by the error for a name that the store does not hold.
var ErrNotFound = errors.New("no stored measurements")

// Store is a folder of measurements, usually .perfnb beside a notebook.
type Store struct{ dir string }

// Open returns the store in a folder, which need not exist yet.
func Open(dir string) *Store { return &Store{dir} }

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// Names lists the stored experiments in alphabetical order.
func (s *Store) Names() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if _, attempts, _ := s.locate(entry.Name()); len(attempts) > 0 {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

func (s *Store) locate(name string) (folder string, attempts []int, err error) {
	if folder, err = journal.Folder(s.dir, name); err != nil {
		return "", nil, nil //nolint:nilerr // no experiment can have such a name
	}
	attempts, err = journal.Attempts(folder)
	return folder, attempts, err
}

// find is locate for a name that must exist.
func (s *Store) find(name string) (folder string, attempts []int, err error) {
	if folder, attempts, err = s.locate(name); err != nil || len(attempts) > 0 {
		return folder, attempts, err
	}
	held := "it is empty"
	if names, _ := s.Names(); len(names) > 0 {
		held = "it holds " + report.List(names, 8)
	}
	return "", nil, fmt.Errorf("%w are named %q in %s; %s", ErrNotFound, name, s.dir, held)
}

// Load reads an experiment's latest attempt. NAME@2 reads its second attempt,
// and NAME:ARM or NAME@2:ARM keeps only one arm.
func (s *Store) Load(name string) (*measure.Set, error) {
	name, arm, oneArm := strings.Cut(name, ":")
	name, number, numbered := strings.Cut(name, "@")
	folder, attempts, err := s.find(name)
	if err != nil {
		return nil, err
	}
	latest := attempts[len(attempts)-1]
	wanted := latest
	if numbered {
		if wanted, _ = strconv.Atoi(number); !slices.Contains(attempts, wanted) {
			return nil, fmt.Errorf("%s has no attempt %s; its latest is %d", name, number, latest)
		}
	}
	attempt, err := journal.Read(journal.AttemptDir(folder, wanted))
	if err != nil {
		return nil, err
	}
	set := attempt.Set
	if wanted != latest {
		set.Warnings = append(set.Warnings, measure.Warning{
			Code:    "earlier-attempt",
			Message: fmt.Sprintf("This is attempt %d of %d at %s.", wanted, latest, name),
			Remedy:  "Choosing among attempts by their results makes a false finding likelier; report them all.",
		})
	}
	if oneArm {
		return set, set.KeepArm(arm)
	}
	return set, nil
}

// Remove deletes an experiment with all its attempts.
func (s *Store) Remove(name string) error {
	folder, _, err := s.find(name)
	if err != nil {
		return err
	}
	unlock, err := journal.Lock(folder)
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(folder), unlock())
}
