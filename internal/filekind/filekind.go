// Package filekind tells what a file is from its path alone.
package filekind

import (
	"path/filepath"
	"regexp"
)

var (
	codeName = regexp.MustCompile(`(?i)\.(` +
		`sh|bash|zsh|ps1|py[cix]?|[cm]?[jt]s|[jt]sx|rb|p[lm]|php|lua|r|jl|tcl|awk|sed|jq|exs?|erl|clj[cs]?|groovy|` +
		`[ch](c|pp|xx)?|s|go|rs|zig|swift|java|kts?|scala|cs|fs|ml|hs|nim|dart|f90|` +
		`jar|class|beam|wasm|node|dll|dylib|so(\.[\d.]+)?)$`)
	runtimeName = regexp.MustCompile(`^((ba|da|z|k)?sh|fish|pwsh|source|python|pypy|node(js)?|deno|bun|tsx|ruby|perl|php|lua(jit)?|` +
		`java|groovy|dotnet|julia|R(script)?|tclsh|escript|elixir|beam\.smp)([\d.]+t?)?$`)
	system      = regexp.MustCompile(`^/(usr|bin|sbin|lib\w*|etc|boot|dev|proc|sys|nix|System|Library)/`)
	addedByUser = regexp.MustCompile(`^/(usr/local|usr/src|dev/shm)/`)
)

// HasCodeName reports whether a file is named as source code, a script or a library is.
func HasCodeName(path string) bool { return codeName.MatchString(path) }

// IsRuntime reports whether a program runs other code, as a shell or a virtual machine does.
func IsRuntime(path string) bool { return runtimeName.MatchString(filepath.Base(path)) }

// IsSystem reports whether a path is where the operating system keeps its own files.
func IsSystem(path string) bool { return system.MatchString(path) && !addedByUser.MatchString(path) }
