package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/settings"
)

// compareFiles saves texts as the files a, b and so on, and runs compare on them.
func compareFiles(t *testing.T, args string, texts ...string) (rows []report.Ratio, verdict report.Verdict, err error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i, text := range texts {
		if err := os.WriteFile(string(rune('a'+i)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var stdout bytes.Buffer
	e := &env{Stdout: &stdout, Stderr: &bytes.Buffer{}, Settings: settings.Default()}
	root := newRoot(e, shell)
	root.SetArgs(append([]string{"compare", "--json", "--fail-on", "slower"}, strings.Fields(args)...))
	var out struct{ Rows []report.Ratio }
	if err = root.ExecuteContext(t.Context()); err == nil {
		err = json.Unmarshal(stdout.Bytes(), &out)
	}
	return out.Rows, e.verdict, err
}

// runsOf writes three runs of a table, whose mean is given.
func runsOf(start string, mean float64) string {
	return fmt.Sprintf("%s,1,%g\n%[1]s,2,%[3]g\n%[1]s,3,%[4]g\n", start, mean-0.125, mean, mean+0.125)
}

func TestFilesGiveTheirVerdicts(t *testing.T) {
	command := func(text, parameters string, mean float64) string {
		return fmt.Sprintf(`{"command": %q, "parameters": {%s}, "mean": %g, "times": [%g, %[3]g, %[5]g]}`, text, parameters, mean, mean-0.125, mean+0.125)
	}
	hyperfine := func(commands ...string) string { return `{"results": [` + strings.Join(commands, ",") + `]}` }
	jmh := func(score int) string {
		return fmt.Sprintf(`[{"benchmark": "A.b", "mode": "avgt", "forks": 1, "primaryMetric": {"score": %d, "scoreUnit": "ops/s", "rawData": [[%d, %[1]d, %[3]d]]}}]`, score, score-1, score+1)
	}
	pytest := func(mean float64) string {
		return fmt.Sprintf("name,mean,stddev,iqr,outliers,ops,rounds,iterations\nt.py::a,%g,0.0001,%g,%.0[3]f;1,%[3]g,%[3]g,1\n", mean, mean/100, 1/mean)
	}
	goRuns := func(time int) (text string) {
		for i := range 3 {
			text += fmt.Sprintf("port: %d\ngoos: linux\nBenchmarkA-8 10 %d ns/op\nPASS\n", 40000+time+i, time+i-1)
		}
		return text
	}
	const versions, sizes = "name,version,run,time_ms\n", "name,size,run,time_ms\n"
	two := hyperfine(command("v1 x:y", "", 10), command("v2", "", 40))
	for name, c := range map[string]struct {
		args    string
		files   []string
		speedup float64
		verdict report.Verdict
	}{
		"two commands":    {"a", []string{two}, 0.25, report.Fail},
		"one by its name": {"a:v2 b", []string{two, hyperfine(command("v3", "", 20))}, 2, report.Pass},
		"two commands for each parameter": {"a", []string{hyperfine(command("x 1", `"n": "1"`, 10), command("y 1", `"n": "1"`, 5),
			command("x 2", `"n": "2"`, 40), command("y 2", `"n": "2"`, 20))}, 2, report.Pass},
		"versions":           {"a", []string{versions + runsOf("x,1.9", 20) + runsOf("x,1.10", 25)}, 0.8, report.Fail},
		"sorted versions":    {"a", []string{versions + runsOf("x,new", 25) + runsOf("x,old", 20)}, 0.8, report.Fail},
		"chosen versions":    {"a:new a:old", []string{versions + runsOf("x,new", 25) + runsOf("x,old", 20)}, 1.25, report.Pass},
		"a version a file":   {"a b", []string{versions + runsOf("x,v1", 20), versions + runsOf("x,v2", 25)}, 0.8, report.Fail},
		"a thousands mark":   {"a b", []string{sizes + runsOf("x,50000", 20), sizes + runsOf(`x,"50,000"`, 80)}, 0.25, report.Fail},
		"a rate called avgt": {"a b", []string{jmh(500), jmh(2000)}, 4, report.Pass},
		"pytest's CSV":       {"a b", []string{pytest(0.01), pytest(0.04)}, 0.25, report.Fail},
		"a program's port":   {"a b", []string{goRuns(500), goRuns(1000)}, 0.5, report.Fail},
	} {
		rows, verdict, err := compareFiles(t, c.args, c.files...)
		if err != nil || verdict != c.verdict || math.Abs(float64(rows[0].Speedup)/c.speedup-1) > 1e-3 {
			t.Errorf("%s: got %s, %+v, %v", name, verdict, rows, err)
		}
	}
}

func TestAFileWithoutClearSidesIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"name,jit,run,time_ms\n" + runsOf("x,on", 1) + runsOf("x,off", 2):                                                                  `call a table's column of sides "arm"`,
		"name,impl,version,run,time_ms\n" + runsOf("x,p,1", 1) + runsOf("x,q,2", 2):                                                        "could each name the sides",
		`{"results": [{"command": "x", "times": [1], "exit_codes": [1]}, {"command": "y", "times": [1]}, {"command": "z", "times": [1]}]}`: "non-zero exit code",
	} {
		if _, _, err := compareFiles(t, "a", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
