package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/gofrs/flock"
)

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_.+=-]*$`)

// maxName keeps a name, in bytes, well within what file systems allow.
const maxName = 120

// Folder returns the folder of a named experiment in a store.
func Folder(store, name string) (string, error) {
	if !validName.MatchString(name) || len(name) > maxName {
		return "", fmt.Errorf("%q cannot name measurements; use up to %d letters, digits, dots, dashes and underscores", name, maxName)
	}
	return filepath.Join(store, name), nil
}

// AttemptDir returns the folder of an experiment's numbered attempt.
func AttemptDir(experiment string, attempt int) string {
	return filepath.Join(experiment, strconv.Itoa(attempt))
}

// Attempts returns the numbers of an experiment's attempts, in order.
func Attempts(experiment string) ([]int, error) {
	entries, err := os.ReadDir(experiment)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var attempts []int
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil && n > 0 && entry.IsDir() {
			attempts = append(attempts, n)
		}
	}
	slices.Sort(attempts)
	return attempts, nil
}

// Latest reads an experiment's last attempt, or returns nil if it has none.
func Latest(experiment string) (*Attempt, error) {
	attempts, err := Attempts(experiment)
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	return Read(AttemptDir(experiment, attempts[len(attempts)-1]))
}

// CreateIn makes a folder in a store, and the store itself if need be.
func CreateIn(store, folder string) error {
	_, absent := os.Stat(store)
	if err := os.MkdirAll(folder, 0o777); err != nil || absent == nil {
		return err
	}
	// The store must not show up as a change in the user's checkout.
	return os.WriteFile(filepath.Join(store, ".gitignore"), []byte("*\n"), 0o666)
}

// Lock creates an experiment's folder if need be, and claims it for writing.
func Lock(experiment string) (unlock func() error, err error) {
	if err = CreateIn(filepath.Dir(experiment), experiment); err != nil {
		return nil, fmt.Errorf("cannot create the store: %w; run perfnb in a folder that you can write to", err)
	}
	lock := flock.New(filepath.Join(experiment, ".lock"), flock.SetPermissions(0o666))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another perfnb is measuring %s; wait for it, or choose another name", filepath.Base(experiment))
	}
	return lock.Unlock, err
}
