package slurm

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Task is a task of an array, as the controller last knew it. It forgets one some minutes after its end.
type Task struct {
	// ID is as in "12_3". State and Reason are Slurm's own words; see squeue(1).
	ID, State, Reason string
	job               int
}

// endStates lists those from which a task does not run again. Slurm has many others, and adds to them.
var endStates = []string{"", "BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"}

var (
	// never matches the reasons for which a task would wait for ever.
	never = regexp.MustCompile(`^(BadConstraints|DependencyNeverSatisfied|Invalid(Account|QOS)|Partition(Config|NodeLimit|TimeLimit)|(Assoc|QOS)Max\w+Per(Job|Node)(Limit)?)$`)
	// heldAfterFault matches the reasons for which Slurm itself holds a task.
	heldAfterFault = regexp.MustCompile(`^(JobHoldMaxRequeue|launch.failed.requeued.held)$`)
)

// Ended reports whether the task is over, or unknown.
func (t Task) Ended() bool { return slices.Contains(endStates, t.State) }

// Waiting reports whether the task has no node yet.
func (t Task) Waiting() bool { return t.State == "PENDING" || strings.HasPrefix(t.State, "REQUEUE") }

// Failed reports whether the task got a node, and then could not start or ended in an error.
func (t Task) Failed() bool { return t.State == "FAILED" }

// Impossible reports whether the task was accepted, but asks for what it can never have.
func (t Task) Impossible() bool { return t.Waiting() && never.MatchString(t.Reason) }

// Stuck reports whether the task waits for someone to release it after a fault.
func (t Task) Stuck() bool { return t.Waiting() && heldAfterFault.MatchString(t.Reason) }

// Cancel ends the task.
func (t Task) Cancel(ctx context.Context) error {
	_, err := run(ctx, "", "scancel", "--quiet", t.ID)
	return err
}

// Tasks returns the array's tasks by index. Of several submissions, it takes one that
// has not ended, or else the latest.
func (a Array) Tasks(ctx context.Context) (map[int]Task, error) {
	out, err := run(ctx, "", "squeue", "--noheader", "--all", "--array", "--states=all",
		"--user="+strconv.Itoa(os.Getuid()), "--name="+a.Name, "--format=%F|%K|%T|%r")
	tasks := map[int]Task{}
	for line := range strings.Lines(out) {
		f := strings.SplitN(strings.TrimSpace(line), "|", 4)
		if len(f) < 4 {
			continue // With SLURM_CLUSTERS, a line names the cluster.
		}
		t := Task{ID: f[0] + "_" + f[1], State: f[2], Reason: f[3]}
		t.job, _ = strconv.Atoi(f[0])
		index, notOne := strconv.Atoi(f[1]) // Tasks that were cancelled while they waited may share a line.
		if other := tasks[index]; notOne == nil && other.Ended() && (!t.Ended() || t.job > other.job) {
			tasks[index] = t
		}
	}
	return tasks, err
}

// Allocation returns, within a task, its index and its nodes. It runs on the first of those.
func Allocation(ctx context.Context) (index int, nodes []string, err error) {
	if index, err = strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID")); err != nil {
		return 0, nil, errors.New("this is not a task of a job array; submit one with --on slurm")
	}
	// A report would show the paths below this folder by the variable's name.
	_ = os.Unsetenv("SLURM_SUBMIT_DIR")
	if nodes = []string{os.Getenv("SLURMD_NODENAME")}; os.Getenv("SLURM_JOB_NUM_NODES") == "1" {
		return index, nodes, nil
	}
	list, err := run(ctx, "", "scontrol", "show", "hostnames", os.Getenv("SLURM_JOB_NODELIST"))
	return index, append(nodes, slices.DeleteFunc(strings.Fields(list), func(name string) bool { return name == nodes[0] })...), err
}

// On returns what runs a command on one of the nodes of this task, with all its CPUs.
func On(node string, command ...string) []string {
	if node == os.Getenv("SLURMD_NODENAME") {
		return command
	}
	return append([]string{"srun", "--nodes=1", "--ntasks=1", "--nodelist=" + node, "--cpu-bind=none", "--mpi=none", "--export=ALL"}, command...)
}
