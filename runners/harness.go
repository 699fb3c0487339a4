package runners

import (
	"context"
	"regexp"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/observe"
)

// Harness knows how to build and run one kind of benchmark. It has no say in
// the order or the number of processes: [Run] decides those.
type Harness interface {
	// Build compiles everything that the arms need, so that nothing is built
	// while a process is timed. It may keep files in the workspace.
	Build(ctx context.Context, workspace Workspace) (*Suite, error)
}

// Workspace is what a harness may use while it builds.
type Workspace struct {
	// Dir is an empty folder, removed when the experiment ends.
	Dir string
	// Effort lets the harness choose how long each process runs.
	Effort Effort
	// Say tells the user what is being built. It is never nil.
	Say func(message string)
	// Exclude holds the patterns of the rows that [Run] will leave out, by
	// [measure.ID.Matches]. A harness still names those rows, but need not start them.
	Exclude []*regexp.Regexp
	// Gates lists the ways of getting worse that fail the experiment, as
	// [verdict.Gate] names them. A harness must measure those, or refuse.
	Gates []string
	// Commits is [Options.Commits].
	Commits []measure.Revisions
	// Lockstep and Layouts are the experiment's, for a harness that must build to suit them.
	Lockstep Lockstep
	Layouts  *int
	// Pilot says that processes will only be timed roughly, so they need no warm-up.
	Pilot bool
	// Divided says that other hosts build it too, and must find the same rows to be identical.
	Divided bool
	// Trees is set when the arms are revisions of a repository.
	Trees *Trees
}

// Trees describes the worktrees in which the arms are built.
type Trees struct {
	// Checkout is the top of the user's own checkout, and Roots holds each arm's
	// counterpart of it. Folder is the one in the checkout that the arms start from.
	Checkout, Folder string
	Roots            []string
	// Built says that a build script made the trees. LastBuild is when the second arm's
	// began and ended, or zero unless both were run.
	Built     bool
	LastBuild [2]time.Time
	// Changed lists the files that differ between the arms, relative to their tops.
	Changed []string
	// Copied holds the full paths in base's tree that were made the same as head's,
	// because they are benchmark files.
	Copied []string
	// Original is nil unless head's benchmark files have replaced or removed some
	// of base's. It then checks out and builds base as it was committed, so that a
	// harness can list the benchmarks that the copy hid. It returns the top of that
	// tree, and the counterpart there of the first arm's folder.
	Original func(ctx context.Context) (root, dir string, err error)
}

// Suite is a built harness, ready to be measured.
type Suite struct {
	// Source names the harness in reports, such as "JMH".
	Source string
	// Arms lists what is compared, the base first. One arm is measured alone.
	Arms []measure.Arm
	// Rows lists the benchmarks that every arm has.
	Rows []measure.ID
	// Identical indexes the rows whose code and data are known to be the same on
	// every arm. They take no rounds, unless a hypothesis needs their figures.
	Identical []int
	// Unlike holds [measure.Row.Unlike] for the rows that have it, by index.
	Unlike map[int]string
	// Aliases holds the rows, by index, that only repeat another, as a control does.
	// [Run] gives Measure, Calibrate and Expected the row and arm that are repeated.
	// An alias has nothing of its own to probe, so it is not among [Probes].Rows.
	Aliases map[int]Alias
	// Omitted lists the other benchmarks that were found, each with its Omission.
	// Rows may be empty if this is not.
	Omitted []measure.Row
	// Discovered says that the rows were found in the code rather than given by the
	// user. One that fails is then left out, and the others go on.
	Discovered bool
	// BaseReplaced says that the base runs another arm's benchmark files. The change may
	// then be to blame for a row that fails on the base.
	BaseReplaced bool
	// Artifacts maps each thing that determines the results (a binary, a jar, a
	// setting) to its hash or value. Stored measurements are reused only while
	// these are unchanged, so they must not depend on Workspace.Dir.
	Artifacts map[string]string
	// Subject says what is compared, and Environment names the toolchains.
	Subject, Environment []measure.Fact
	Warnings             []measure.Warning
	// Revisions says which commits the arms are, if they are. Resolved, if not nil,
	// is what [Suite.Resolve] returns.
	Revisions measure.Revisions
	Resolved  Harness

	// Measure runs one fresh process, for Rows[row] on Arms[arm], and returns
	// its readings, of which at least one is primary. It starts the process
	// with package process and the given context, which carries CPU pinning.
	// A process that fails is an error, never a reading.
	Measure func(ctx context.Context, row, arm int) ([]Reading, error)
	// Siblings, if not nil, returns what the latest process gave for each row that it measured.
	// Those rows then share their processes.
	Siblings func() map[int][]Reading
	// Calibrate, if not nil, is called before a row's first round. It chooses
	// settings that all the row's processes then share, and returns them to be
	// stored and reported. Given stored settings, it adopts those and runs nothing. It is
	// called again after that round, which is taken anew if it then changes its answer;
	// after that the answer stays. A benchmark that fails is no error here:
	// Measure reports it, and works for a row that was never calibrated.
	Calibrate func(ctx context.Context, row int, stored map[string]string) (map[string]string, error)
	// Postpone, if not nil, says whether a calibrated row is costly, and has shown no gross difference
	// between the arms. In a large suite it is then measured last, and not at all after a FAIL.
	Postpone func(ctx context.Context, row int) bool
	// BeginRound, if not nil, is called before each round of a row, and may build. Measure then
	// places code and data by the layout, a random number, or in the plain way if that is 0.
	BeginRound func(ctx context.Context, row int, layout int64) error
	// Turns, if not nil, says whether a calibrated row can take turns. Measure must then obey the
	// seat that its context may have, and Expected must be set.
	Turns func(ctx context.Context, row int) lockstep.Fit
	// Timed says that a process runs until a time, and not for a count of operations. All arms then get equal turns.
	Timed bool
	// Lengthen, if not nil, is called for each measured row of an experiment that would pass.
	// It may run untimed processes, to learn whether the row's were too short to show a cost.
	// If so it changes Calibrate's answer and reports true, and a new attempt is measured.
	Lengthen func(ctx context.Context, row int) bool
	// ReachesLate, if not nil, does the same for each row that was skipped as identical. If a
	// longer run shows that it is not, it is measured in a new attempt.
	ReachesLate func(ctx context.Context, row int) bool
	// Observe, if not nil, is called before any round, with the rows that may be measured.
	// It may run them untimed, to refuse arms that do not run their own code, and to learn
	// which files they read. It must learn that if reusing is set; otherwise it may
	// return nil. It may add to Subject, Warnings and Env.
	Observe func(ctx context.Context, rows []int, reusing bool) (*observe.Inputs, error)
	// Expected, if not nil, estimates how long one process of a row takes, without
	// running any.
	Expected func(row int) time.Duration
	// Checks are correctness checks that the harness provides. A check
	// hypothesis whose command is a key here calls the function instead.
	Checks map[string]func(ctx context.Context) error
	// Dir is where the other checks, which are shell commands, run. By default it
	// is the current folder. Env is added to their environment, and Timeout, if not 0,
	// ends one that hangs.
	Dir     string
	Env     []string
	Timeout time.Duration
	// Close, if not nil, releases what Build made outside the workspace. It is
	// called after an interrupt too.
	Close func() error
	// Probes run the extra processes that explain a result. See package explain.
	Probes Probes
}

// Alias says what a row runs: the suite's row Row, with the arm Arms[i] in the place
// of arm i.
type Alias struct {
	Row  int
	Arms []int
}

// Probes are a harness's ways to look inside its benchmarks. Each is nil if the
// harness has no such way. They are never called while anything is timed.
type Probes struct {
	// Rows lists the suite's rows that can be probed.
	Rows []measure.ID
	// Profile samples stacks, Code lists the compiled code, and Count reads
	// hardware counters.
	Profile, Code, Count Probe
}

// Probe runs one untimed process, for [Probes].Rows[row] on an arm. It may keep
// files in dir, an empty folder whose path is absolute.
type Probe func(ctx context.Context, row, arm int, dir string) (Evidence, error)

// Evidence is what a [Probe] found. Each kind of probe sets its own fields.
type Evidence struct {
	// Profile is the recorded file, or a folder of them. Operations counts those
	// that it covers, and Seconds is the time of one. Either may be unknown.
	Profile             string
	Operations, Seconds float64
	// Skip, if not nil, is given a stack's methods, outermost first, and says how
	// many are the harness's own. A sample with no others is left out.
	Skip func(methods []string) int
	// Code is the hot part of the compiled code.
	Code report.Pane
	// Counts holds events for each operation, by perf's names for them. Stepped says that
	// they were counted by single-stepping, which is exact.
	Counts  map[string]float64
	Stepped bool
	// Warnings say what the host could not give.
	Warnings []measure.Warning
}

// Reading is one metric as one process measured it.
type Reading = measure.Reading

// Effort trades time for precision.
type Effort string

// The efforts. The zero value means Standard.
const (
	Quick    Effort = "quick"
	Standard Effort = "standard"
	Thorough Effort = "thorough"
)
