// Package cluster runs the shards of some work as the jobs of a scheduler.
//
// The submitter and the nodes talk only through the job's folder, so either may be lost at any
// time. docs/hosts.md describes the folder.
package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/snapshot"
	"github.com/perfnb/perfnb/kernel/internal/slurm"
)

const (
	version = 1

	jobFile     = "job.json"
	countFile   = "shards.json"
	programFile = "perfnb"
	// These folders are of no use once every shard has finished.
	snapshotsDir, buildsDir = "snapshots", "builds"
	plansDir, logsDir       = "plans", "logs"
)

// Job is one submission of some work.
type Job struct {
	Version int `json:"version"`
	// Name is the work's in the store, and ID the job's in the queue.
	Name string `json:"name"`
	ID   string `json:"id"`
	// Identity is a hash of the command, by which it may attach again.
	Identity string `json:"identity"`
	// Folder is where the work runs.
	Folder string `json:"folder"`
	// Shards is 0 if the first task is to choose up to MaxShards. Each runs on so many Hosts.
	Shards    int `json:"shards"`
	MaxShards int `json:"max_shards"`
	Hosts     int `json:"hosts"`
	// Options go to the scheduler.
	Options []string `json:"options,omitempty"`
	// Programs holds the hashes of files that must not change while the job waits.
	Programs map[string]string `json:"programs,omitempty"`
	// Work is what each task does. It may hold secrets, so only its owner can read the folder.
	Work json.RawMessage `json:"work"`

	dir string
}

// Open reads the job in a folder.
func Open(dir string) (*Job, error) {
	j, path := &Job{dir: dir}, filepath.Join(dir, jobFile)
	err := readJSON(path, j)
	if j.Version > version {
		return nil, fmt.Errorf("%s is in format %d, and this perfnb reads up to %d; upgrade perfnb", path, j.Version, version)
	}
	if err == nil && (j.ID == "" || j.Hosts < 1 || j.Shards < 0 || j.Shards > measure.MaxShards) {
		err = errors.New("it lacks an id or a count")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; delete its folder to measure anew", path, err)
	}
	return j, nil
}

// Dir returns the job's folder.
func (j *Job) Dir() string { return j.dir }

// measured counts the work's submissions that began to measure.
func (j *Job) measured() int {
	attempts, _ := fs.Glob(os.DirFS(filepath.Dir(j.dir)), "*/shard-*/store/*/1")
	return len(lists.Group(attempts, func(path string) string { return strings.Split(path, "/")[0] }))
}

// Plans returns the folder in which the shards agree on their plans.
func (j *Job) Plans() string { return j.path(plansDir) }

func (j *Job) path(names ...string) string { return filepath.Join(j.dir, filepath.Join(names...)) }

func (j *Job) log(shard int) string { return j.array().Log + strconv.Itoa(shard) }

func (j *Job) array() slurm.Array {
	return slurm.Array{
		Name: j.ID, Command: []string{j.path(programFile), "job", j.dir}, Dir: j.dir, Log: j.path(logsDir, "shard-"), Nodes: j.Hosts, Options: j.Options,
	}
}

// count returns the number of shards, or 0 while that is still to be chosen.
func (j *Job) count() int {
	count := j.Shards
	if count == 0 {
		_ = readJSON(j.path(countFile), &count)
	}
	return count
}

// create makes the job's folder, which gets its name only once it is whole.
func (j *Job) create(ctx context.Context, parent string, number int, checkout Checkout, repository string) error {
	j.Version, j.ID, j.dir = version, "perfnb-"+strings.ToLower(rand.Text()[:10]), filepath.Join(parent, ".new")
	defer os.RemoveAll(j.dir)
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err := errors.Join(err, os.RemoveAll(j.dir), os.MkdirAll(j.path(plansDir), 0o700), os.Mkdir(j.path(logsDir), 0o700)); err != nil {
		return err
	}
	if checkout != NoCheckout {
		if err := snapshot.Take(ctx, repository, j.path(snapshotsDir), checkout == CommitsAndWork); err != nil {
			return err
		}
	}
	if err := errors.Join(snapshot.Copy(ctx, program, j.path(programFile)), writeJSON(j.path(jobFile), j)); err != nil {
		return err
	}
	made := j.dir
	j.dir = journal.AttemptDir(parent, number)
	return os.Rename(made, j.dir)
}

// tidy removes what only an unfinished shard could need.
func (j *Job) tidy() {
	for _, name := range []string{programFile, snapshotsDir, buildsDir} {
		_ = os.RemoveAll(j.path(name)) // They only take room.
	}
}

// lock claims the right to submit the job's tasks, waiting a little for it.
func lock(ctx context.Context, experiment string, wait time.Duration) (unlock func() error, err error) {
	for deadline := time.Now().Add(wait); ; time.Sleep(100 * time.Millisecond) {
		if unlock, err = journal.Lock(experiment); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return unlock, err
		}
	}
}

func readJSON(path string, value any) error {
	// NFS remembers that a file was missing, until its folder is opened again.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		dir.Close()
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'), 0o600)
}
