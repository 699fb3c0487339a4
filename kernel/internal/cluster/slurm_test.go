package cluster_test

import (
	"bytes"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/kernel"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "perfnb" {
		_ = flag.Set("test.parallel", "8") // They mostly sleep.
		os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	}
	testscript.Main(m, map[string]func(){"perfnb": func() {
		if os.Getenv("PERFNB_BUILD_CACHE") == "off" && os.Getenv("PERFNB_NODE") == "" {
			os.Unsetenv("PERFNB_BUILD_CACHE") // Package testenv set it, and users do not.
		}
		os.Exit(kernel.Main(os.Args[1:]))
	}})
}

// patience bounds every wait.
const patience = 3 * time.Minute

// lab is a real Slurm whose daemons listen on loopback, and a folder to work in.
type lab struct {
	t   *testing.T
	dir string
	env []string
	// hidden is a folder that is empty on the nodes, if that was asked for.
	hidden string
}

// The scheduler is prompter than by default, and a requeued job waits 6 s in place of 120.
const settings = `ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={dir}/munge,cred_expire=5
StateSaveLocation={dir}
SlurmdSpoolDir={dir}/%n
SlurmctldPidFile={dir}/controller.pid
SlurmdPidFile={dir}/%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=101
KillWait=5
ReturnToService=2
PartitionName=all Nodes=ALL Default=YES MaxTime=60 State=UP
`

// ports keeps two labs from choosing the same, until their daemons have taken them.
var ports sync.Mutex

func newLab(t *testing.T, nodes int) *lab {
	t.Helper()
	return startLab(t, nodes, false)
}

func startLab(t *testing.T, nodes int, hide bool) *lab {
	t.Helper()
	for _, tool := range []string{"sbatch", "slurmctld", "slurmd", "munged"} {
		testenv.Need(t, tool)
	}
	// Slurm's daemons can be confined only to the address of the host's name.
	name, _ := os.Hostname()
	if addresses, _ := net.LookupIP(name); len(addresses) == 0 || slices.ContainsFunc(addresses, func(ip net.IP) bool { return !ip.IsLoopback() }) {
		testenv.Missing(t, "a host name that stands for a loopback address")
	}
	account, err := user.Current()
	state, unmade := os.MkdirTemp("", "slurm-") // A socket's path must be short.
	if err != nil || unmade != nil {
		t.Fatal(err, unmade)
	}
	t.Cleanup(func() { os.RemoveAll(state) })
	l := &lab{t: t, dir: filepath.Join(t.TempDir(), "it's 100%d"), hidden: t.TempDir()}
	l.env = append(os.Environ(), "SLURM_CONF="+state+"/slurm.conf", "PERFNB_LOCK="+state+"/lock", "TMPDIR="+t.TempDir(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	l.write("x", "")
	var wrapper []string
	if hide {
		wrapper = []string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs none "$0" && exec "$@"`, l.hidden}
		if exec.Command(wrapper[0], append(wrapper[1:], "true")...).Run() != nil {
			t.Skip("hiding a folder from the nodes needs the right to mount")
		}
	}

	ports.Lock()
	defer ports.Unlock()
	short, _, _ := strings.Cut(name, ".")
	free := freePorts(t, nodes+1)
	config := fmt.Sprintf("SlurmctldPort=%d\n", free[0])
	for n := 1; n <= nodes; n++ {
		config += fmt.Sprintf("NodeName=node%d NodeHostname=%s NodeAddr=127.0.0.1 Port=%d CPUs=2\n", n, short, free[n])
	}
	l.write(state+"/slurm.conf", config+strings.NewReplacer("{host}", short, "{user}", account.Username, "{dir}", state).Replace(settings))
	l.must("mungekey", "--create", "--keyfile", state+"/key")
	l.daemon("munged", "--foreground", "--force", "--key-file", state+"/key", "--socket", state+"/munge", "--pid-file", state+"/munge.pid", "--seed-file", state+"/seed")
	l.await("munged", func() bool { _, err := os.Stat(state + "/munge"); return err == nil })
	l.daemon("slurmctld", "-D")
	l.await("the controller", func() bool {
		connection, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", free[0]))
		return err == nil && connection.Close() == nil
	})
	for n := 1; n <= nodes; n++ {
		l.daemon(append(slices.Clip(wrapper), "slurmd", "-D", "-N", fmt.Sprint("node", n))...)
	}
	l.await("the nodes", func() bool { return l.must("sinfo", "-h", "-t", "idle", "-o", "%D") == fmt.Sprint(nodes) })
	t.Cleanup(func() {
		if left := l.queue(); left != nil {
			t.Errorf("jobs were left behind: %v", left)
			l.must("scancel", "--partition=all")
			l.await("the jobs to end", func() bool { return l.queue() == nil })
		}
	})
	return l
}

// nextPort is below the range that the system gives to clients.
var nextPort = 20000 + os.Getpid()%100*100

func freePorts(t *testing.T, count int) (free []int) {
	t.Helper()
	for ; len(free) < count; nextPort++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", nextPort)); err == nil && listener.Close() == nil {
			free = append(free, nextPort)
		} else if nextPort > 32000 {
			t.Fatal(err)
		}
	}
	return free
}

// daemon runs a program until the test ends.
func (l *lab) daemon(args ...string) {
	p := l.start(args...)
	l.t.Cleanup(func() {
		p.signal(syscall.SIGTERM)
		if <-p.done; p.cmd.ProcessState.ExitCode() > 0 {
			l.t.Log(args, p.stderr.String())
		}
	})
}

// program is one that was started in the lab.
type program struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	done           chan struct{}
}

func (l *lab) start(args ...string) *program {
	l.t.Helper()
	p := &program{t: l.t, cmd: exec.Command(args[0], args[1:]...), done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = l.dir, l.env, &p.stdout, &p.stderr, time.Second
	if err := p.cmd.Start(); err != nil {
		l.t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // The status is read later.
		close(p.done)
	}()
	l.t.Cleanup(func() { p.signal(syscall.SIGKILL) })
	return p
}

func (p *program) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

// ends expects an exit status, and some texts in the output.
func (p *program) ends(status int, texts ...string) *program {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(3 * patience):
		p.signal(syscall.SIGKILL)
		<-p.done
	}
	output := p.stdout.String() + p.stderr.String()
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%q: exit status %d, want %d\n%s", p.cmd.Args, got, status, output)
	}
	contains(p.t, output, texts...)
	return p
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q is not in:\n%.6000s", want, text)
		}
	}
}

func (l *lab) must(args ...string) string {
	l.t.Helper()
	return strings.TrimSpace(l.start(args...).ends(0).stdout.String())
}

func (l *lab) git(args ...string) {
	l.t.Helper()
	l.must(append([]string{"git", "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
}

// perfnb starts a command with some more arguments.
func (l *lab) perfnb(command []string, more ...string) *program {
	l.t.Helper()
	return l.start(slices.Concat([]string{"perfnb"}, command, more)...)
}

// queue lists the tasks that have not ended.
func (l *lab) queue(options ...string) (ids []string) {
	l.t.Helper()
	return append(ids, strings.Fields(l.must(append([]string{"squeue", "-h", "-r", "-o", "%i"}, options...)...))...)
}

func (l *lab) await(what string, done func() bool) {
	l.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.t.Fatal("gave up waiting for ", what)
		}
	}
}

func (l *lab) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(l.dir, name)
}

func (l *lab) write(name, text string) {
	l.t.Helper()
	_ = os.MkdirAll(filepath.Dir(l.path(name)), 0o755) // Writing reports it.
	if err := os.WriteFile(l.path(name), []byte(text), 0o755); err != nil {
		l.t.Fatal(err)
	}
}

// read joins the files that match a pattern.
func (l *lab) read(pattern string) (text string) {
	paths, _ := filepath.Glob(l.path(pattern))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		text += string(data)
	}
	return text
}
