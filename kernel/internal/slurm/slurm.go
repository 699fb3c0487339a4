// Package slurm holds all that is particular to Slurm: its commands, options and states.
// It never asks for accounting, which a cluster need not have.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/call"
)

// Check fails unless Slurm's commands are installed.
func Check() error {
	for _, program := range []string{"sbatch", "squeue", "scancel", "scontrol", "sinfo"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("--on slurm needs Slurm, and %s is not on the PATH; run this on the cluster's login node, or leave out --on to measure here", program)
		}
	}
	return nil
}

// patience bounds one command. Slurm's own try for much longer when the controller is away.
const patience = time.Minute

// unwanted matches the variables that would filter what a command sees, make it wait, or
// hand one job's resources down to another.
var unwanted = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SINFO_|SBATCH_WAIT=)`)

func run(ctx context.Context, stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	inJob := os.Getenv("SLURM_JOB_ID") != ""
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		ofJob := strings.HasPrefix(entry, "SLURM_") && !strings.HasPrefix(entry, "SLURM_CONF")
		return unwanted.MatchString(entry) || (inJob && ofJob)
	})
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must not leave it unknown whether a job was submitted.
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s", cmp.Or(strings.TrimSpace(stderr.String()), args[0]+": "+cmp.Or(ctx.Err(), err).Error()))
	}
	return strings.TrimSpace(string(out)), nil
}

// Array is a job array, whose tasks count from 1.
type Array struct {
	// Name must be unique, since it is all that later calls go by.
	Name string
	// Each task runs Command in Dir, on the first of so many nodes, and appends its output to
	// the file that is Log and then its index.
	Command  []string
	Dir, Log string
	Nodes    int
	// Options are the user's, from [ParseOptions].
	Options []string
}

// Submit queues some of the array's tasks, given in ascending order, and returns their job's id.
func (a Array) Submit(ctx context.Context, indexes []int) (string, error) {
	args := []string{
		"sbatch", "--parsable", "--job-name=" + a.Name, "--array=" + ranges(indexes), "--nodes=" + strconv.Itoa(a.Nodes), "--requeue", "--export=ALL",
		"--chdir=" + a.Dir, "--open-mode=append",
	}
	for _, stream := range []string{"--output=", "--error="} {
		args = append(args, stream+strings.ReplaceAll(a.Log, "%", "%%")+"%a")
	}
	if !has(a.Options, "exclusive", 0) && !has(a.Options, "oversubscribe", 's') {
		args = append(args, "--exclusive")
	}
	out, err := run(context.WithoutCancel(ctx), "#!/bin/sh\nexec "+call.Quote(a.Command...)+"\n", slices.Concat(args, a.Options)...)
	if err != nil {
		return "", fmt.Errorf("the submission was refused; give what the cluster needs with --sbatch:\n%w", err)
	}
	id, _, _ := strings.Cut(out[strings.LastIndex(out, "\n")+1:], ";")
	return id, nil
}

// ranges writes ascending numbers as in "1-3,7".
func ranges(numbers []int) string {
	var parts []string
	for start, i := 0, 0; i < len(numbers); i++ {
		if i+1 == len(numbers) || numbers[i+1] != numbers[i]+1 {
			parts, start = append(parts, strings.TrimPrefix(fmt.Sprint(numbers[start], "-", numbers[i]), fmt.Sprint(numbers[i], "-"))), i+1
		}
	}
	return strings.Join(parts, ",")
}

// Cancel ends all of the array's tasks, and no others.
func (a Array) Cancel(ctx context.Context) error {
	_, err := run(ctx, "", "scancel", "--quiet", "--user="+strconv.Itoa(os.Getuid()), "--name="+a.Name)
	return err
}

var maxArraySize = regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d+)`)

// Limits returns the highest index that a task may have, and how many nodes are up in the
// partitions that the options choose.
func Limits(ctx context.Context, options []string) (tasks, nodes int, err error) {
	config, err := run(ctx, "", "scontrol", "show", "config")
	if err != nil {
		return 0, 0, fmt.Errorf("the Slurm controller does not answer; check it with `sinfo`:\n%w", err)
	}
	tasks = 1000
	if size := maxArraySize.FindStringSubmatch(config); size != nil {
		tasks, _ = strconv.Atoi(size[1])
		tasks--
	}
	list, err := run(ctx, "", "sinfo", "--noheader", "--all", "--Node", "--format=%N %P %T")
	chosen := strings.Split(cmp.Or(value(options, "partition", 'p'), os.Getenv("SBATCH_PARTITION")), ",")
	var names []string
	for line := range strings.Lines(list) {
		if f := strings.Fields(line); len(f) == 3 && !unusable.MatchString(f[2]) {
			if partition, isDefault := strings.CutSuffix(f[1], "*"); slices.Contains(chosen, partition) || (isDefault && chosen[0] == "") {
				names = lists.AddNew(names, f[0])
			}
		}
	}
	return tasks, len(names), err
}

// unusable matches the states of a node that takes no job. A star marks one that does not respond.
var unusable = regexp.MustCompile(`^(down|drain|fail|future|inval)|\*$`)
