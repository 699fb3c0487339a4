package strequal

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/explain"
)

// The published listing's loop loads twice, compares, tests and jumps back. Without
// AVX its instructions lack their first letter.
var vectorLoop = regexp.MustCompile(`(?m)^.*movdqu .*\n.*movdqu .*\n.*pxor .*\n.*ptest .*\n.*\bj\w+ .*\n.*\badd +\$0x[12]0,.*\n.*\bjne `)

func TestBothArmsHaveThePublishedLoopAndOnlyHeadReadsTheEncodings(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the published loop is x86-64 code")
	}
	needJava(t)
	testenv.Need(t, "objdump")
	// A sampled listing leaves out cold code, as the check of encodings is at this size.
	t.Setenv("JMH_PERF", filepath.Join(t.TempDir(), "perf"))
	harness := Equals{
		// With -Xbatch the benchmark waits for C2, however busy the host is.
		Rows: "latin1/4096/equal", OneCopy: true, Flags: []string{"-XX:UseAVX=2", "-XX:-TieredCompilation", "-Xbatch"},
	}
	found, err := explain.Run(t.Context(), nil, harness, explain.Options{Code: true})
	if err != nil {
		t.Fatal(err)
	}
	if len(found.Rows) != 1 || found.Rows[0].String() != "latin1 lengths=equal size=4096" || len(found.Rows[0].Code) != 2 {
		t.Fatalf("got %+v, with the warnings %+v", found.Rows, found.Warnings)
	}
	for arm, pane := range found.Rows[0].Code {
		if !vectorLoop.MatchString(pane.Text) {
			t.Errorf("%s lacks the loop:\n%s", pane.Title, pane.Text)
		}
		if reads := strings.Contains(pane.Text, "movsbl"); reads != (arm == 1) {
			t.Errorf("whether %s reads a coder is %v:\n%s", pane.Title, reads, pane.Text)
		}
	}
}

// The published counts are 1,936 and 1,008. Nearly all are the loop's 7 for each 32 bytes: 1,792 and 896.
func TestInstructionsAreCountedWithoutHardwareCounters(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the published loop is x86-64 code")
	}
	needJava(t)
	t.Setenv("JMH_PERF", filepath.Join(t.TempDir(), "perf"))
	harness := Equals{
		Rows: "latin1/4096/equal", OneCopy: true, Flags: []string{"-XX:UseAVX=2", "-XX:-TieredCompilation", "-Xbatch"},
		Options: strings.Fields("-wi 20 -w 50ms -i 1 -r 50ms"),
	}
	found, err := explain.Run(t.Context(), nil, harness, explain.Options{Counters: true})
	if err != nil || len(found.Rows[0].Counters) != 1 {
		t.Fatalf("got %+v: %v", found, err)
	}
	for arm, loop := range []float64{1792, 896} {
		if got := float64(found.Rows[0].Counters[0].PerOp[arm]); got < loop || got > loop+150 {
			t.Errorf("arm %d runs %v instructions a call, and its loop alone %v", arm, got, loop)
		}
	}
}
