// Package hook adds to a toolchain's package testing the few calls by which a benchmark takes turns.
// None of them is in a benchmark's loop.
package hook

import (
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// SeatVariable gives a process the folder of its seat. Without it, the process runs alone.
const SeatVariable = "PERFNB_SEAT"

//go:embed testing/turns.go
var turnsSource string

// edits keep every line of benchmark.go in its place.
var edits = []struct {
	pattern, replacement string
	optional             bool
}{
	{pattern: `(?m)^func \(b \*B\) (Start|Reset)Timer\(\) \{`, replacement: `$0 b.perfnbTimer();`},
	{pattern: `\w+[.\w]*Since\(b\.start\)`, replacement: `b.perfnbOwn($0)`},
	{pattern: `b\.runN\(b\.benchTime\.n\)`, replacement: `b.perfnbBegin(); $0`},
	{pattern: `b\.result = BenchmarkResult\{b\.N,`, replacement: `b.perfnbFinish(); $0`},
	{pattern: `(?m)^func \(b \*B\) RunParallel\(.*\{`, replacement: `$0 perfnbParallel = b;`},
	{pattern: `(?m)^func \(b \*B\) loopSlowPath\(\) bool \{`, replacement: `$0 b.perfnbLoop();`, optional: true},
}

// Write puts the hooked files in a folder, and returns them by the paths that they take in
// an overlay. It returns none if it does not know the toolchain's package testing.
func Write(goroot, dir string) (map[string]string, error) {
	pkg := filepath.Join(goroot, "src", "testing")
	data, _ := os.ReadFile(filepath.Join(pkg, "benchmark.go"))
	for _, edit := range edits {
		pattern := regexp.MustCompile(edit.pattern)
		if !edit.optional && !pattern.Match(data) {
			return nil, nil
		}
		data = pattern.ReplaceAll(data, []byte(edit.replacement))
	}
	files := map[string]string{}
	for name, text := range map[string]string{"benchmark.go": string(data), "turns.go": strings.Replace(turnsSource, "//go:build ignore", "", 1)} {
		own := filepath.Join(dir, name)
		if err := os.WriteFile(own, []byte(text), 0o600); err != nil {
			return nil, err
		}
		files[filepath.Join(pkg, name)] = own
	}
	return files, nil
}
