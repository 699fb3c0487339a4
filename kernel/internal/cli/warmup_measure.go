package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/process"
	"github.com/perfnb/perfnb/runners/warmup"
)

func (f *warmupFlags) measureWorkloads(ctx context.Context, e *env, args []string) error {
	harness, names, err := f.harness(e, args)
	if err != nil {
		return err
	}
	title := "Warm-up of " + strings.Join(names, " and ")
	if len(names) == 1 && len(f.arms) < 2 {
		f.defaultRounds = warmupProcesses
	}
	set, err := f.measure(ctx, e, title, harness)
	if err != nil || f.plan {
		return err
	}
	assessed, err := f.decide(e, set, f.experiment.Questions())
	if err != nil {
		return err
	}
	return f.present(ctx, e, set, assessed)
}

// harness returns what the flags ask to measure, and the workloads' names.
func (f *warmupFlags) harness(e *env, args []string) (runners.Harness, []string, error) {
	arms, err := f.workloads(e, args)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	for _, arm := range arms {
		names = append(names, arm.Name)
	}
	if arms, err = f.variants(arms); err != nil {
		return nil, nil, err
	}
	if f.jars == nil {
		h := warmup.Harness{Arms: arms, Batches: f.batches, Calls: f.calls, Steady: f.options()}
		if len(names) == 1 && f.commands == nil {
			h.Name = names[0]
		}
		if f.batches < 1 || f.calls < 1 {
			return nil, nil, errors.New("--batches and --calls must be at least 1")
		}
		return h, names, nil
	}
	h := warmup.JMH{Options: args, Steady: f.options()}
	for _, arm := range arms {
		h.Arms = append(h.Arms, jmh.Arm{Name: arm.Name, Classpath: arm.Classpath, JDK: f.jdk, Flags: arm.Flags})
	}
	return h, names, nil
}

var (
	warmupLanguages = map[string]string{"java": "java", "js": "js", "cjs": "js", "javascript": "js", "node": "js", "go": "go"}
	warmupMixes     = map[string]string{"java": warmup.MixJava, "js": warmup.MixJavaScript, "go": warmup.MixGo}
)

// workloads returns an arm for each workload, named after it. A JMH jar's arm
// has only a classpath.
func (f *warmupFlags) workloads(e *env, args []string) ([]warmup.Arm, error) {
	var arms []warmup.Arm
	add := func(name, language, source string) error {
		switch arm := (warmup.Arm{Name: name}); warmupLanguages[strings.ToLower(language)] {
		case "java":
			arm.Java, arm.JDK, arm.Classpath = source, f.jdk, filepath.SplitList(strings.Join(f.classpath, string(filepath.ListSeparator)))
			arms = append(arms, arm)
		case "js":
			arms = append(arms, warmup.Arm{Name: name, JavaScript: source})
		case "go":
			arms = append(arms, warmup.Arm{Name: name, Go: source})
		default:
			return fmt.Errorf("%s: the language must be java, js or go, not %q", name, language)
		}
		return nil
	}
	var errs []error
	inCell := strings.TrimSpace(e.Body) != ""
	switch {
	case inCell && len(args) != 1:
		return nil, errors.New("say what language the cell is in: %%warmup java, js or go")
	case inCell:
		// The blank line stands for the magic's own, so that errors count the cell's lines.
		errs = append(errs, add(cmp.Or(f.experiment.Name, "cell"), args[0], "\n"+e.Body))
	case f.jars == nil && len(args) > 0:
		return nil, fmt.Errorf("give a file to analyse or a workload to measure, not both: %s is left over", args[0])
	}
	for _, language := range f.mix {
		errs = append(errs, add(language+"-mix", language, warmupMixes[warmupLanguages[strings.ToLower(language)]]))
	}
	for _, path := range f.code {
		source, err := textfile.ReadSource(path)
		errs = append(errs, cmp.Or(err, add(filepath.Base(path), strings.TrimPrefix(filepath.Ext(path), "."), source)))
	}
	for _, line := range f.commands {
		words, err := process.Split(line)
		if err != nil || len(words) == 0 {
			return nil, fmt.Errorf("--cmd %q: %w", line, cmp.Or(err, errors.New("it is empty")))
		}
		arms = append(arms, warmup.Arm{Name: filepath.Base(words[0]), Command: words, Unit: f.unit})
	}
	if given := f.cmd.Flags().Changed; f.jars != nil && (arms != nil || given("batches") || given("calls")) {
		return nil, errors.New("--jmh goes with no other workload, and JMH's -i and -r, after --, take the place of --batches and --calls")
	}
	for _, jar := range f.jars {
		arms = append(arms, warmup.Arm{Name: filepath.Base(jar), Classpath: append([]string{jar}, f.classpath...)})
	}
	return arms, cmp.Or(errs...)
}

// variants applies --arm to the one workload, or else makes several workloads'
// names differ.
func (f *warmupFlags) variants(workloads []warmup.Arm) ([]warmup.Arm, error) {
	if f.arms == nil {
		names := map[string]bool{}
		for _, arm := range workloads {
			names[arm.Name] = true
		}
		for i := range workloads {
			if len(names) < len(workloads) {
				workloads[i].Name = "" // base and head
			}
		}
		return workloads, nil
	}
	if len(workloads) > 1 {
		return nil, errors.New("--arm varies the flags of one workload, but several were given")
	}
	var arms []warmup.Arm
	for _, given := range f.arms {
		name, line, _ := strings.Cut(given, "=")
		if name == "" || name[0] == '-' {
			return nil, fmt.Errorf("--arm %q needs a name first, as in C1=-XX:TieredStopAtLevel=1", given)
		}
		flags, err := process.Split(line)
		if err != nil && strings.TrimSpace(line) != "" {
			return nil, fmt.Errorf("--arm %q: %w", given, err)
		}
		arm := workloads[0]
		arm.Name, arm.Flags = name, flags
		arms = append(arms, arm)
	}
	return arms, nil
}
