package interpreted_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/interpreted"
)

var programs = map[interpreted.Language]string{interpreted.Python: "python3", interpreted.Node: "node"}

// Each variant waits actively for a known time, of which one in turns gets no more than its own.
func TestAVariantsTimeIsItsOwnInTurns(t *testing.T) {
	for language, source := range map[interpreted.Language]string{
		interpreted.Python: "import time\ndef spin(us):\n    end = time.thread_time_ns() + us * 1000\n    while time.thread_time_ns() < end: pass\n    return label\n" +
			"-- a --\nreturn spin(n)\n-- b --\nreturn spin(4 * n)",
		interpreted.Node: "const cpu = () => { const {user, system} = process.cpuUsage(); return user + system };\n" +
			"function spin(us) { for (const end = cpu() + us; cpu() < end;); return label }\n-- a --\nreturn spin(n) // the base\n-- b --\nreturn await spin(4 * n)",
	} {
		t.Run(string(language), func(t *testing.T) {
			testenv.Need(t, programs[language])
			e := runners.Experiment{
				Name: "e", Effort: runners.Quick, Rounds: 3, Lockstep: runners.LockstepOn, Hypotheses: []verdict.Hypothesis{verdict.Check("H", "same-result")},
				Harness: interpreted.Snippets{Language: language, Source: source, Params: map[string][]string{"n": {"50"}, "label": {"a'b"}}},
			}
			if runtime.GOOS != "linux" {
				e.Lockstep = runners.LockstepAuto
			}
			set, err := runners.Run(t.Context(), e, runners.Options{})
			if err != nil {
				t.Fatal(err)
			}
			a, err := assess.New(set, e.Questions())
			if err != nil {
				t.Fatal(err)
			}
			row := a.Results.Rows[0]
			if a.Scorecard.Verdict != report.Pass || row.Speedup < 0.12 || row.Speedup > 0.5 || (row.Design == report.Lockstep && (row.Base.Mean < 30e3 || row.Base.Mean > 95e3)) {
				t.Errorf("%s: %+v", a.Scorecard.Verdict, row)
			}
			t.Log(row.Design, row.Base.Mean, row.Speedup)
		})
	}
}

func TestAMistakeIsShownAtItsLineInTheCell(t *testing.T) {
	for _, c := range []struct {
		language     interpreted.Language
		source, want string
	}{
		{interpreted.Python, "x = 1\n-- a --\n\nreturn x + y", "\"<cell>\", line 5, in variant\n    return x + y"},
		{interpreted.Python, "x = (\n-- a --\nreturn x", `"<cell>", line 2`},
		{interpreted.Python, "-- a --\nraise SystemExit", "it ended its process"},
		{interpreted.Python, "-- a --\nyield 1", "would do no work"},
		{interpreted.Node, "const x = 1;\n-- a --\n\nreturn x + y", "cell:5:"},
		{interpreted.Node, "const x = 1;\n-- a --\nreturn x +* 1", "cell:4"},
		{interpreted.Node, "-- a --\nreturn new Promise(() => {})", "waits for what never comes"},
	} {
		testenv.Need(t, programs[c.language])
		h := interpreted.Snippets{Language: c.language, Source: c.source, FirstLine: 2}
		_, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h, Rounds: 1}, runners.Options{})
		if got := fmt.Sprint(err); !strings.Contains(got, c.want) || strings.Contains(got, "snippet.") {
			t.Errorf("%q gives %s", c.source, got)
		}
	}
}

func TestResultsAreComparedByTheirContents(t *testing.T) {
	const class = "class R:\n    def __init__(self, n): self.n = n\n"
	for _, c := range []struct {
		language     interpreted.Language
		source, want string
	}{
		{interpreted.Python, class + "-- a --\nreturn R(1)\n-- b --\nreturn R(1)", "<nil>"},
		{interpreted.Python, class + "-- a --\nreturn R(1)\n-- b --\nreturn R(2)", "a returns {'n': 1}, but b returns {'n': 2}"},
		{interpreted.Python, "-- a --\n1\n-- b --\n2", "a returns nothing"},
		{interpreted.Node, "-- a --\nreturn [1, 2]\n-- b --\nreturn [1, 3]", "a returns [ 1, 2 ], but b returns [ 1, 3 ]"},
		{interpreted.Node, "-- a --\n1\n-- b --\n2", "a returns nothing"},
	} {
		testenv.Need(t, programs[c.language])
		suite, err := interpreted.Snippets{Language: c.language, Source: c.source}.Build(t.Context(), runners.Workspace{Dir: t.TempDir(), Say: func(string) {}})
		if err == nil {
			err = suite.Checks["same-result"](t.Context())
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q gives %v", c.source, err)
		}
	}
}
