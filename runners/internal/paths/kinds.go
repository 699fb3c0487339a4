package paths

import (
	"bytes"
	"regexp"
)

var (
	codeName = regexp.MustCompile(`(?i)\.(` +
		`sh|bash|zsh|py[cix]?|[cm]?[jt]s|[jt]sx|rb|p[lm]|php|lua|r|jl|tcl|awk|sed|jq|exs?|erl|clj[cs]?|groovy|` +
		`[ch](c|pp|xx)?|s|go|rs|zig|swift|java|kts?|scala|cs|fs|ml|hs|nim|dart|f90|` +
		`jar|class|beam|wasm|node|dll|dylib|so(\.[\d.]+)?)$`)
	system      = regexp.MustCompile(`^/(usr|bin|sbin|lib\w*|etc|System)/`)
	addedByUser = regexp.MustCompile(`^/usr/(local|src)/`)
)

// HasCodeName reports whether a file is named as source code, a script or a library is.
func HasCodeName(path string) bool { return codeName.MatchString(path) }

// IsCode also knows a script or a program by its first bytes.
func IsCode(path string) bool {
	if HasCodeName(path) {
		return true
	}
	head := Head(path, 4)
	return bytes.HasPrefix(head, []byte("#!")) || string(head) == "\x7fELF" || string(head) == "\xcf\xfa\xed\xfe"
}

// IsBinary reports whether a file is not text.
func IsBinary(path string) bool { return bytes.IndexByte(Head(path, 64), 0) >= 0 }

// IsSystem reports whether a path is where the operating system keeps its own files.
func IsSystem(path string) bool { return system.MatchString(path) && !addedByUser.MatchString(path) }
