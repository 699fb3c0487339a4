package cli_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/kernel/internal/cli"
	"github.com/perfnb/perfnb/runners/process"
)

// The project in testdata/primes is built by Maven. The second
// commit swaps two loop bounds, which changes two methods' work a thousandfold.
func TestAJavaRegressionFailsTheRunAndIsNamed(t *testing.T) {
	for _, tool := range []string{"git", "javac", "mvn"} {
		testenv.Need(t, tool)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	repository, outside := t.TempDir(), t.TempDir()
	must(os.CopyFS(repository, os.DirFS("testdata/primes")))
	t.Chdir(repository)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	git := func(line string) {
		t.Helper()
		_, err := process.Run(t.Context(), process.Command{Args: strings.Fields("git -c user.name=test -c user.email=test@example.com " + line)})
		must(err)
	}
	git("init")
	git("add .")
	git("commit -m base")
	const primes = "src/main/java/primes/Primes.java"
	source, err := os.ReadFile(primes)
	must(err)
	must(os.WriteFile(primes, []byte(strings.NewReplacer("d < n;", "d <= n / d;", "d <= n / d;", "d < n;").Replace(string(source))), 0o666))
	git("commit -a -m head")

	stdout, err := os.Create(filepath.Join(outside, "stdout"))
	must(err)
	defer stdout.Close()
	terminal := os.Stdout
	os.Stdout = stdout
	bundle := filepath.Join(outside, "report")
	status := cli.Main(t.Context(), append(strings.Fields("ab --git HEAD~..HEAD --jmh target/benchmarks.jar --fail-on slower --rounds 4 --json -o"), bundle))
	os.Stdout = terminal
	if status != 1 {
		t.Fatalf("the exit status is %d, want 1", status)
	}

	var result struct {
		Rows []struct {
			Name, Finding string
			Speedup       float64
		}
	}
	printed, err := os.ReadFile(stdout.Name())
	must(errors.Join(err, json.Unmarshal(printed, &result)))
	if len(result.Rows) != 3 {
		t.Fatalf("got %+v, want three rows", result.Rows)
	}
	for _, row := range result.Rows {
		expected := map[string]bool{
			"primes.PrimesBench.isPrime":        row.Finding == "faster" && row.Speedup > 20,
			"primes.PrimesBench.smallestFactor": row.Finding == "slower" && row.Speedup < 1.0/20,
			"primes.PrimesBench.gcd":            row.Speedup > 1.0/20 && row.Speedup < 20,
		}
		if !expected[row.Name] {
			t.Errorf("unexpected row %+v", row)
		}
	}
	markdown, err := os.ReadFile(filepath.Join(bundle, "report.md"))
	must(err)
	if refutation := regexp.MustCompile(`(?im)^.*refuted.*smallestFactor.*$`).Find(markdown); refutation == nil || strings.Contains(string(refutation), "isPrime") {
		t.Errorf("the scorecard does not blame smallestFactor alone:\n%s", markdown)
	}
	if _, err := os.Stat("target"); err == nil {
		t.Error("the build ran in the user's checkout")
	}
}
