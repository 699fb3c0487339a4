package kernel_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// runCells saves a notebook of code cells in a folder, and runs it.
func runCells(t *testing.T, dir string, cells []string, args ...string) ran {
	t.Helper()
	save(t, filepath.Join(dir, "n.ipynb"), lists.Map(cells, ipynb.Code)...)
	return runIn(t, dir, append([]string{perfnb, "run", "n.ipynb"}, args...)...)
}

// edit returns the cells with some text replaced.
func edit(cells []string, from, to string) []string {
	return lists.Map(cells, func(cell string) string { return strings.ReplaceAll(cell, from, to) })
}

func TestReuseGivesEachCellTheAttemptThatItMeasured(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// Each experiment ends by making head fast, so only the first finds it slow.
	const ab = "%ab --name nap --rounds 5 --cleanup 'echo true >head.sh' 'sh base.sh' 'sh head.sh'"
	write(t, filepath.Join(dir, "base.sh"), "true")
	write(t, filepath.Join(dir, "head.sh"), "sleep 0.1")
	cells := []string{ab + " --title first", "%compare nap --fail-on slower", ab + " --title second"}
	runCells(t, dir, cells).expect(t, 1)
	contains(t, runCells(t, dir, cells, "--reuse").expect(t, 1).stdout, "attempt 1 of 2")
	runCells(t, dir, edit(cells, "--title", "--margin 10% --title"), "--reuse").expect(t, 1)
	if r := runCells(t, dir, cells[2:], "--reuse").expect(t, 0); strings.Contains(r.stdout, "attempt 1 of 2") {
		t.Errorf("the second cell alone got the first's attempt:\n%s", r.stdout)
	}
	contains(t, runCells(t, dir, append(cells, ab), "--reuse").expect(t, 2).stderr, "cell 4", "no stored attempt is known to be this one's")
}

func TestReuseRefusesAnotherQuestion(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cells := []string{
		"%%params\nn = 1\nflag = a\nmargin = 5%", "%%writefile a.sh\ntrue", "%env MODE old",
		`%ab --name direct --rounds 2 --margin $margin "sh a.sh $n" true`, "!echo $flag >flag.txt", "%ab --name after --rounds 2 'cat flag.txt' true",
	}
	runCells(t, dir, cells).expect(t, 0)
	runCells(t, dir, cells, "-p", "n=2").expect(t, 0)
	contains(t, runCells(t, dir, cells, "--reuse").expect(t, 0).stdout, "attempt 1 of 2")
	runCells(t, dir, append([]string{"!uname -a | wc"}, cells[:4]...), "--reuse", "-p", "margin=9%").expect(t, 0)
	for want, r := range map[string]ran{
		"arms[0].line":           runCells(t, dir, cells, "--reuse", "-p", "n=3"),
		"the parameter flag":     runCells(t, dir, cells, "--reuse", "-p", "flag=b"),
		"effort":                 runCells(t, dir, cells, "--reuse", "--effort", "thorough"),
		"the file a.sh":          runCells(t, dir, edit(cells, "\ntrue", "\nsleep 1"), "--reuse"),
		"the variable MODE":      runCells(t, dir, edit(cells, "MODE old", "MODE new"), "--reuse"),
		"what was run before it": runCells(t, dir, edit(cells, "echo $flag", "echo x"), "--reuse"),
	} {
		contains(t, r.expect(t, 2).stderr, "cannot be reused", want, "without --reuse")
	}
}

func TestReuseHoldsGoCellsToTheirCodeAndParameters(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cells := []string{"%%params\nn = 1", `import (
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/kernel/nb"
	"github.com/perfnb/perfnb/runners"
)

type own struct{}

func (own) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	return &runners.Suite{Arms: []measure.Arm{{Name: "a"}, {Name: "b"}}, Rows: []measure.ID{{Name: "row" + nb.Param("n")}},
		Measure: func(context.Context, int, int) ([]runners.Reading, error) {
			return []runners.Reading{{Metric: measure.Metric{Name: "time", Unit: "ns", Primary: true}, Values: []float64{100}}}, nil
		}}, nil
}

%%
fmt.Println(nb.Collect("data", func(context.Context, func(string)) (string, error) { return nb.Param("n"), nil }))
nb.Verify(runners.Experiment{Name: "own", Harness: own{}, Rounds: 2})`}
	runCells(t, dir, cells).expect(t, 0)
	contains(t, runCells(t, dir, edit(cells, "Rounds: 2", `Rounds: 2, Title: "Anew"`), "--reuse").expect(t, 0).stdout, "reused")
	contains(t, runCells(t, dir, cells, "--reuse", "-p", "n=2").expect(t, 2).stderr, "data cannot be reused", "the parameter n")
	contains(t, runCells(t, dir, edit(edit(cells, "{100}", "{200}"), "fmt.Println(nb", "// "), "--reuse").expect(t, 2).stderr,
		"own cannot be reused", "the declaration of own.Build")
}

func TestResumeGivesEachCellItsOwnAttempt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const ab = "%ab --name nap --rounds 2 true 'true 1'"
	runCells(t, dir, []string{ab}).expect(t, 0)
	for range 2 {
		contains(t, runCells(t, dir, []string{ab, ab}, "--resume").expect(t, 0).stdout, "nap, attempt 1", "nap, attempt 2")
	}
	runIn(t, dir, perfnb, "show", "nap@3").expect(t, 2)
}
