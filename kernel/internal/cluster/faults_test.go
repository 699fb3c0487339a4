package cluster_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const rounds = 10

// gated is an experiment of two shards that stall in their sixth round, until the file ".perfnb/go" exists.
var gated = append(slices.Clip(printed), "--param", "n=1..2", "--rounds", fmt.Sprint(rounds), "--warmup", "0", "--on", "slurm", "--shards", "2", "--json")

// ancestors defines a function that lists the ids and commands of the processes above a script, within its job.
const ancestors = `ancestors() {
	pid=$$
	while line=$(ps -ww -o args= -p $pid) && [ "${line#slurmstepd}" = "$line" ] && [ $pid -gt 1 ]; do echo "$pid $line"; pid=$(ps -o ppid= -p $pid | tr -d ' '); done
}
`

// stall starts that experiment, and returns once both shards have stalled.
func stall(t *testing.T) (*lab, *program) {
	t.Helper()
	l := newLab(t, 2)
	l.write("figure.sh", ancestors+`until [ -e .perfnb/go ] || [ $(cat .perfnb/e/jobs/1/shard-$SLURM_ARRAY_TASK_ID-*/store/*/*/rounds.jsonl 2>/dev/null | grep -c '"row":0') -lt 5 ]; do
			[ -e .perfnb/above-$SLURM_ARRAY_TASK_ID ] || ancestors >.perfnb/above-$SLURM_ARRAY_TASK_ID
			echo $SLURMD_NODENAME >.perfnb/stalled-$SLURM_ARRAY_TASK_ID; sleep 0.3
		done
		`+figure)
	p := l.perfnb(gated)
	l.await("both shards to stall", func() bool { return strings.Count(l.read(".perfnb/stalled-?"), "node") == 2 })
	return l, p
}

// finish expects the verdict, from rounds that include those before the fault.
func finish(l *lab, p *program) {
	l.t.Helper()
	l.write(".perfnb/go", "")
	c := p.ends(0).comparison()
	if c.Verdict != "PASS" || !slices.Equal(c.findings(), []string{"1 faster", "2 faster"}) || c.Rows[0].Rounds != rounds || c.Rows[1].Rounds != rounds {
		l.t.Errorf("got %+v", c)
	}
	if c.Attempts != 1 {
		l.t.Errorf("the rounds were measured again:\n%s", l.read(".perfnb/e/jobs/1/logs/*"))
	}
}

// awaitRestart returns when the first shard has been started again.
func (l *lab) awaitRestart() {
	l.t.Helper()
	l.await("the second try", func() bool { return strings.Contains(l.read(".perfnb/e/jobs/1/logs/shard-1"), "try 2 of") })
}

// kill ends the process of the first shard whose command line ends in a text.
func (l *lab) kill(end string) {
	l.t.Helper()
	for line := range strings.SplitSeq(l.read(".perfnb/above-1"), "\n") {
		if strings.Contains(line, " job ") && strings.HasSuffix(line, end) {
			l.must("kill", "-KILL", strings.Fields(line)[0])
			return
		}
	}
	l.t.Fatal("no such process")
}

func (l *lab) firstTask() string {
	tasks := l.queue()
	return tasks[slices.IndexFunc(tasks, func(id string) bool { return strings.HasSuffix(id, "_1") })]
}

func TestATaskGoesOnFromItsRoundsAfterAFault(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*lab){
		"cancelled":     func(l *lab) { l.must("scancel", l.firstTask()) },
		"killed":        func(l *lab) { l.kill(" 1 1") },
		"script killed": func(l *lab) { l.kill("/jobs/1") },
		"requeued":      func(l *lab) { l.must("scontrol", "requeue", l.firstTask()) },
		"node down": func(l *lab) {
			l.must("scontrol", "update", "NodeName="+strings.TrimSpace(l.read(".perfnb/stalled-1")), "State=DOWN", "Reason=test")
			l.await("the task to lose its node", func() bool { return len(l.queue("-t", "PD")) == 1 })
			l.write(".perfnb/go", "") // It needs the other shard's node.
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, p := stall(t)
			fault(l)
			l.awaitRestart()
			finish(l, p)
			contains(t, l.read(".perfnb/e/jobs/1/logs/shard-1"), "going on after round")
		})
	}
}

func TestTheJobsOutliveTheirSubmitter(t *testing.T) {
	t.Parallel()
	l, p := stall(t)
	tasks := l.queue()
	l.perfnb(gated, "--resume").ends(2, "another perfnb is measuring e")
	p.signal(syscall.SIGKILL)
	p.ends(-1)

	before, _ := os.Stat(l.path(".perfnb/e/jobs/1/job.json"))
	p = l.perfnb(gated, "--resume")
	l.await("it to attach", func() bool { now, _ := os.Stat(l.path(".perfnb/e/jobs/1/job.json")); return !os.SameFile(before, now) })
	p.signal(syscall.SIGHUP)
	p.ends(2, "the jobs go on", "--resume")
	if now := l.queue("-t", "R"); !slices.Equal(now, tasks) {
		t.Errorf("the tasks were %v, and are %v", tasks, now)
	}
	l.perfnb(gated, "--resume", "--margin", "10%").ends(2, "is still in the queue")
	finish(l, l.perfnb(gated, "--resume"))
}

func TestCtrlCCancelsThisRunsJobsAndNoOthers(t *testing.T) {
	t.Parallel()
	l, p := stall(t)
	other := l.must("sbatch", "--parsable", "--hold", "--job-name=perfnb-other", "--wrap=true")
	p.signal(syscall.SIGINT)
	p.ends(2, "interrupted", "--resume")
	if left := l.queue(); !slices.Equal(left, []string{other}) {
		t.Errorf("the queue holds %v, and should hold only %s", left, other)
	}
	l.must("scancel", other)
	finish(l, l.perfnb(gated, "--resume"))
}

func TestAShardThatKeepsDyingIsNamedAndNothingPasses(t *testing.T) {
	t.Parallel()
	for name, hosts := range map[string]string{"one host": "1", "one of two hosts": "2"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, 2)
			l.write("figure.sh", ancestors+`[ -e .perfnb/mended ] || ancestors | sed -n 's/ .* job .* 2 `+hosts+`$//p' | head -1 | xargs -r kill -KILL
				`+figure)
			command := append(slices.Clip(printed), "--param", "n=1..2", "--rounds", "4", "--on", "slurm", "--shards", "2", "--hosts", hosts, "-o", "out")
			l.perfnb(command).ends(3, "INCONCLUSIVE", "Shard 2 of 2 is missing", "try 4 of 4", "is given up", "--resume")
			report := l.read("out/report.md")
			if contains(t, report, "Shard 2 of 2 is missing", "Shard 2 ended unfinished on $HOSTNAME"); strings.Contains(report, "node1") || strings.Contains(report, "node2") {
				t.Error("the report names a node")
			}
			l.perfnb([]string{"verify", "out"}).ends(0, "Its verdict is INCONCLUSIVE")
			l.write(".perfnb/mended", "")
			l.perfnb(command, "--resume").ends(0, "submitted 1 shard", "PASS")
		})
	}
}

func TestWhatCannotWorkIsAQuickAndClearError(t *testing.T) {
	t.Parallel()
	l := newLab(t, 2)
	command := []string{"ab", "true", "true 1", "--on", "slurm"}
	for want, flags := range map[string][]string{
		"Invalid partition name":            {"--sbatch=--partition=none"},
		"can never start (Partition":        {"--sbatch", "--time 600"},
		"at most 100 tasks":                 {"--shards=101"},
		"the partition has 2 that are up":   {"--hosts=3"},
		"cannot pass --array: use --shards": {"--sbatch=--arr=1-9"},
		`"perf" is none`:                    {"--sbatch=perf"},
		"--shard does not go with --on":     {"--shard=1/2"},
		"--shards must be from 1":           {"--shards=0"},
		"every node would write out.json":   {"--results=out.json"},
	} {
		l.perfnb(command, flags...).ends(2, want)
	}
	l.perfnb(command[:3], "--detach").ends(2, "--detach needs --on slurm")
	l.perfnb(command[:3], "--on", "pbs").ends(2, "--on takes slurm")

	l.write("app", "#!/bin/sh\n")
	edited := []string{"ab", "./app", "./app 1", "--on", "slurm"}
	l.perfnb(edited, "--sbatch=--hold", "--detach").ends(0)
	l.write("app", "#!/bin/sh\nsleep 0\n")
	l.must("scontrol", "release", l.queue()[0])
	l.perfnb(edited, "--resume").ends(2, "./app is missing on the node, or has changed")

	program, _ := exec.LookPath("perfnb")
	l.env = append(l.env, "PATH="+filepath.Dir(program))
	l.perfnb(command).ends(2, "sbatch is not on the PATH")
	l.env = l.env[:len(l.env)-1]
}

func TestAFolderOrAToolThatTheNodesLackIsNamed(t *testing.T) {
	t.Parallel()
	l := startLab(t, 2, true)
	l.write(l.hidden+"/mytool", "#!/bin/sh\n")
	l.env = append(l.env, "PATH="+os.Getenv("PATH")+":"+l.hidden)
	l.perfnb([]string{"ab", "mytool", "mytool 1", "--on", "slurm", "--shards", "3"}).ends(2, "failed on the node node", "mytool")
	l.dir = l.hidden
	l.perfnb([]string{"ab", "true", "true 1", "--on", "slurm", "--shards", "3"}).ends(2, "the nodes do not seem to share that folder")
}
