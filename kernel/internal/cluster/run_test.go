package cluster_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// printed is an experiment whose figures no load can disturb: head takes half of base's n.
var printed = []string{
	"ab", "sh figure.sh {n} 2", "sh figure.sh {n} 1", "--metric", `time=(\d+) (ms)`, "--name", "e", "--fail-on", "slower",
}

const figure = "echo $(($1 * $2 * 1000)) ms\n"

type comparison struct {
	Verdict string
	Rows    []struct {
		Params  map[string]string
		Primary bool
		Finding string
		Rounds  int
	}
	Attempts    int
	AcrossHosts []struct {
		Speedups  []float64
		Low, High *float64
		Differs   bool
	} `json:"across_hosts"`
}

func (p *program) comparison() (c comparison) {
	p.t.Helper()
	if err := json.Unmarshal(p.stdout.Bytes(), &c); err != nil {
		p.t.Fatal(err, p.stdout.String())
	}
	return c
}

func (c comparison) findings() (list []string) {
	for _, row := range c.Rows {
		if row.Primary {
			list = append(list, row.Params["n"]+" "+row.Finding)
		}
	}
	return list
}

func TestThreeShardsOnTwoNodesGiveOneHostsVerdictInABundleThatVerifiesAndReproduces(t *testing.T) {
	t.Parallel()
	l := newLab(t, 2)
	const secret = "hunter2-Zq81xLm0"
	l.write("figure.sh", `test -n "$API_TOKEN" && `+figure)
	command := append(slices.Clip(printed), "--param", "n=1..6", "--rounds", "8", "--env", "API_TOKEN="+secret, "--json")
	alone := l.perfnb(command, "--name", "e").ends(0).comparison()
	os.RemoveAll(l.path(".perfnb"))

	l.perfnb(command, "--on", "slurm", "--shards", "3", "--sbatch", "--hold --comment 'two words'", "--detach").ends(0, `"verdict": null`)
	job, _, _ := strings.Cut(l.queue()[0], "_")
	described := l.must("scontrol", "show", "job", job) + l.must("scontrol", "write", "batch_script", job, "-")
	if contains(t, described, "Comment=two words", "OverSubscribe=NO", "Requeue=1"); strings.Contains(described, secret) {
		t.Errorf("Slurm was given the secret:\n%s", described)
	}
	l.perfnb(command, "--on", "slurm").ends(2, "is still in the queue", "--resume")
	l.must("scontrol", "release", job)
	joined := l.perfnb(command, "--on", "slurm", "--shards", "3", "--resume", "-o", "out").ends(0, "The bundle includes figure.sh").comparison()
	if joined.Verdict != alone.Verdict || !slices.Equal(joined.findings(), alone.findings()) || len(joined.findings()) != 6 {
		t.Errorf("the cluster found %v, and one host %v", joined, alone)
	}
	contains(t, l.read(".perfnb/e/jobs/1/logs/*"), "on node1", "on node2")
	_ = filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		if info, _ := entry.Info(); strings.Contains(string(data), secret) && (info.Mode()&0o077 != 0 || entry.Name() != "job.json") {
			t.Errorf("%s (%s) holds the secret", path, info.Mode())
		}
		return nil
	})
	l.perfnb([]string{"verify", "out"}).ends(0, "Its verdict is PASS")
	l.env = append(l.env, "API_TOKEN="+secret)
	l.perfnb([]string{"reproduce", "out", "--yes"}).ends(0)
	if strings.Count(l.must("squeue", "-h", "-r", "-t", "all"), "\n") != 2 {
		t.Error("there were other jobs than the three shards")
	}
}

func TestShardsAreBalancedByTime(t *testing.T) {
	t.Parallel()
	l := newLab(t, 2)
	l.perfnb([]string{"ab", "sleep {s}", "sleep {s} 0", "--param", "s=0.01,0.011,0.012,1.5", "--rounds", "1", "--warmup", "0", "--name", "e", "--on", "slurm", "--shards", "2"}).ends(0)
	var stored struct {
		Rows []struct{ Params map[string]string }
	}
	if err := json.Unmarshal([]byte(l.read(".perfnb/e/jobs/1/shard-1-host-1/store/*/1/experiment.json")), &stored); err != nil {
		t.Fatal(err)
	}
	if rows := stored.Rows; rows[0].Params["s"] != "1.5" || rows[1].Params != nil {
		t.Errorf("the long row should have a shard to itself: %v", rows)
	}
}

func TestTheCountOfShardsFollowsTheExpectedTime(t *testing.T) {
	t.Parallel()
	l := newLab(t, 2)
	command := []string{"ab", "sleep 0.0{n}", "sleep 0.0{n} 0", "--param", "n=1..4", "--on", "slurm"}
	l.perfnb(command, "--rounds", "2").ends(0, "from 1 job")
	l.perfnb(command, "--rounds", "2", "--sbatch=--partition=none").ends(2)
	l.perfnb(command, "--rounds", "2").ends(0, "This is submission 2 under this name")
	// Nobody is attached, so the first shard must queue the second.
	l.perfnb(command, "--rounds", "2000", "--name", "long", "--detach").ends(0, "scancel --name perfnb-")
	l.await("two shards", func() bool {
		return strings.Count(l.read(".perfnb/long/jobs/1/logs/*"), "measuring") >= 2 && len(l.queue("-t", "R")) == 2
	})
	l.must("scancel", "--partition=all")
	l.await("their end", func() bool { return l.queue() == nil })
}

func TestEachRowRunsOnSeveralHostsAndOneThatDiffersIsNamed(t *testing.T) {
	t.Parallel()
	l := newLab(t, 3)
	l.write("figure.sh", `if [ "$SLURMD_NODENAME $1 $2" = "node3 2 1" ]; then set 2 4; fi; `+figure)
	command := append(slices.Clip(printed), "--param", "n=1..2", "--rounds", "8", "--on", "slurm", "--shards", "2", "--hosts", "3")
	l.perfnb(command, "-o", "out").ends(1, "faster on all 3", "slower on 1, faster on 2; the hosts differ", "The effect depends on the host in e n=2")
	across := l.perfnb(command, "--resume", "--json").ends(1).comparison().AcrossHosts
	if len(across) != 2 || across[0].Differs || !across[1].Differs || *across[0].Low < 1.9 || *across[0].High > 2.1 || *across[1].Low > 1 {
		t.Errorf("across hosts: %+v", across)
	}
	l.perfnb([]string{"verify", "out"}).ends(0, "Its verdict is FAIL")
}

func TestAQueuedJobMeasuresTheCheckoutAsItWasAndBuildsItOnce(t *testing.T) {
	t.Parallel()
	l := newLab(t, 1)
	l.write("app.in", "set $1 2; "+figure)
	l.git("init", "-q", "-b", "main")
	l.git("add", ".")
	l.git("commit", "-qm", "base")
	l.write("app.in", ". ./extra; "+figure)
	l.write("extra", "set $1 1")
	command := []string{"ab", "--git", "main", "--build", "cat app.in >app", "--cmd", "sh app {n}", "--param", "n=1..2", "--metric", `time=(\d+) (ms)`,
		"--rounds", "8", "--name", "e", "--fail-on", "slower", "--on", "slurm", "--shards", "2"}
	l.perfnb(command, "--sbatch=--hold", "--detach").ends(0)

	l.write("extra", "set $1 9")
	l.git("add", ".")
	l.git("commit", "-qm", "later")
	job, _, _ := strings.Cut(l.queue()[0], "_")
	l.must("scontrol", "release", job)
	if found := l.perfnb(command, "--resume", "--json").ends(0).comparison().findings(); !slices.Equal(found, []string{"1 faster", "2 faster"}) {
		t.Errorf("found %v", found)
	}
	if log := l.read(".perfnb/e/jobs/1/logs/*"); strings.Count(log, ": building ") != 2 {
		t.Errorf("each side should be built once:\n%s", log)
	}
	if list := l.must("git", "worktree", "list"); strings.Contains(list, "\n") {
		t.Errorf("the checkout has worktrees:\n%s", list)
	}
}

func TestANotebookRunsOnTheClusterWholeOrOneCellOfIt(t *testing.T) {
	t.Parallel()
	l := newLab(t, 2)
	l.write("figure.sh", figure)
	save := func(flags string) {
		data, err := ipynb.New(
			ipynb.Code("%%params\nlast = 2"),
			ipynb.Code(`%ab 'sh figure.sh {n} 2' 'sh figure.sh {n} 1' --metric 'time=(\d+) (ms)' --name e --fail-on slower --rounds 8 --param n=1..$last `+flags),
			ipynb.Code("%%prose\nThe last has {{ speedup \"e\" \"n=4\" }} the speed."),
			ipynb.Code("%export -o exported"),
		).Marshal()
		if err != nil {
			t.Fatal(err)
		}
		l.write("study.ipynb", string(data))
	}
	run := []string{"run", "study.ipynb", "-p", "last=4"}
	save("")
	l.perfnb(run, "--on", "slurm", "--detach").ends(0)
	l.write("study.ipynb", strings.ReplaceAll(l.read("study.ipynb"), "{n} 1", "{n} 5"))
	l.perfnb(run, "--on", "slurm", "--resume").ends(0, "from 2 jobs")
	for _, report := range []string{"study-report", "exported"} {
		l.perfnb([]string{"verify", report}).ends(0, "Its verdict is PASS")
		contains(t, l.read(report+"/report.md"), "The last has 2.0", "from 2 jobs")
	}
	l.perfnb([]string{"reproduce", "study-report", "--yes"}).ends(0)

	save("--on slurm --shards 2")
	l.perfnb(run, "-o", "cell").ends(0, "submitted 2 shards", "of 2 shards done")
	l.perfnb([]string{"verify", "cell"}).ends(0, "Its verdict is PASS")
	contains(t, l.read("cell/report.md"), "The last has 2.0", "from 2 jobs")
}

func TestAHistoryIsMeasuredOnTheClusterAndCannotPassWithAShardMissing(t *testing.T) {
	t.Parallel()
	l := newLab(t, 2)
	l.git("init", "-q", "-b", "main")
	for commit := range 12 {
		l.write("app", fmt.Sprintf("# %d\necho %d ms\n", commit, 1000-commit/6*500))
		l.git("add", ".")
		l.git("commit", "-qm", fmt.Sprint("commit ", commit))
	}
	step := l.must("git", "rev-parse", "HEAD~5")
	l.write(".perfnb/faulty", "")
	die := `[ "$SLURM_ARRAY_TASK_ID" != 3 ] || [ ! -e "$FAULTY" ] || scancel ${SLURM_ARRAY_JOB_ID}_3`
	l.env = append(l.env, "FAULTY="+l.path(".perfnb/faulty"))
	command := []string{"history", "run", "main~11..main", "--build", die, "--cmd", "sh app", "--metric", `time=(\d+) (ms)`, "--rounds", "2", "--fail-on", "slower", "--on", "slurm"}
	l.perfnb(command, "--shards", "3", "-o", "out").ends(3, "Shard 3 of 3 is missing", "left 4 commits of the range unmeasured", "INCONCLUSIVE")
	l.perfnb([]string{"verify", "out"}).ends(0, "INCONCLUSIVE")
	os.Remove(l.path(".perfnb/faulty"))
	l.perfnb(command, "--json").ends(0, "submitted 2 shards", `"verdict": "PASS"`, `"commit": "`+step)
}
