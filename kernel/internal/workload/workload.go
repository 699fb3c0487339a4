// Package workload turns the flags of `perfnb warmup`, or its cell, into a harness.
package workload

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/perfnb/perfnb/analysis/steady"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/process"
	"github.com/perfnb/perfnb/runners/warmup"
)

// Request holds the command's flags and arguments.
type Request struct {
	Mix, Files, Commands, Jars, Arms, Classpath []string
	JDK, Unit                                   string
	Batches, Calls                              int
	// CountsGiven is set if Batches or Calls is the user's choice, not the default.
	CountsGiven bool
	Steady      steady.Options
	// Args holds a cell's language, or JMH's options.
	Args []string
	// Body is a cell's source, and Name what to call it.
	Body, Name string
}

// Harness returns what is to be measured, and the workloads' names.
func (r Request) Harness() (runners.Harness, []string, error) {
	arms, err := r.workloads()
	if err != nil {
		return nil, nil, err
	}
	names := lists.Map(arms, armName)
	if arms, err = r.variants(arms); err != nil {
		return nil, nil, err
	}
	if r.Jars == nil {
		h := warmup.Harness{Arms: arms, Batches: r.Batches, Calls: r.Calls, Steady: r.Steady}
		if len(names) == 1 && r.Commands == nil {
			h.Name = names[0]
		}
		if r.Batches < 1 || r.Calls < 1 {
			return nil, nil, errors.New("--batches and --calls must be at least 1")
		}
		return h, names, nil
	}
	jars := lists.Map(arms, func(a warmup.Arm) jmh.Arm {
		return jmh.Arm{Name: a.Name, Classpath: a.Classpath, JDK: r.JDK, Flags: a.Flags}
	})
	return warmup.JMH{Arms: jars, Options: r.Args, Steady: r.Steady}, names, nil
}

func armName(arm warmup.Arm) string { return arm.Name }

var (
	languages = map[string]string{"java": "java", "js": "js", "cjs": "js", "javascript": "js", "node": "js", "go": "go"}
	mixes     = map[string]string{"java": warmup.MixJava, "js": warmup.MixJavaScript, "go": warmup.MixGo}
)

// workloads returns an arm for each workload, named after it. A JMH jar's arm
// has only a classpath.
func (r Request) workloads() ([]warmup.Arm, error) {
	var arms []warmup.Arm
	add := func(name, language, source string) error {
		switch languages[strings.ToLower(language)] {
		case "java":
			classpath := filepath.SplitList(strings.Join(r.Classpath, string(filepath.ListSeparator)))
			arms = append(arms, warmup.Arm{Name: name, Java: source, JDK: r.JDK, Classpath: classpath})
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
	switch inCell := strings.TrimSpace(r.Body) != ""; {
	case inCell && len(r.Args) != 1:
		return nil, errors.New("say what language the cell is in: %%warmup java, js or go")
	case inCell:
		// The blank line stands for the magic's own, so that errors count the cell's lines.
		errs = append(errs, add(cmp.Or(r.Name, "cell"), r.Args[0], "\n"+r.Body))
	case r.Jars == nil && len(r.Args) > 0:
		return nil, fmt.Errorf("give a file to analyse or a workload to measure, not both: %s is left over", r.Args[0])
	}
	for _, language := range r.Mix {
		errs = append(errs, add(language+"-mix", language, mixes[languages[strings.ToLower(language)]]))
	}
	for _, path := range r.Files {
		source, err := textfile.ReadSource(path)
		errs = append(errs, cmp.Or(err, add(filepath.Base(path), strings.TrimPrefix(filepath.Ext(path), "."), source)))
	}
	for _, line := range r.Commands {
		words, err := process.Split(line)
		if err != nil || len(words) == 0 {
			return nil, fmt.Errorf("--cmd %q: %w", line, cmp.Or(err, errors.New("it is empty")))
		}
		arms = append(arms, warmup.Arm{Name: filepath.Base(words[0]), Command: words, Unit: r.Unit})
	}
	if r.Jars != nil && (arms != nil || r.CountsGiven) {
		return nil, errors.New("--jmh goes with no other workload, and JMH's -i and -r, after --, take the place of --batches and --calls")
	}
	for _, jar := range r.Jars {
		arms = append(arms, warmup.Arm{Name: filepath.Base(jar), Classpath: append([]string{jar}, r.Classpath...)})
	}
	return arms, cmp.Or(errs...)
}

// variants applies --arm to the one workload, or else makes several workloads'
// names differ.
func (r Request) variants(workloads []warmup.Arm) ([]warmup.Arm, error) {
	if r.Arms == nil {
		if len(lists.Group(workloads, armName)) < len(workloads) {
			for i := range workloads {
				workloads[i].Name = "" // base and head
			}
		}
		return workloads, nil
	}
	if len(workloads) > 1 {
		return nil, errors.New("--arm varies the flags of one workload, but several were given")
	}
	var arms []warmup.Arm
	for _, given := range r.Arms {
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
