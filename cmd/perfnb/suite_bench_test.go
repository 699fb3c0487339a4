//go:build bench

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const suiteSize, slowBenchmark = 120, 77

// writeSuite writes a module whose benchmarks hash, sort or build strings at many
// sizes. One of them does its work so many times.
func (r *rig) writeSuite(dir string, times int) {
	kinds := []string{
		"h := fnv.New64a(); h.Write(text[:%[1]d]); Sink += int(h.Sum64())",
		"s := slices.Clone(text[:%[1]d]); slices.Sort(s); Sink += int(s[0])",
		"var b strings.Builder; for i := range %[1]d { b.WriteByte(text[i]) }; Sink += b.Len()",
	}
	code := "package suite\n\nimport (\"hash/fnv\"; \"slices\"; \"strings\")\n\n" +
		"var Sink int\nvar text = []byte(strings.Repeat(\"the quick brown fox\", 100))\n"
	tests := "package suite\n\nimport \"testing\"\n"
	for i := range suiteSize {
		repeats := 1
		if i == slowBenchmark {
			repeats = times
		}
		code += fmt.Sprintf("func Work%d() { for range %d { %s } }\n", i, repeats, fmt.Sprintf(kinds[i%len(kinds)], 32+8*i))
		tests += fmt.Sprintf("func BenchmarkWork%[1]d(b *testing.B) { for range b.N { Work%[1]d() } }\n", i)
	}
	for name, text := range map[string]string{"go.mod": "module suite\n\ngo 1.24\n", "suite.go": code, "suite_test.go": tests} {
		if err := errors.Join(os.MkdirAll(r.path(dir), 0o700), os.WriteFile(filepath.Join(r.path(dir), name), []byte(text), 0o600)); err != nil {
			r.Fatal(err)
		}
	}
}

// The time of each tool includes its builds.
func TestTargetARegressionInALargeSuiteIsFoundSooner(t *testing.T) {
	r := newRig(t)
	const commit = "git -C head add . && git -C head -c user.name=t -c user.email=t@example.com commit -qm change"
	r.writeSuite("base", 1)
	r.writeSuite("head", 1)
	r.run("sh", "-c", "git init -q head && "+commit)
	r.writeSuite("head", 2)
	r.run("sh", "-c", commit)

	start := time.Now()
	gate := exec.Command(r.path("perfnb"), "ab", "--git", "HEAD~..HEAD", "--go", "./...", "--fail-on", "slower", "--json")
	gate.Dir = r.path("head")
	data, _ := gate.Output() // FAIL is status 1
	ours := time.Since(start)
	var out struct{ Verdict, Finding string }
	r.decode(data, &out)
	t.Logf("perfnb, in %s: %s. %s", ours.Round(time.Second), out.Verdict, out.Finding)
	if out.Verdict != "FAIL" || !strings.Contains(out.Finding, fmt.Sprint("The slowdown is in Work", slowBenchmark, ":")) {
		t.Fatal("that does not name the regression")
	}

	start = time.Now()
	r.run("sh", "-ec", "for side in base head; do go test -C $side -run '^$' -bench . -count 6 -timeout 0 > $side.txt; done")
	table := r.run("./benchstat", "-format", "csv", "base.txt", "head.txt")
	theirs, slower := time.Since(start), 0
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, ","); strings.HasPrefix(line, "Work") && strings.HasPrefix(fields[5], "+") {
			slower++
		}
	}
	t.Logf("go test -count 6 and benchstat, in %s: %d rows slower", theirs.Round(time.Second), slower)
	if ratio := theirs.Seconds() / ours.Seconds(); ratio < 10 {
		t.Errorf("perfnb was %.1f times sooner; the target is 10", ratio)
	}
}
