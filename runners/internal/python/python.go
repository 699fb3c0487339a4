// Package python finds a project's interpreter, and installs perfnb's drivers for it.
package python

import (
	_ "embed" // for the clock
	"errors"
	"os"
	"path/filepath"

	"github.com/perfnb/perfnb/runners"
)

//go:embed perfnb_turns.py
var turns []byte

// WriteDriver writes a script into a folder, beside the module perfnb_turns, and returns its path.
func WriteDriver(dir, name string, source []byte) (string, error) {
	path := filepath.Join(dir, name)
	return path, errors.Join(os.WriteFile(path, source, 0o600), os.WriteFile(filepath.Join(dir, "perfnb_turns.py"), turns, 0o600))
}

// Find returns the chosen interpreter, or else the first that exists of: the folder's own
// virtual environment, the active one, the checkout's, and python3. The trees may be nil.
func Find(chosen, dir string, trees *runners.Trees) string {
	if chosen != "" {
		if own := filepath.Join(dir, chosen); trees != nil && !filepath.IsAbs(chosen) && filepath.Base(chosen) != chosen && !exists(own) {
			return filepath.Join(trees.Folder, chosen) // git does not hold it
		}
		return chosen
	}
	environments := []string{filepath.Join(dir, ".venv"), os.Getenv("VIRTUAL_ENV")}
	if trees != nil {
		environments = append(environments, filepath.Join(trees.Folder, ".venv"), filepath.Join(trees.Checkout, ".venv"))
	}
	for _, environment := range environments {
		if path, _ := filepath.Abs(filepath.Join(environment, "bin", "python")); environment != "" && exists(path) {
			return path
		}
	}
	return "python3"
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
