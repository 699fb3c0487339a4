// Package hook adds a few calls to a toolchain's own source, as files for an overlay. Each function puts
// them in a folder, and returns them by the paths that they take. It returns none if it does not know the source.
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

var (
	//go:embed testing/turns.go
	turnsSource string
	//go:embed ld/places.go
	placesSource string
)

// edit keeps every line of a file in its place.
type edit struct {
	pattern, replacement string
	optional             bool
}

// Testing lets a benchmark take turns. None of the calls is in its loop.
func Testing(goroot, dir string) (map[string]string, error) {
	return write(filepath.Join(goroot, "src", "testing", "benchmark.go"), dir, "turns.go", turnsSource, []edit{
		{pattern: `(?m)^func \(b \*B\) (Start|Reset)Timer\(\) \{`, replacement: `$0 b.perfnbTimer();`},
		{pattern: `\w+[.\w]*Since\(b\.start\)`, replacement: `b.perfnbOwn($0)`},
		{pattern: `b\.runN\(b\.benchTime\.n\)`, replacement: `b.perfnbBegin(); $0`},
		{pattern: `b\.result = BenchmarkResult\{b\.N,`, replacement: `b.perfnbFinish(); $0`},
		{pattern: `(?m)^func \(b \*B\) RunParallel\(.*\{`, replacement: `$0 perfnbParallel = b;`},
		{pattern: `(?m)^func \(b \*B\) loopSlowPath\(\) bool \{`, replacement: `$0 b.perfnbLoop();`, optional: true},
	})
}

// Linker makes -randlayout put the functions where it is told to.
func Linker(goroot, dir string) (map[string]string, error) {
	return write(filepath.Join(goroot, "src", "cmd", "link", "internal", "ld", "data.go"), dir, "places.go", placesSource, []edit{
		{pattern: `r\.Shuffle\((len\(textp\),)`, replacement: `_ = r; perfnbPlace(ctxt.loader, textp, $1`},
		{pattern: `(?m)^func assignAddress\(.* s loader\.Sym, va uint64.*\{`, replacement: `$0 va += perfnbGaps[s];`},
	})
}

// write edits a file, and adds one of a name beside it.
func write(file, dir, added, source string, edits []edit) (map[string]string, error) {
	data, _ := os.ReadFile(file)
	for _, edit := range edits {
		pattern := regexp.MustCompile(edit.pattern)
		if !edit.optional && !pattern.Match(data) {
			return nil, nil
		}
		data = pattern.ReplaceAll(data, []byte(edit.replacement))
	}
	files := map[string]string{}
	for name, text := range map[string]string{filepath.Base(file): string(data), added: strings.Replace(source, "//go:build ignore", "", 1)} {
		own := filepath.Join(dir, name)
		if err := os.WriteFile(own, []byte(text), 0o600); err != nil {
			return nil, err
		}
		files[filepath.Join(filepath.Dir(file), name)] = own
	}
	return files, nil
}
