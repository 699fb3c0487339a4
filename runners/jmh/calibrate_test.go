package jmh

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/perfnb/perfnb/runners"
)

// habits builds testdata/habits, with an arm for each flag. It returns what is
// said, and a function that counts the forks so far.
func habits(t *testing.T, pattern string, flags ...string) (suite *runners.Suite, said *[]string, forks func() int) {
	t.Helper()
	needJava(t)
	classpath, err := compileHabits()
	if err != nil {
		t.Fatal(err)
	}
	h, dir := Harness{Options: []string{pattern}}, t.TempDir()
	for _, flag := range flags {
		h.Arms = append(h.Arms, Arm{Classpath: classpath, Dir: dir, Flags: []string{flag}})
	}
	said = new([]string)
	suite = mustBuildIn(t, h, runners.Workspace{Say: func(message string) { *said = append(*said, message) }})
	return suite, said, func() int {
		marks, _ := os.ReadFile(filepath.Join(dir, "forks"))
		return len(marks)
	}
}

var compileHabits = sync.OnceValues(func() ([]string, error) { return compileTestdata("habits") })

func calibrate(t *testing.T, suite *runners.Suite, row string, stored map[string]string) map[string]string {
	t.Helper()
	settings, err := suite.Calibrate(t.Context(), slices.Index(rowNames(suite), row), stored)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestARowThatIsStillSpeedingUpWarmsUpLongerOnEveryArm(t *testing.T) {
	t.Parallel()
	const row = "habits.Habits.unset"
	suite, _, forks := habits(t, "unset", "-Dcold=0", "-Dcold=6")
	before := suite.Expected(0)
	settings := calibrate(t, suite, row, nil)
	if ran := forks(); settings["warm-up iterations"] == "4" || !maps.Equal(calibrate(t, suite, row, nil), settings) || forks() != ran {
		t.Fatalf("got %v after %d forks, and had run %d when asked again", settings, ran, forks())
	}
	base, head := fork(t, suite, row, 0)["time"], fork(t, suite, row, 1)["time"]
	if len(head.Warmup) < 6 || len(base.Warmup) != len(head.Warmup) || slices.Max(head.Values) > 100 {
		t.Errorf("a warm call takes 50 ms and a cold one 125, but base read %+v and head %+v", base, head)
	}
	if longer := time.Duration(len(head.Warmup)-4) * 250 * time.Millisecond; before < 7*250*time.Millisecond || suite.Expected(0) != before+longer {
		t.Errorf("a fork was expected to take %v, and then %v", before, suite.Expected(0))
	}
}

func TestQuickCallsGetBriefForksUnlessAnArmPauses(t *testing.T) {
	const row = "habits.Habits.quick"
	suite, _, _ := habits(t, "quick", "-Dpause=0", "-Dpause=300")
	if settings := calibrate(t, suite, row, nil); settings["iteration time"] != "" || suite.Expected(0) < 6*250*time.Millisecond {
		t.Errorf("a row with a long pause got %v", settings)
	}
	// A busy host can make one pilot seem to pause, which costs only time.
	for range 5 {
		suite, _, _ = habits(t, "quick", "-Dpause=0")
		if settings := calibrate(t, suite, row, nil); settings["iteration time"] == "100ms" {
			resumed, _, _ := habits(t, "quick", "-Dpause=0")
			calibrate(t, resumed, row, settings)
			if got := fork(t, resumed, row, 0)["time"]; len(got.Values) != 3 || resumed.Expected(0) != startTime+time.Duration(len(got.Warmup)+3)*100*time.Millisecond {
				t.Errorf("a fork read %+v, and was expected to take %v", got, resumed.Expected(0))
			}
			return
		}
	}
	t.Error("a row of quick calls never got brief forks")
}

func TestQuickCallsThatAllocateInAHeapOfUnknownSizeGetNoBriefForks(t *testing.T) {
	t.Parallel()
	suite, _, _ := habits(t, "allocating", "-Xms1g")
	if settings := calibrate(t, suite, "habits.Habits.allocating", nil); settings["iteration time"] != "" || len(fork(t, suite, "habits.Habits.allocating", 0)) != 1 {
		t.Errorf("got %v", settings)
	}
}

func TestAGroupWithASlowMemberGetsNoBriefForks(t *testing.T) {
	t.Parallel()
	suite, _, _ := habits(t, "mixed", "-Dcold=0")
	if settings := calibrate(t, suite, "habits.Habits.mixed", nil); settings["iteration time"] != "" || len(fork(t, suite, "habits.Habits.mixed", 0)) != 3 {
		t.Errorf("got %v", settings)
	}
}

func TestTheWarmUpOutlastsAFreshHeap(t *testing.T) {
	a := &arm{listing: listing{Heap: 400 << 20}}
	if slight, heavy := a.timeToTouchHeap(benchmark{}, 5), a.timeToTouchHeap(benchmark{}, 300); slight != 0 || heavy != 2*time.Second {
		t.Errorf("at 5 MB/s got %v, and at 300 MB/s %v", slight, heavy)
	}
}

func TestAGivenWarmUpIsKept(t *testing.T) {
	t.Parallel()
	suite, _, _ := habits(t, "given|counted", "-Dcold=4")
	if settings := calibrate(t, suite, "habits.Habits.given", nil); settings != nil || len(fork(t, suite, "habits.Habits.given", 0)["time"].Warmup) != 1 {
		t.Errorf("got %v", settings)
	}
	// JMH would make each of the two iterations ten seconds long.
	settings := calibrate(t, suite, "habits.Habits.counted", nil)
	if each, _ := time.ParseDuration(settings["warm-up iteration time"]); len(settings) != 1 || each < 500*time.Millisecond {
		t.Errorf("got %v", settings)
	}
	if got := fork(t, suite, "habits.Habits.counted", 0)["time"].Warmup; len(got) != 2 {
		t.Errorf("the warm-up was %v", got)
	}
}

func TestAStoredWarmUpIsAdoptedAndAFailureIsLeftToMeasure(t *testing.T) {
	t.Parallel()
	suite, _, forks := habits(t, "unset|failing", "-Dcold=0")
	stored := map[string]string{"warm-up iterations": "6"}
	if got := calibrate(t, suite, "habits.Habits.unset", stored); !maps.Equal(got, stored) || forks() != 0 {
		t.Errorf("got %v after %d forks", got, forks())
	}
	calibrate(t, suite, "habits.Habits.failing", nil)
	_, err := suite.Measure(t.Context(), 0, 0)
	expectError(t, err, "no such luck")
	if got := fork(t, suite, "habits.Habits.unset", 0)["time"].Warmup; len(got) != 6 {
		t.Errorf("the warm-up was %v", got)
	}
}

func TestStrayThreadsAreNamedAndNotWaitedFor(t *testing.T) {
	t.Parallel()
	suite, said, _ := habits(t, "stray", "-Dcold=0")
	settings := calibrate(t, suite, "habits.Habits.stray", nil)
	const want = "JMH had finished Habits.stray on base, but the forked VM did not exit: stray threads were running (left, behind)"
	if !slices.Contains(*said, want) || !strings.HasPrefix(warning(suite, "jmh-stray-threads"), want) {
		t.Errorf("said %q, and warned %v", *said, suite.Warnings)
	}
	resumed, _, _ := habits(t, "stray", "-Dcold=0")
	calibrate(t, resumed, "habits.Habits.stray", settings)
	for _, s := range []*runners.Suite{suite, resumed} {
		start := time.Now()
		if fork(t, s, "habits.Habits.stray", 0); time.Since(start) > 25*time.Second {
			t.Errorf("a fork took %v", time.Since(start))
		}
	}
}

func TestASlowShutdownHookIsReportedAndLeftToFinish(t *testing.T) {
	t.Parallel()
	suite, _, forks := habits(t, "hooked", "-Dcold=0")
	calibrate(t, suite, "habits.Habits.hooked", nil)
	before := forks()
	fork(t, suite, "habits.Habits.hooked", 0)
	if got := warning(suite, "jmh-stray-threads"); !strings.Contains(got, "a shutdown hook") || forks() != before+2 {
		t.Errorf("warned %q; the fork and its hook left %d marks", got, forks()-before)
	}
}

func TestTheFirstRoundStandsInForThePilotsUnlessItIsCold(t *testing.T) {
	t.Parallel()
	needJava(t)
	classpath, err := compileHabits()
	if err != nil {
		t.Fatal(err)
	}
	h := Harness{Options: []string{"unset"}, Arms: []Arm{{Classpath: classpath, Dir: t.TempDir(), Flags: []string{"-Dcold=6"}}}}
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h, Rounds: 1}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := set.Rows[0].Series[0].Processes; len(got) != 1 || len(got[0].Warmup) < 6 || slices.Max(got[0].Values) > 100 {
		t.Errorf("a warm call takes 50 ms and a cold one 125, but the round read %+v", got)
	}
}
