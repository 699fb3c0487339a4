package paths

import (
	"bytes"

	"github.com/perfnb/perfnb/internal/filekind"
)

// IsCode knows code by its name, and a script or a program also by its first bytes.
func IsCode(path string) bool {
	if filekind.HasCodeName(path) {
		return true
	}
	head := Head(path, 4)
	return bytes.HasPrefix(head, []byte("#!")) || string(head) == "\x7fELF" || string(head) == "\xcf\xfa\xed\xfe"
}

// IsBinary reports whether a file is not text.
func IsBinary(path string) bool { return bytes.IndexByte(Head(path, 64), 0) >= 0 }
