package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/control"
)

func init() { register(shell|lineMagic, newAB) }

// abFlags holds what `ab` takes beyond the flags of every experiment. Several
// of the lists may be given once for all arms, or once for each.
type abFlags struct {
	measuring
	scanning
	explaining
	arms []string

	commands []string
	hooks    commandFlags
	shell    bool

	packages, goFlags []string
	bench             string
	benchtime         time.Duration

	jars, jdks, jvmFlags []string

	revisions, build string
	benchmarkFiles   []string
	copyBenchmarks   bool

	// passed holds the arguments after --, for the test binaries or for JMH.
	passed []string
}

// abSubject is what `ab` measures: commands, Go packages or JMH benchmarks.
type abSubject struct {
	title string
	// harness takes one folder for each arm.
	harness func(dirs []string) runners.Harness
	arms    int
}

func newAB(e *env) *cobra.Command {
	a := &abFlags{}
	cmd := &cobra.Command{
		Use:   "ab [BASE HEAD [MORE…]]",
		Short: "Measure commands, git revisions, or Go or JMH benchmarks against each other",
		Long: "Measures in balanced, interleaved rounds of fresh processes, until the answer is clear.\n\n" +
			"Give two or more commands, or one of --cmd, --go and --jmh. With --git, the arms are two\n" +
			"revisions. Without it, a flag marked [arm] makes the arms when it is given once for each.\n" +
			"With --go or --jmh, arguments after -- go to the test binaries or to JMH.",
		Example: "  perfnb ab 'gzip -c data' 'zstd -c data'\n" +
			"  perfnb ab --git main..HEAD --go ./... --fail-on slower\n" +
			"  perfnb ab --git HEAD --build make --cmd './app input.txt'\n" +
			"  perfnb ab --git main..HEAD --jmh target/benchmarks.jar -- -prof gc\n" +
			"  perfnb ab --jmh benchmarks.jar --jdk 17 --jdk 25 --profile --asm",
		RunE: func(cmd *cobra.Command, args []string) error {
			subject, err := a.subject(cmd, args)
			if err != nil {
				return err
			}
			title, harness := subject.title, subject.harness(make([]string, subject.arms))
			if a.revisions != "" {
				title = a.revisions + ": " + title
				if harness, err = a.betweenRevisions(subject); err != nil {
					return a.deliverFailure(cmd.Context(), e, title, err)
				}
			}
			if a.control {
				harness = control.Add(harness)
			}
			return a.runExplained(cmd.Context(), e, &a.measuring, title, harness)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&a.revisions, "git", "", "compare this `range`: BASE..HEAD, BASE...HEAD from the merge base, or BASE against uncommitted work")
	flags.StringVar(&a.build, "build", "", "with --git, build each side with this `script` (for --jmh, Maven and Gradle are found)")
	flags.BoolVar(&a.copyBenchmarks, "copy-benchmarks", false, "with --git, run head's benchmark files on base too")
	flags.StringArrayVar(&a.benchmarkFiles, "benchmark-files", nil, "with --git, the `pattern` of the benchmark files (for --go and --jmh they are found)")
	flags.StringArrayVar(&a.commands, "cmd", nil, "measure this `command` [arm]")
	flags.BoolVar(&a.shell, "shell", false, "run the commands in a shell, for pipes, redirections and patterns")
	flags.StringVar(&a.hooks.setup, "setup", "", "run this `script` once before measuring commands")
	a.hooks.addFlags(cmd)
	flags.StringArrayVar(&a.packages, "go", nil, "measure the benchmarks of these Go `packages`, such as ./...")
	flags.StringArrayVar(&a.goFlags, "go-flags", nil, "build with these `flags`, such as -pgo=off [arm]")
	flags.DurationVar(&a.benchtime, "benchtime", 0, "measure a Go benchmark this long in each process (default 100ms, by --effort)")
	flags.StringArrayVar(&a.jars, "jmh", nil, "measure the JMH benchmarks of this `jar` or classpath [arm]")
	flags.StringArrayVar(&a.jdks, "jdk", nil, "run JMH on this `JDK`: a version or a folder [arm]")
	flags.StringArrayVar(&a.jvmFlags, "jvm-flags", nil, "run JMH with these JVM `flags` [arm]")
	flags.StringVar(&a.bench, "bench", "", "measure only the Go or JMH benchmarks that match this `regexp`")
	flags.StringSliceVar(&a.arms, "arms", nil, "call the arms by these `names` (default base,head)")
	a.explaining.addFlags(cmd, true)
	a.scanning.addFlags(cmd)
	a.measuring.addFlags(cmd)
	return cmd
}

// abKinds lists the flags that suit only some kinds of subject.
var abKinds = map[string][]string{
	"commands": {"shell", "setup", "prepare", "cleanup", "warmup", "no-counters", "param"},
	"--go":     {"go-flags", "benchtime", "bench"},
	"--jmh":    {"jdk", "jvm-flags", "bench", "param", "asm", "counters"},
}

func (a *abFlags) subject(cmd *cobra.Command, args []string) (abSubject, error) {
	flags := cmd.Flags()
	kind, describe := "commands", a.commandSubject
	switch {
	case min(len(a.commands), 1)+min(len(a.packages), 1)+min(len(a.jars), 1) > 1:
		return abSubject{}, errors.New("--cmd, --go and --jmh each say what to measure; choose one")
	case len(a.packages) > 0:
		kind, describe = "--go", a.goSubject
	case len(a.jars) > 0:
		kind, describe = "--jmh", a.jmhSubject
	case len(a.commands)+len(args) == 0:
		return abSubject{}, fmt.Errorf("say what to measure: two commands, or --cmd, --go or --jmh; see `%s --help`", cmd.CommandPath())
	}
	if dash := cmd.ArgsLenAtDash(); kind != "commands" && dash >= 0 {
		args, a.passed = args[:dash], args[dash:]
	}
	if len(args) > 0 && (kind != "commands" || len(a.commands) > 0) {
		return abSubject{}, fmt.Errorf("%q belongs to no flag; put quotes round a value that has spaces", args[0])
	}
	a.commands = append(a.commands, args...)
	for _, name := range slices.Concat(abKinds["commands"], abKinds["--go"], abKinds["--jmh"]) {
		if flags.Changed(name) && !slices.Contains(abKinds[kind], name) {
			return abSubject{}, fmt.Errorf("--%s does not apply to %s", name, kind)
		}
	}
	if flags.Changed("git") && a.revisions == "" {
		return abSubject{}, errors.New("--git needs a range, such as main..HEAD")
	}
	for _, name := range []string{"build", "copy-benchmarks", "benchmark-files"} {
		if flags.Changed(name) && a.revisions == "" {
			return abSubject{}, fmt.Errorf("--%s needs --git", name)
		}
	}
	if err := a.parseScans(); err != nil {
		return abSubject{}, err
	}
	return describe()
}

// perArm is a flag that is given once for all arms, or once for each.
type perArm struct {
	flag   string
	values []string
}

// countArms returns how many arms there are, or the remedy if there is only one.
func (a *abFlags) countArms(remedy string, lists ...perArm) (int, error) {
	count := 2
	if a.revisions == "" {
		count = len(slices.MaxFunc(lists, func(a, b perArm) int { return len(a.values) - len(b.values) }).values)
	}
	if count < 2 {
		return 0, errors.New("there is nothing to compare with; " + remedy)
	}
	for _, list := range lists {
		if n := len(list.values); n > 1 && n != count {
			return 0, fmt.Errorf("%s is given %d times for %d arms; give it once, or once for each", list.flag, n, count)
		}
	}
	if len(a.arms) > 0 && (len(a.arms) != count || slices.Contains(a.arms, "")) {
		return 0, fmt.Errorf("--arms needs a name for each of the %d arms, with commas between", count)
	}
	return count, nil
}

// forArm returns an arm's value of a flag, or the zero value if there is none.
func forArm[T any](values []T, arm int) (value T) {
	if len(values) > 0 {
		value = values[min(arm, len(values)-1)]
	}
	return value
}

// against makes a title of what tells the arms apart.
func against(values []string) string {
	values = slices.Clone(values)
	for i, v := range values {
		if values[i] = strings.Join(strings.Fields(v), " "); values[i] == "" {
			values[i] = "defaults"
		}
	}
	return strings.Join(values, " vs ")
}
