package results_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/perfnb/perfnb/internal/resultpath"
	"github.com/perfnb/perfnb/runners/results"
)

func fixtures() []string {
	nested, _ := filepath.Glob("testdata/*/*.*")
	top, _ := filepath.Glob("testdata/*.json")
	return append(nested, top...)
}

func compressed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // a buffer takes everything
	w.Close()
	return out.String()
}

func TestEveryFormatSurvivesSaving(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
		return func(text string) string {
			text, _ = unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(strings.ReplaceAll(text, "\r", ""), "\n", "\r\n"))
			return text
		}
	}
	ways := map[string]func(string) string{
		"gzip": compressed, "BOM": func(text string) string { return "\uFEFF" + text },
		"PowerShell": utf16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM),
	}
	for _, path := range fixtures() {
		text, want := contents(t, path), outline(read(t, path))
		var examples []example
		for name, way := range ways {
			examples = append(examples, example{path + " " + name, way(text), want})
		}
		if ext := filepath.Ext(path); ext == ".log" || ext == ".txt" {
			for _, prefix := range []string{"[info] ", "     [java] ", "2026-01-02T03:04:05.6789012Z ", "\x1b[32m[INFO]\x1b[m ", "12:00:01.123 [QUIET] [system.out] "} {
				examples = append(examples, example{path + " " + prefix, prefix + strings.ReplaceAll(text, "\n", "\n"+prefix), want})
			}
		}
		checkExamples(t, examples)
	}
}

func TestForeignFilesAreNamed(t *testing.T) {
	checkExamples(t, []example{
		{"empty", "", "error: empty"},
		{"blank", "\uFEFF \r\n", "error: empty"},
		{"JMH with every benchmark failed", "[\n]\n", "error: the JSON is empty"},
		{"prose", "Dear all,\nit is faster.\n", `error: not a known result format, or truncated before its first result: it starts with "Dear all,"`},
		{"other JSON", `{"name": "x"}`, "error: JSON, but not a known result format"},
		{"bad JSON", "{\n\"a\": 1,\n}", "error: line 3: not valid JSON"},
		{"binary", "\x7fELF\x02\x01\x01\x00\x00\x00", "error: binary"},
		{"heap dump", "JAVA PROFILE 1.0.2\x00", "error: perfnb heap"},
		{"cut gzip", compressed("BenchmarkA 1 1 ns/op\n")[:20], "error: gzip data is truncated"},
		{"benchstat", "goos: linux\n  │ sec/op │\nA  1.0n ± 1%\n", "error: benchstat's summary"},
		{"hyperfine CSV", "command,mean,stddev,median,user,system,min,max\n", "error: --export-json"},
	})
}

func TestFailedRunsAreLeftOutAndReported(t *testing.T) {
	for path, failed := range map[string]string{
		"jmh/broken.log": "demo.Demo.broken", "jmh/broken.json": "demo.Demo.broken", "hyperfine.json": "false",
		"gbench-repetitions.json": "BM_Broken", "go/packages.txt": "Flaky",
	} {
		set := read(t, "testdata/"+path)
		if len(set.Checks) == 0 || set.Checks[0].Passed || !strings.HasPrefix(set.Checks[0].Command, failed) || !strings.Contains(outline(set), "failed-run") {
			t.Errorf("%s has the checks %+v", path, set.Checks)
		}
		if strings.Contains(outline(set), failed) {
			t.Errorf("%s keeps %s", path, failed)
		}
	}
}

func TestNoCutPassesSilently(t *testing.T) {
	for _, path := range []string{"jmh/forks.log", "jmh/forks.json", "go/packages.json", "hyperfine.json", "pyperf.json", "gbench-aggregates.json",
		"pytest.json", "vitest.json", "nanobench.json", "other/catch2.xml"} {
		text := strings.TrimSpace(contents(t, "testdata/"+path))
		text, _, _ = strings.Cut(text, "# Run complete")
		text, _, _ = strings.Cut(text, `"Action":"pass"`)
		for end := 1; end < len(text); end += len(text) / 60 {
			set, err := results.ReadFrom(strings.NewReader(text[:end]), "-")
			if err == nil && len(set.Warnings) == 0 {
				t.Errorf("%s cut at byte %d gives\n%s", path, end, outline(set))
			}
		}
	}
}

func TestTrials(t *testing.T) {
	for _, c := range []struct {
		name  string
		files []string
		want  string
	}{
		{"units", []string{"BenchmarkA 1 1500 ns/op\n", "BenchmarkA 1 3 us/op\n"}, "A: time ns/op [1500] [3000]"},
		{"summaries become processes", []string{"A.b avgt 5 1.000 ± 0.1 us/op\n", "A.b avgt 5 1200.000 ± 0.1 ns/op\n"}, "A.b: time us/op [1] [1.2]"},
		{"a file for each package", []string{"pkg: a\nBenchmarkA 1 1 ns/op\n", "pkg: b\nBenchmarkA 1 2 ns/op\n", "pkg: a\nBenchmarkA 1 3 ns/op\n"},
			"A pkg=a: time ns/op [1] [3]\nA pkg=b: time ns/op [2]"},
		{"hosts", []string{"cpu: x\nBenchmarkA 1 1 ns/op\n", "cpu: y\nBenchmarkA 1 2 ns/op\n"}, "A: time ns/op [1] [2]\ntrials-differ"},
	} {
		var paths []string
		for _, text := range c.files {
			paths = append(paths, save(t, text))
		}
		if got := outline(read(t, paths...)); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
	const json = "testdata/jmh/forks.json"
	for _, again := range []string{"./" + json, save(t, contents(t, json)), "testdata/jmh/forks.log"} {
		if got, want := outline(read(t, json, again)), outline(read(t, json))+"\nsame-run"; got != want {
			t.Errorf("%s counts twice:\n%s", again, got)
		}
	}
}

func TestExpand(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.txt", "b.txt", "x,y[1].csv"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for arg, want := range map[string][]string{
		"-": {"-"}, "*.txt": {"a.txt", "b.txt"}, "b.txt,a*": {"b.txt", "a.txt"}, "x,y[1].csv": {"x,y[1].csv"}, "a.txt,c.txt": nil, "*.json": nil,
	} {
		if got, err := resultpath.Expand(arg); !slices.Equal(got, want) || errors.Is(err, os.ErrNotExist) != (want == nil) {
			t.Errorf("%s gives %q, %v", arg, got, err)
		}
	}
}

func TestHomeFoldersStayOut(t *testing.T) {
	log := strings.ReplaceAll(contents(t, "testdata/jmh/broken.log"), "-Dfile.encoding=UTF-8", `-Da=/home/someone/x -Db=C:\Users\someone\y`)
	for _, fact := range read(t, save(t, log)).Environment {
		if fact.Name == "JVM options" && fact.Value == `-Da=~/x -Db=~\y` {
			return
		}
	}
	t.Error("the options are not there without their home folders")
}
