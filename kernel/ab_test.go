package kernel_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// abResult is the part of `ab --json` that scripts rely on.
type abResult struct {
	Verdict, Finding string
	Arms             []struct{ Name, Detail string }
	Rows             []struct {
		Name, Metric, Finding string
		Params                map[string]string
		Primary               bool
		Speedup               float64
	}
	Warnings []struct{ Code string }
}

func decodeAB(t *testing.T, r ran) (result abResult, speedups map[string]float64) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &result); err != nil {
		t.Fatal(err, r.stdout)
	}
	speedups = map[string]float64{}
	for _, row := range result.Rows {
		if row.Primary {
			speedups[row.Name+row.Params["n"]] = row.Speedup
		}
	}
	return result, speedups
}

const commitAll = "git add -A; git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm change"

// goRepository has a branch on which Sum is mended and Contains is broken.
func goRepository(t *testing.T) string {
	t.Helper()
	testenv.Need(t, "git")
	dir := t.TempDir()
	write(t, dir+"/go.mod", "module example.com/m\n\ngo 1.24\n")
	write(t, dir+"/m_test.go", `package m

import "testing"

var sorted = make([]int, 5000)

func BenchmarkSum(b *testing.B)      { for b.Loop() { Sum(len(sorted)) } }
func BenchmarkContains(b *testing.B) { for b.Loop() { Contains(sorted, 1) } }
func BenchmarkMax(b *testing.B)      { for b.Loop() { Max(sorted) } }
`)
	const source = "package m\n\nimport \"slices\"\n\nfunc Max(s []int) int { return slices.Max(s) }\n" +
		"func Sum(n int) (sum int) { %s }\nfunc Contains(s []int, v int) (found bool) { %s }\n"
	write(t, dir+"/m.go", fmt.Sprintf(source, "for i := range n { sum += i }; return", "_, found = slices.BinarySearch(s, v); return"))
	runIn(t, dir, "sh", "-ec", "git init -q -b main; "+commitAll+"; git checkout -qb topic").expect(t, 0)
	write(t, dir+"/m.go", fmt.Sprintf(source, "return n * (n - 1) / 2", "return slices.Contains(s, v)"))
	runIn(t, dir, "sh", "-ec", commitAll).expect(t, 0)
	return dir
}

func expectUntouched(t *testing.T, dir string) {
	t.Helper()
	if state := runIn(t, dir, "sh", "-c", "git status -s; git worktree list | tail -n +2").stdout; state != "" {
		t.Errorf("the repository was left with:\n%s", state)
	}
}

func TestABNamesTheRegressionInAGoRepository(t *testing.T) {
	t.Parallel()
	dir := goRepository(t)
	r := runIn(t, dir, perfnb, "ab", "--git", "main..HEAD", "--go", "./...", "--fail-on", "slower", "--rounds", "10", "--benchtime", "20ms", "--json")
	result, speedups := decodeAB(t, r.expect(t, 1))
	if result.Verdict != "FAIL" || !strings.Contains(result.Finding, "Contains") {
		t.Errorf("the verdict is %s: %s", result.Verdict, result.Finding)
	}
	if speedups["Sum"] < 10 || speedups["Contains"] > 0.1 || speedups["Max"] < 0.2 || speedups["Max"] > 5 {
		t.Errorf("the speedups are %v", speedups)
	}
	contains(t, r.stdout, "allocs/op", runIn(t, dir, "git", "rev-parse", "main").stdout[:10])
	expectUntouched(t, dir)
}

func TestABRemovesItsWorktreesWhenInterrupted(t *testing.T) {
	t.Parallel()
	dir, started := goRepository(t), filepath.Join(t.TempDir(), "started")
	cmd := exec.Command(perfnb, "ab", "--git", "main..HEAD", "--shell", "--cmd", "sleep 3600 & touch "+started+"; wait")
	cmd.Dir = dir
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the command to start", func() bool { _, err := os.Stat(started); return err == nil })
	children := descendants(t, cmd.Process.Pid)
	_ = cmd.Process.Signal(os.Interrupt)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
	expectGone(t, children)
	expectUntouched(t, dir)
}

func TestABRunsCommandsInBalancedRounds(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := runIn(t, dir, perfnb, "ab", "sh -c 'echo A{n} >>log'", "sh -c 'echo B{n} >>log; sleep 0.1'", "--arms", "quick,slow",
		"--param", "n=1..3..2", "--control", "--warmup", "0", "--rounds", "6", "--json")
	result, speedups := decodeAB(t, r.expect(t, 0))
	if len(speedups) != 3 || speedups["command1"] > 0.7 || speedups["command3"] > 0.7 || speedups["control"] == 0 || result.Arms[1].Name != "slow" {
		t.Errorf("got %v on %v", speedups, result.Arms)
	}
	log := read(t, dir+"/log")
	if strings.Count(log, "A3") != 6 || strings.Count(log, "A3\nB3") < 3 || strings.Count(log, "B3\nA3") < 3 || strings.Count(log, "A1") != 18 {
		t.Errorf("the order was %q", log)
	}
}

func TestABExplainsWhatItCannotMeasure(t *testing.T) {
	t.Parallel()
	dir := goRepository(t)
	for want, args := range map[string][]string{
		"say what to measure":      nil,
		"second command":           {"true"},
		"use --shell":              {"true", "true | true"},
		"status 3:\nwhy":           {"true", "sh -c 'echo why; exit 3'"},
		"no-such-program":          {"true", "no-such-program"},
		"timed out":                {"true", "sleep 60", "--timeout", "1s"},
		"choose one":               {"--go", ".", "--jmh", "a.jar"},
		"--jdk does not apply":     {"true", "true", "--jdk", "17"},
		"--build needs --git":      {"true", "true", "--build", "make"},
		"add --git":                {"--go", "."},
		"2 times for 3 arms":       {"true", "true", "true", "--prepare", "a", "--prepare", "b"},
		"a name for each":          {"true", "true", "--arms", "one"},
		"a range must rise":        {"true", "true", "--param", "n=5..1"},
		`no commit "nope"`:         {"--git", "nope..HEAD", "--go", "."},
		"say how to build":         {"--git", "main..HEAD", "--jmh", "a.jar"},
		"measure the same files":   {"--git", "main..HEAD", "--cmd", dir + "/app"},
		`"./b" belongs to no flag`: {"--git", "main..HEAD", "--go", "./a", "./b"},
	} {
		contains(t, runIn(t, dir, append([]string{perfnb, "ab"}, args...)...).expect(t, 2).stderr, want)
	}
}

func TestBenchCellsGiveAVerdict(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save(t, dir+"/sh.ipynb",
		ipynb.Code("%%params\nword = hello"),
		ipynb.Code("%%hypotheses\nH1 check: same-result"),
		ipynb.Code("%%bench sh --rounds 2\n-- a --\necho hello\n-- b --\necho $word"))
	runIn(t, dir, perfnb, "run", "sh.ipynb").expect(t, 0)
	runIn(t, dir, perfnb, "run", "sh.ipynb", "-p", "word=other").expect(t, 1)

	save(t, dir+"/go.ipynb", ipynb.Code("%%bench go\nx := 1\n-- a --\nreturn x\n-- b --\nreturn y"))
	r := runIn(t, dir, perfnb, "run", "go.ipynb").expect(t, 2)
	contains(t, r.stdout+r.stderr, "line 6: undefined: y")
}

func TestNewWritesANotebookThatRuns(t *testing.T) {
	t.Parallel()
	for want, dir := range map[string]string{"--git main...WORKTREE --go ./...": goRepository(t), "%%bench sh": t.TempDir()} {
		runIn(t, dir, perfnb, "new").expect(t, 0)
		contains(t, runIn(t, dir, perfnb, "new").expect(t, 2).stderr, "already exists")
		text := read(t, dir+"/verify.ipynb")
		contains(t, text, want)
		write(t, dir+"/verify.ipynb", strings.Replace(text, "--name change", "--name change --rounds 2", 1))
		runIn(t, dir, perfnb, "run", "verify.ipynb", "--effort", "quick", "-o", "report").expect(t, 0, 1, 3)
		contains(t, read(t, dir+"/report/report.md"), "Identical code measures the same")
	}

	dir := goRepository(t)
	write(t, dir+"/pom.xml", "<project/>")
	runIn(t, dir, perfnb, "new", "java", "--jmh", "target/*.jar").expect(t, 0)
	contains(t, read(t, dir+"/java.ipynb"), "--build 'mvn -B -q -DskipTests package' --jmh 'target/*.jar'")
}
