//go:build bench

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var bisections = flag.Int("bisections", 20, "how many searches each target on bisect makes")

// regressed makes 64 commits after the tag good, of which two do not build. The culprit, unless
// it is 0, makes the program do 15% more work. It returns the folder and the commits' hashes.
func (r *rig) regressed(culprit int, broken []int) (dir string, hashes []string) {
	dir = r.TempDir()
	script := "git init -q -b main; cp " + r.path("work") + " .; "
	for n := range 65 {
		steps := r.base
		if culprit > 0 && n >= culprit {
			steps += (r.longer - r.base) * 3 / 2
		}
		script += fmt.Sprintf("echo 'exec ./work %d # %d' >run.sh; echo %t >build.sh; git add .; git -c user.name=t -c user.email=t@example.com commit -qm %[2]d; ", steps, n, !slices.Contains(broken, n))
	}
	return dir, strings.Fields(shell(r.T, dir, script+"git tag good main~64; git rev-list --reverse main"))
}

// blameByPerfnb returns the commits that bisect names. A range counts as all of its commits.
func (r *rig) blameByPerfnb(dir string) (blamed [][]string) {
	cmd := exec.Command(r.path("perfnb"), "bisect", "--git", "good..main", "--build", "sh build.sh", "--cmd", "sh run.sh", "--effort", "quick", "--json")
	cmd.Dir = dir
	printed, _ := cmd.Output() // It exits with 3 if it cannot tell.
	var out struct {
		Culprits []struct{ Commit string }
		Ranges   []struct{ Commits []string }
	}
	r.decode(printed, &out)
	for _, c := range out.Culprits {
		blamed = append(blamed, []string{c.Commit})
	}
	for _, c := range out.Ranges {
		blamed = append(blamed, c.Commits)
	}
	return blamed
}

var (
	firstBad = regexp.MustCompile(`([0-9a-f]{40}) is the first bad commit`)
	anyOf    = regexp.MustCompile(`(?s)could be any of:\n([0-9a-f\n]+)\n`)
)

// blameByGit takes a commit for bad if hyperfine's mean of 20 runs is 7.5% over the good commit's.
// It bisects only if the last commit is bad by that rule.
func (r *rig) blameByGit(dir string) [][]string {
	const mean = `hyperfine -N -w 1 -r 20 --export-csv t.csv "sh run.sh" >/dev/null 2>&1; awk -F, "NR == 2 { print \$2 }" t.csv`
	said := shell(r.T, dir, `git checkout -q good; export good=$(`+mean+`); git checkout -q main
		step='sh build.sh || exit 125; awk "BEGIN { exit $(`+mean+`) > 1.075 * $good }"'
		sh -c "$step" || { git bisect start main good && git bisect run sh -c "$step"; git bisect reset; }`)
	if found := firstBad.FindStringSubmatch(said); found != nil {
		return [][]string{{found[1]}}
	} else if found := anyOf.FindStringSubmatch(said); found != nil {
		return [][]string{strings.Fields(found[1])}
	}
	return nil
}

type blameTally struct {
	right, wrong int
	seconds      []float64
}

func (y *blameTally) add(culprit string, search func() [][]string) {
	start := time.Now()
	blamed := search()
	y.seconds = append(y.seconds, time.Since(start).Seconds())
	if slices.ContainsFunc(blamed, func(commits []string) bool { return !slices.Contains(commits, culprit) }) {
		y.wrong++
	} else if len(blamed) == 1 && len(blamed[0]) == 1 {
		y.right++
	}
}

// bisectBoth runs both tools beside the neighbour, on histories with or without a regression.
func bisectBoth(t *testing.T, regression bool) (ours blameTally) {
	r, random := newRig(t), rand.New(rand.NewPCG(22, 1))
	go burst(t.Context())
	var theirs blameTally
	for range *bisections {
		// A culprit whose parent does not build could only be named within a range.
		broken, culprit, hash := []int{1 + random.IntN(31), 32 + random.IntN(32)}, 0, ""
		for regression && (culprit == 0 || slices.Contains(broken, culprit) || slices.Contains(broken, culprit-1)) {
			culprit = 1 + random.IntN(64)
		}
		dir, hashes := r.regressed(culprit, broken)
		if regression {
			hash = hashes[culprit]
		}
		ours.add(hash, func() [][]string { return r.blameByPerfnb(dir) })
		theirs.add(hash, func() [][]string { return r.blameByGit(dir) })
	}
	for name, y := range map[string]blameTally{"perfnb": ours, "git bisect run": theirs} {
		t.Logf("%s: the right commit in %d of %d, and a wrong one in %d, in a median of %.0f s", name, y.right, *bisections, y.wrong, median(y.seconds))
	}
	return ours
}

func TestTargetBisectBlamesTheRightCommit(t *testing.T) {
	if y := bisectBoth(t, true); 20*y.right < 19**bisections || y.wrong > 0 {
		t.Error("the target is at least 19 right of 20, and none wrong")
	}
}

func TestTargetBisectBlamesNothingWithoutARegression(t *testing.T) {
	if y := bisectBoth(t, false); y.wrong > 0 {
		t.Error("the target is none wrong")
	}
}
