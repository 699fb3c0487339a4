package jmh

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/digest"
)

const optionsFact = "JMH options"

// optionVariables add flags to every JVM that starts.
var optionVariables = []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}

// describe returns a suite that says what the arms are and how the rows run.
// Flags may name files in the workspace, whose path differs from run to run and
// is left out.
func describe(arms []*arm, rows []row, options []string, workspace string) *runners.Suite {
	workspace, _ = filepath.Abs(workspace)
	stable := strings.NewReplacer(workspace+"/", "WORKSPACE/").Replace
	suite := &runners.Suite{Source: "JMH", Artifacts: map[string]string{}}
	jdks := distinct(arms, func(a *arm) string { return a.jdk.Fact().Value })
	for i, a := range arms {
		detail := lists.Map(a.entries(), filepath.Base)
		if len(detail) > 3 {
			detail = append(detail[:2], fmt.Sprintf("%d more", len(detail)-2))
		}
		detail = append(detail, a.Libraries...)
		if len(jdks) > 1 {
			detail = append(detail, a.jdk.String())
		}
		if len(a.Flags) > 0 {
			detail = append(detail, hideHome(stable(strings.Join(a.Flags, " "))))
		}
		suite.Arms = append(suite.Arms, measure.Arm{Name: a.Name, Detail: strings.Join(detail, ", ")})

		settings := [][]string{lists.Map(a.Flags, stable), a.Env, options}
		for _, name := range optionVariables {
			settings = append(settings, []string{os.Getenv(name)})
		}
		for _, r := range rows {
			settings = append(settings, []string{r.on[i].Settings})
		}
		suite.Artifacts[a.Name+" classpath"] = a.hash
		suite.Artifacts[a.Name+" JDK"] = a.jdk.Fact().Value
		suite.Artifacts[a.Name+" settings"] = digest.Strings(fmt.Sprintf("%q", settings))
	}
	suite.Environment = slices.Concat(
		facts(arms, "JDK", func(a *arm) string { return a.jdk.Fact().Value }),
		facts(arms, "JMH", func(a *arm) string { return a.listing.Version }))
	suite.Subject = facts(arms, "Classpath hash", func(a *arm) string { return a.hash[:12] })
	if len(options) > 0 {
		suite.Subject = append(suite.Subject, measure.Fact{Name: optionsFact, Value: hideHome(strings.Join(options, " "))})
	}
	settings := distinct(rows, func(r row) string { return r.on[0].Settings })
	for _, setting := range settings {
		name := "Each fork"
		if len(settings) > 1 {
			alike := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.on[0].Settings != setting })
			name += " of " + shortName(alike[0].id)
			if len(alike) > 1 {
				name += fmt.Sprintf(" and %d more", len(alike)-1)
			}
		}
		suite.Subject = append(suite.Subject, measure.Fact{Name: name, Value: hideHome(setting)})
	}
	return suite
}

// shortName leaves out a row's package.
func shortName(id measure.ID) string {
	parts := strings.Split(id.Name, ".")
	id.Name = strings.Join(parts[max(0, len(parts)-2):], ".")
	return id.String()
}

// facts states a value once if the arms agree on it, and otherwise for each.
func facts(arms []*arm, name string, value func(*arm) string) []measure.Fact {
	if values := distinct(arms, value); len(values) == 1 {
		return []measure.Fact{{Name: name, Value: values[0]}}
	}
	return lists.Map(arms, func(a *arm) measure.Fact { return measure.Fact{Name: name + " of " + a.Name, Value: value(a)} })
}

// distinct returns the different values that the items have, in order.
func distinct[T any, V comparable](items []T, value func(T) V) []V {
	return lists.AddNew(nil, lists.Map(items, value)...)
}

// hideHome hides the user's home folder in text that is bound for a report.
func hideHome(text string) string {
	if home, err := os.UserHomeDir(); err == nil && len(home) > 1 {
		return strings.ReplaceAll(text, home+"/", "~/")
	}
	return text
}

// confounders lists what, other than the change under test, could move the results.
func confounders(arms []*arm, rows []row) []measure.Warning {
	var warnings []measure.Warning
	warn := func(code, message, remedy string) {
		warnings = append(warnings, measure.Warning{Code: code, Message: message, Remedy: remedy})
	}
	var unlike []string
	for _, r := range rows {
		if settings := distinct(r.on, func(b benchmark) string { return b.Settings }); len(settings) > 1 {
			unlike = append(unlike, fmt.Sprintf("%s (%s)", shortName(r.id), hideHome(strings.Join(settings, "; against "))))
		}
	}
	if len(unlike) > 0 {
		if len(unlike) > 3 {
			unlike = append(unlike[:2], fmt.Sprintf("%d more rows", len(unlike)-2))
		}
		warn("jmh-settings-differ", "The arms' annotations run these differently: "+strings.Join(unlike, ", ")+".",
			"Use the same benchmark sources on every arm, or override the settings with JMH options.")
	}
	// JMH 1.34 and later use compiler blackholes where the JDK has them: from 17.
	if len(distinct(arms, func(a *arm) string { return fmt.Sprint(a.listing.Version, a.jdk.Major >= 17) })) > 1 {
		warn("jmh-overhead-differs",
			"The arms differ in JMH's version, or lie on both sides of JDK 17, so JMH's own cost a call may differ by nanoseconds.",
			"Use one version of JMH, and across JDK 17 give every arm the flag -Djmh.blackhole.autoDetect=false.")
	}
	for _, name := range optionVariables {
		if os.Getenv(name) != "" {
			warn("jvm-options-variable", name+" is set, and adds JVM flags that this report does not show.",
				"Unset it, and give the flags to the arms.")
		}
	}
	if lockedByAnother(filepath.Join(javaTempDir(), "jmh.lock")) {
		warn("jmh-running", "Another JMH run was using this host when measuring began.", "Measure again when it has ended.")
	}
	return warnings
}

// lockedByAnother asks about a lock without taking it, which could make a JMH
// that is just starting give up.
func lockedByAnother(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

// javaTempDir returns the default of java.io.tmpdir, which on Linux ignores $TMPDIR.
func javaTempDir() string {
	if runtime.GOOS == "linux" {
		return "/tmp"
	}
	return os.TempDir()
}
