package git_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/git"
)

// cached returns two commits with a cache of their own, and a folder outside both.
func cached(t *testing.T, script string) (r git.Revisions, cache, outside string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("builds are cached only on Linux")
	}
	testenv.Slow(t)
	testenv.Need(t, "strace")
	cache, outside = t.TempDir(), t.TempDir()
	t.Setenv("PERFNB_BUILD_CACHE", cache)
	t.Setenv("OUT", outside)
	sh(t, outside, `mkdir bin dir; echo 1 >data; cp /bin/sh shell; printf "#!$PWD/shell\necho tool\n" >tool; chmod +x tool`)
	return git.Revisions{Dir: newRepository(t), Range: "main..HEAD", BuildScript: script}, cache, outside
}

// reuses checks which sides are restored, and returns what a script prints on each.
func reuses(t *testing.T, r git.Revisions, want, script string) string {
	t.Helper()
	time.Sleep(30 * time.Millisecond) // a file that has only just changed may have been changed by the build
	sides, suite := look(t, r, script)
	got := ""
	for _, fact := range suite.Environment {
		got += fact.Value
	}
	if got != want {
		t.Errorf("reused %q, want %q", got, want)
	}
	return sides
}

func TestARestoredBuildIsTheOneThatWasMade(t *testing.T) {
	r, _, _ := cached(t, `cp code built; rm helper.b; echo $RANDOM >stamp; ln -s "$PWD/built" link; touch -d 2001-01-01 built; t=$(mktemp); rm $t`)
	// What a run does to its tree must not reach the next.
	const show = "cat link stamp; ls; date -r built +%Y; git status -s; echo spoilt >built; touch extra"
	first := reuses(t, r, "", show)
	for range 2 {
		if again := reuses(t, r, "main, HEAD", show); again != first {
			t.Errorf("built %s\nrestored %s", first, again)
		}
	}
	_, reused := look(t, r, "true")
	t.Setenv("PERFNB_BUILD_CACHE", "off")
	if _, built := look(t, r, "true"); len(built.Environment) > 0 || fmt.Sprint(built.Subject, built.Artifacts) != fmt.Sprint(reused.Subject, reused.Artifacts) {
		t.Errorf("a reused build is %v, and a new one %v", reused, built)
	}
}

func TestABuildIsMadeAgainWhenAnythingThatItUsedChanges(t *testing.T) {
	for name, c := range map[string]struct{ script, change string }{
		"a file":                   {"cat $OUT/data", "cp -p data old; echo 2 >data; touch -r old data"},
		"a file by a link":         {"ln -s $OUT out; test -s out/data", "echo 2 >data"},
		"a relative name":          {"cd $OUT/dir; ../tool", "echo true >>tool"},
		"an interpreter":           {"$OUT/tool", "rm shell; cp /bin/sh shell"},
		"a folder's entries":       {"echo $OUT/dir/*", "touch dir/new"},
		"a missing file":           {"test -e $OUT/later || true", "touch later"},
		"a missing file by a link": {"ln -s $OUT out; test -e out/later || true", "touch later"},
		"a tool on the path":       {"PATH=$OUT/bin:$PATH; cat code", "cp /bin/cat bin"},
		"an odd name":              {"cat $OUT/'é <\">' || true", "touch 'é <\">'"},
		"a file that it ends":      {"rm -f $OUT/lock", "touch lock"},
	} {
		t.Run(name, func(t *testing.T) {
			r, _, outside := cached(t, c.script)
			reuses(t, r, "", "true")
			reuses(t, r, "main, HEAD", "true")
			sh(t, outside, c.change)
			if name == "a file that it ends" { // base's build removes it again
				reuses(t, r, "HEAD", "true")
			} else {
				reuses(t, r, "", "true")
			}
		})
	}
}

func TestTheKeyCoversTheSettings(t *testing.T) {
	r, _, _ := cached(t, "cat $(find . -name '*.b' | sort) >built")
	reuses(t, r, "", "true")
	sh(t, r.Dir, "git commit -q --allow-empty -m Three")
	reuses(t, r, "main", "true")
	script, folder, copied := r, r, r
	script.BuildScript += "; true"
	reuses(t, script, "", "true")
	folder.Dir = filepath.Dir(r.Dir)
	sh(t, folder.Dir, "git init -q ..") // for state, which looks above the folder
	sh(t, folder.Dir, "git -C .. commit -q --allow-empty -m Empty; git -C .. read-tree HEAD")
	reuses(t, folder, "", "true")
	copied.CopyBenchmarks, copied.Benchmarks = true, git.Files{Patterns: []string{"*.b"}}
	expect(t, reuses(t, copied, "HEAD", "cat built"), "helper bench-new | helper bench-new")
	t.Setenv("CFLAGS", "-O3")
	reuses(t, r, "", "true")
}

func TestUncommittedWorkIsNeverCached(t *testing.T) {
	r, cache, _ := cached(t, "cp code built")
	r.Range = "main"
	sh(t, r.Dir, "echo dirty >code")
	reuses(t, r, "", "true")
	expect(t, reuses(t, r, "main", "cat built"), "main | dirty")
	r.CopyBenchmarks, r.Benchmarks = true, git.Files{Patterns: []string{"*.b"}}
	reuses(t, r, "", "true")
	if entries, _ := os.ReadDir(cache); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
}

func TestAScriptWithEffectsOutsideItsTreeIsAlwaysRun(t *testing.T) {
	for _, script := range []string{
		"echo built >>$OUT/log", `ln -sfn "$PWD" $OUT/current`, "mkdir made; rm -rf $OUT/made; mv made $OUT", "setsid sleep 2 >/dev/null 2>&1 & sleep 0.1",
		"git describe --always >version", "(echo >/dev/tcp/127.0.0.1/$PORT)",
	} {
		r, _, _ := cached(t, script)
		server := httptest.NewServer(http.NotFoundHandler())
		t.Setenv("PORT", fmt.Sprint(server.Listener.Addr().(*net.TCPAddr).Port))
		reuses(t, r, "", "true")
		reuses(t, r, "", "true")
		server.Close()
	}
}

func TestAScriptThatCannotBeTracedIsRunPlainly(t *testing.T) {
	r, _, _ := cached(t, "mkdir out; strace -o /dev/null cp code out")
	for range 2 {
		expect(t, reuses(t, r, "", "cat out/code"), "main | topic")
	}
	r.BuildScript = "setsid sh -c 'echo $$ >pid; exec sleep 60' >/dev/null 2>&1 & until test -s pid; do sleep 0.01; done"
	expect(t, reuses(t, r, "", "grep TracerPid /proc/$(cat pid)/status; kill $(cat pid)"), "TracerPid: 0 | TracerPid: 0")
}

func TestAScriptThatIsNeverReusedIsSoonNotTraced(t *testing.T) {
	r, _, outside := cached(t, "grep -c 'TracerPid:.0' /proc/self/status >>$OUT/plain || true")
	for range 4 {
		reuses(t, r, "", "true")
	}
	expect(t, sh(t, outside, "cat plain"), "0 0 0 0 0 0 1 1")
}

func TestAScriptThatAsksGitIsSoonNotTraced(t *testing.T) {
	r, _, _ := cached(t, "git describe --always >version; grep -c 'TracerPid:.0' /proc/self/status >plain || true")
	for range 3 {
		reuses(t, r, "", "true")
	}
	expect(t, reuses(t, r, "", "cat plain"), "1 | 1")
}

func TestAProgramInstalledInOnePlaceIsRefusedEveryTime(t *testing.T) {
	r, _, outside := cached(t, "cp $OUT/tool $OUT/bin/app")
	r.Harness = func(base, head string) runners.Harness {
		return command.Harness{Commands: []command.Command{{Line: outside + "/bin/app", Dir: base}, {Line: outside + "/bin/app", Dir: head}}}
	}
	for range 2 {
		_, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: r, Rounds: 1}, runners.Options{})
		expect(t, err, "both builds write")
	}
}

func TestADamagedCacheIsOnlySlower(t *testing.T) {
	r, cache, _ := cached(t, "cp code built")
	reuses(t, r, "", "true")
	for _, damage := range []string{"rm */tree/app/built", "truncate -s1 */tree/app/built", "rm */*.json", "truncate -s9 */*.json", "rm -r */tree", `rm -r "$PWD"`} {
		sh(t, cache, damage)
		expect(t, reuses(t, r, "", "cat built"), "main | topic")
		expect(t, reuses(t, r, "main, HEAD", "cat built"), "main | topic")
	}
	t.Setenv("PERFNB_BUILD_CACHE", os.DevNull)
	expect(t, reuses(t, r, "", "cat built"), "main | topic")
}

func TestTwoRunsAtOnceHaveTreesOfTheirOwn(t *testing.T) {
	r, _, _ := cached(t, "cp code built")
	reuses(t, r, "", "true")
	first, dirs := r, ""
	first.Harness = func(base, head string) runners.Harness {
		dirs = base + "/built " + head + "/built"
		return harness(func() (*runners.Suite, error) { return &runners.Suite{Arms: make([]measure.Arm, 2)}, nil })
	}
	suite, err := first.Build(t.Context(), runners.Workspace{Dir: t.TempDir(), Say: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	reuses(t, r, "", "rm built")
	expect(t, sh(t, r.Dir, "cat "+dirs), "main topic")
	if err := suite.Close(); err != nil {
		t.Error(err)
	}
	// This is what a run that was killed leaves.
	root, _, _ := strings.Cut(dirs, "/app/built")
	sh(t, r.Dir, "mkdir -m 700 "+filepath.Dir(root)+"; git worktree add -q --detach --no-checkout "+root+"; touch "+root+"/litter")
	if suite, err = first.Build(context.Background(), runners.Workspace{Dir: t.TempDir(), Say: func(string) {}}); err != nil {
		t.Fatal(err)
	}
	expect(t, []any{suite.Environment, suite.Close()}, "main, HEAD}] <nil>")
	if _, err := os.Stat(filepath.Dir(root)); err == nil {
		t.Errorf("%s is left", filepath.Dir(root))
	}
}
