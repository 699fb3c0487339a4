// Package collected keeps, in the store, a study's data that is not an
// experiment: one JSON file for each name.
package collected

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/internal/journal"
)

const (
	version = 1
	// folder is in the store. No experiment's name starts with "_".
	folder    = "_collected"
	extension = ".json"
)

// File is what is kept under one name.
type File[T any] struct {
	Version int       `json:"version"`
	Started time.Time `json:"started"`
	// Question is what decided the value. The first release stored none.
	Question map[string]string `json:"question"`
	Value    T                 `json:"value"`
}

func path(store, name string) (string, error) {
	if name == "" || name != filepath.Base(name) {
		return "", fmt.Errorf("%q cannot name collected data; use a word with no slash", name)
	}
	return filepath.Join(store, folder, name+extension), nil
}

// Prepare finds, before any slow work, what would keep a name from being written.
func Prepare(store, name string) error {
	file, err := path(store, name)
	if err != nil {
		return err
	}
	return journal.CreateIn(store, filepath.Dir(file))
}

// Write replaces what a name holds, whole or not at all.
func Write[T any](store, name string, started time.Time, question map[string]string, value T) error {
	final, err := path(store, name)
	if err != nil {
		return err
	}
	data, err := json.Marshal(File[T]{version, started, question, value})
	if err != nil {
		return err
	}
	return atomicfile.Write(final, data, 0o666)
}

// Read returns what a name holds. If that is nothing, the error is [fs.ErrNotExist].
func Read[T any](store, name string) (stored File[T], err error) {
	file, err := path(store, name)
	if err != nil {
		return stored, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return stored, err
	}
	switch err := json.Unmarshal(data, &stored); {
	case stored.Version > version:
		return stored, fmt.Errorf("%s is in collected-data format %d, and this perfnb reads up to %d; upgrade perfnb", file, stored.Version, version)
	case err != nil || stored.Version < 1:
		return stored, fmt.Errorf("%s is damaged, or does not hold a %T; collect it again", file, stored.Value)
	}
	return stored, nil
}

// Names lists what has been collected.
func Names(store string) (names []string, err error) {
	entries, err := os.ReadDir(filepath.Join(store, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), extension); ok {
			names = append(names, name)
		}
	}
	return names, err
}

// Remove deletes what a name holds, and reports whether there was anything.
func Remove(store, name string) (found bool, err error) {
	file, invalid := path(store, name)
	if invalid == nil {
		err = os.Remove(file)
	}
	if invalid != nil || errors.Is(err, fs.ErrNotExist) {
		return false, nil //nolint:nilerr // nothing can have an invalid name
	}
	return true, err
}
