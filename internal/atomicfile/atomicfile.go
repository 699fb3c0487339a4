// Package atomicfile replaces a file whole or not at all, so that neither a crash
// nor another process ever meets half of one.
package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write puts data at a path, and makes its folder if need be. A file that is there
// keeps its permissions.
func Write(path string, data []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, mode, renameio.WithTempDir(dir))
}
