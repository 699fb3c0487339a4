package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/formats/benchmarkdotnet"
	"github.com/perfnb/perfnb/runners/formats/catch2"
	"github.com/perfnb/perfnb/runners/formats/criterion"
	"github.com/perfnb/perfnb/runners/formats/gbench"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/formats/hyperfine"
	"github.com/perfnb/perfnb/runners/formats/jmhcsv"
	"github.com/perfnb/perfnb/runners/formats/jmhjson"
	"github.com/perfnb/perfnb/runners/formats/jmhlog"
	"github.com/perfnb/perfnb/runners/formats/libtest"
	"github.com/perfnb/perfnb/runners/formats/longform"
	"github.com/perfnb/perfnb/runners/formats/namevalue"
	"github.com/perfnb/perfnb/runners/formats/nanobench"
	"github.com/perfnb/perfnb/runners/formats/pyperf"
	"github.com/perfnb/perfnb/runners/formats/pytest"
	"github.com/perfnb/perfnb/runners/formats/vitest"
	"github.com/perfnb/perfnb/runners/internal/grid"
)

type parser func(data []byte) (*measure.Set, error)

const known = "perfnb reads the results of JMH, go test, hyperfine, Google Benchmark, pyperf, Criterion, BenchmarkDotNet, " +
	"pytest-benchmark, libtest, Vitest, nanobench, Catch2, github-action-benchmark and Bencher, " +
	`and any CSV or xlsx table with the columns "name" and "value"`

// jsonKeys maps keys that only one format has to its parser. The earliest in a
// file decides, since users' own names come deeper.
var jsonKeys = map[string]parser{
	"jmhVersion": jmhjson.Parse, "primaryMetric": jmhjson.Parse, "measurementIterations": jmhjson.Parse,
	"Action":              gotext.Parse,
	"HostEnvironmentInfo": benchmarkdotnet.Parse, "DisplayInfo": benchmarkdotnet.Parse,
	"mhz_per_cpu": gbench.Parse, "real_time": gbench.Parse,
	"runs":         pyperf.Parse,
	"command":      hyperfine.Parse,
	"iters":        criterion.Parse,
	"arms":         parseRaw,
	"machine_info": pytest.Parse, "commit_info": pytest.Parse, "fullname": pytest.Parse, "extra_info": pytest.Parse,
	"filepath": vitest.Parse, "sampleCount": vitest.Parse, "testResults": vitest.Parse,
	"complexityN": nanobench.Parse, "clockResolutionMultiple": nanobench.Parse,

	"point_estimate": refuse("Criterion's estimates, which hold no samples; name the folder, such as target/criterion"),
	"full_id":        refuse("a Criterion benchmark's name, with no samples; name the folder, such as target/criterion"),
	"nbformat":       refuse("a notebook, not a result file; use `perfnb run` or `perfnb export`"),
	"test_count":     refuse("libtest's JSON; run `cargo bench` without --format json"),
	"benches":        refuse("github-action-benchmark's history; give the files of two runs, as its output-file-path names them"),
	"node_fields":    refuse("a heap snapshot, not a result file; use `perfnb heap`"),
	"traceEvents":    refuse("a trace, not a result file; use `perfnb profile`"),
	"callFrame":      refuse("a profile, not a result file; use `perfnb profile`"),
	"functionName":   refuse("a profile, not a result file; use `perfnb profile`"),
}

// signature pairs a sign of a format, within one line, with its parser.
type signature struct {
	sign  *regexp.Regexp
	parse parser
}

var (
	jsonStart = regexp.MustCompile(`\A\s*(?:\{|\[\s*(?:[{\["\]]|\z))`)
	jsonLine  = regexp.MustCompile(`(?m)^(?:\{$|\[$|\{"|\[\{")`)
	// bencherStart matches a benchmark's name, a measure's name and the first key of a metric.
	bencherStart = regexp.MustCompile(`\A\s*(?:\{\s*"(?:[^"\\]|\\.)*"\s*:\s*){2}\{\s*"(?:lower_|upper_)?value"`)
	catchStart   = regexp.MustCompile(`(?m)^(?:<\?xml.*\?>)?\s*<Catch(?:2TestRun)?[ >]`)

	markdownJMH = regexp.MustCompile(`(?m)^[ */#>]*\| *Benchmark *\|.* Mode *\|.* Score *\|.* Units`)

	lineSigns = []signature{
		{regexp.MustCompile(`^\s*# (?:JMH |Benchmark mode: |Benchmark: )|^[\s|*/#;-]*(?:<pre>)?Benchmark[\s|].*Mode[\s|].*Units|\S[ |]+(?:thrpt|avgt|sample|ss)[ |]+\S.*\d.* (?:ops/\w+|\S+/op)(?:[ |]|$)`), jmhlog.Parse},
		{regexp.MustCompile(`^\s*Benchmark\S*\s+\d+\s+[-+\d.e]+\s+[^\s\d]|^goos: |^Benchmark[^\s\p{Ll}]\S* +\t|^(?:ok  |FAIL)\t\S|^--- FAIL: |^\{.*"Action"`), gotext.Parse},
		{regexp.MustCompile(`\bbench: +[\d,.]+ \S+ \(\+/-`), libtest.Parse},
	}
)

// parse detects the format of a file and reads it.
func parse(data []byte) (*measure.Set, error) {
	for magic, reason := range magics {
		if bytes.HasPrefix(data, []byte(magic)) {
			return refuse(reason)(data)
		}
	}
	if grid.IsWorkbook(data) {
		return parseTable(data)
	}
	text := charset.Decode(data)
	head := text[:min(len(text), 4096)]
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("the file is empty; check that the benchmarks ran")
	case jsonStart.Match(text):
		return parseJSON(text)
	case bytes.Contains(head, []byte("<Catch")) && catchStart.Match(head):
		return catch2.Parse(textfile.Unfenced(text))
	case markdownJMH.Match(head): // It would pass for a long-form table.
		return jmhlog.Parse(text)
	}
	if set, err := parseTable(text); !errors.Is(err, grid.ErrNoHeader) {
		return set, err
	}
	if parse := findSign(text, lineSigns); parse != nil {
		head = bytes.Clone(head) // so that a large file's bytes can be freed once they are read
		set, err := parse(text)
		if err != nil {
			// benchstat's output starts as its input does.
			if other := findSign(head, otherSigns); other != nil {
				return other(head)
			}
		}
		return set, err
	}
	// A tool may print messages before its JSON.
	if at := jsonLine.FindIndex(text); at != nil && findKey(text[at[0]:]) != nil {
		return parseJSON(append(bytes.Repeat([]byte("\n"), bytes.Count(text[:at[0]], []byte("\n"))), textfile.Unfenced(text[at[0]:])...))
	}
	if parse := findSign(text, otherSigns); parse != nil {
		return parse(text)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("not a known result format: it is a binary file; " + known)
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	return nil, fmt.Errorf("not a known result format, or truncated before its first result: it starts with %q; %s", textfile.Excerpt(string(first)), known)
}

func parseTable(data []byte) (*measure.Set, error) {
	if set, err := jmhcsv.Parse(data); !errors.Is(err, grid.ErrNoHeader) {
		return set, err
	}
	if err := refuseForeignTable(data); err != nil {
		return nil, err
	}
	return longform.Parse(data)
}

func parseJSON(text []byte) (*measure.Set, error) {
	if parse := findKey(text); parse != nil {
		return parse(text)
	}
	values, err := textfile.JSON[json.RawMessage](text)
	if err != nil {
		return nil, err
	}
	if len(bytes.Trim(values[0], "[]{} \t\n")) == 0 {
		return nil, errors.New("the JSON is empty; check that the benchmarks ran, and look for exceptions in their log")
	}
	return nil, errors.New("JSON, but not a known result format; " + known)
}

// parseRaw reads the measurements in a bundle's raw folder.
func parseRaw(text []byte) (*measure.Set, error) {
	files, err := textfile.JSON[struct{ Set *measure.Set }](text)
	if err != nil {
		return nil, err
	}
	if files[0].Set == nil {
		return nil, errors.New("perfnb's own JSON, but with no measurements in it; name a file in a bundle's raw folder")
	}
	return files[0].Set, files[0].Set.Validate()
}

func findKey(text []byte) parser {
	text = text[:min(len(text), 1<<20)]
	if bencherStart.Match(text) {
		return namevalue.Parse
	}
	seen := map[string]bool{}
	for key := range textfile.Keys(text) {
		// Other formats may record a command too.
		if parse := jsonKeys[key]; parse != nil && (key != "command" || bytes.Contains(text, []byte(`"mean"`)) || bytes.Contains(text, []byte(`"times"`))) {
			return parse
		}
		seen[key] = true
	}
	if seen["name"] && seen["value"] && seen["unit"] && bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		return namevalue.Parse
	}
	return nil
}

// findSign returns the parser for the first line that shows a format.
func findSign(text []byte, signs []signature) parser {
	const maxLine = 4096
	for _, line := range textfile.Lines(text) {
		for _, e := range signs {
			if e.sign.Match(line[:min(len(line), maxLine)]) {
				return e.parse
			}
		}
	}
	return nil
}
