// Package digest hashes the things that determine an experiment's results.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
)

// File returns the SHA-256 of a file's contents, in hexadecimal.
func File(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// Path describes a file by its contents and whether it can be run, and a link by
// its target. It returns "" if there is nothing at the path.
func Path(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	if !info.Mode().IsRegular() {
		target, _ := os.Readlink(path)
		return "link " + target
	}
	hash, _ := File(path)
	return fmt.Sprint(hash, info.Mode()&0o100)
}

// Strings returns a hash of a list, for settings that must not be shown.
func Strings(list ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", list)))
}
