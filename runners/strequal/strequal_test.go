package strequal

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
)

func needJava(t *testing.T) *jvm.JDK {
	t.Helper()
	testenv.Need(t, "javac")
	testenv.Need(t, "mvn")
	jdk, err := jvm.Find(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return jdk
}

func assessed(t *testing.T, experiment runners.Experiment) *assess.Assessment {
	t.Helper()
	set, err := runners.Run(t.Context(), experiment, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	a, err := assess.New(set, experiment.Questions())
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// Base reads four megabytes a call and head none. That is thousands of times
// the work, whichever compiler has had its turn on a busy host.
func TestMixedEncodingsTakeTheShortcutAndAWrongClaimIsRefuted(t *testing.T) {
	needJava(t)
	experiment := runners.Experiment{
		Name: "mixed", Rounds: 4,
		Harness: Equals{Rows: "utf16-latin1/1048576/equal", Options: strings.Fields("-wi 2 -w 50ms -i 1 -r 100ms")},
		Hypotheses: []verdict.Hypothesis{
			verdict.Claim("right").All(Mixed).Where("left", UTF16).FasterBy(10),
			verdict.Claim("wrong").All(Mixed).Same(0.5),
			verdict.Check("encodings", Encodings),
		},
	}
	a := assessed(t, experiment)
	var got []report.Result
	for _, h := range a.Scorecard.Hypotheses {
		got = append(got, h.Result)
	}
	if want := []report.Result{report.Holds, report.Refuted, report.Holds}; !slices.Equal(got, want) || a.Scorecard.Verdict != report.Fail {
		t.Errorf("got %v and %s, want %v: %+v", got, a.Scorecard.Verdict, want, a.Scorecard.Hypotheses)
	}
	if got := Findings(a.Set).Prose.Bullets; len(got) != 1 || !strings.HasPrefix(got[0], "UTF-16 with Latin-1, size 1048576: compact strings are faster") {
		t.Errorf("the findings are %q", got)
	}
}

// compilePairs builds the check of encodings, with one change to Pair.java.
func compilePairs(t *testing.T, jdk *jvm.JDK, old, replacement string) []string {
	t.Helper()
	files, out := fstest.MapFS{}, t.TempDir()
	for _, name := range []string{"Pair.java", "Encodings.java"} {
		text, _ := fs.ReadFile(sources, "java/"+name)
		files[name] = &fstest.MapFile{Data: []byte(strings.Replace(string(text), old, replacement, 1))}
	}
	if err := jvmtool.Compile(t.Context(), jdk, jvmtool.Compilation{Sources: files, Out: out, Flags: []string{"--release", "17"}}); err != nil {
		t.Fatal(err)
	}
	return []string{out}
}

func TestTheEncodingsFollowTheFlagOnEveryJDK(t *testing.T) {
	classpath := compilePairs(t, needJava(t), "", "")
	all, _ := selectRows("all")
	for _, jdk := range jvm.All(t.Context()) {
		if jdk.Major < 17 {
			continue
		}
		for flag, compact := range map[string]bool{"-XX:+CompactStrings": true, "-XX:-CompactStrings": false} {
			if err := checkEncodings(t.Context(), jdk, classpath, []string{flag}, compact, all); err != nil {
				t.Errorf("%s with %s: %v", jdk, flag, err)
			}
			err := checkEncodings(t.Context(), jdk, classpath, []string{flag}, !compact, all)
			if err == nil || !strings.Contains(err.Error(), "but has coder") {
				t.Errorf("%s with %s passed for the other arm: %v", jdk, flag, err)
			}
		}
	}
}

func TestTheCheckCatchesPairsThatWouldMeasureSomethingElse(t *testing.T) {
	jdk := needJava(t)
	all, _ := selectRows("mixed/64 latin1/64")
	for _, fault := range [][3]string{
		{"letters[size - 1] = WIDE", "letters[0] = WIDE", "differ before the last character"},
		{"new String(letters)", "new String(new String(letters).intern())", "share an array"},
	} {
		err := checkEncodings(t.Context(), jdk, compilePairs(t, jdk, fault[0], fault[1]), nil, true, all)
		if err == nil || !strings.Contains(err.Error(), fault[2]) {
			t.Errorf("with %q: %v", fault[1], err)
		}
	}
}

func TestTheJavaSourcesHaveNoLint(t *testing.T) {
	jdk := needJava(t)
	jars, err := jvmtool.Resolve(t.Context(), nil, jvmtool.JMH)
	if err == nil {
		err = jvmtool.Compile(t.Context(), jdk, jvmtool.Compilation{Sources: sources, Classpath: jars, Out: t.TempDir(), Flags: []string{"-Xlint:all", "-Werror"}})
	}
	if err != nil {
		t.Error(err)
	}
}
