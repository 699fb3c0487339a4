package jmh

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// promptExit makes JMH halt a fork one second after its last iteration, rather
// than thirty. That would also cut short a shutdown hook, such as the one that
// writes a recording, so a timed fork gets it only if the row has stray threads,
// which keep the hooks from running anyway.
var promptExit = []string{"-Djmh.shutdownTimeout=1", "-Djmh.shutdownTimeout.step=1"}

// threadLine matches Thread.toString: an id from JDK 19, then the name, the
// priority and the group.
var threadLine = regexp.MustCompile(`(?m)^Thread\[(?:#\d+,)?(.*),\d+,.*\]$`)

// reportStray tells the user that a fork does not exit, once for each benchmark
// class. Given JMH's message about stray threads, it spares the row's later forks
// the wait. Without one a shutdown hook is at work, and is left to finish.
func (r *runner) reportStray(row, arm int, message string) {
	cause, outcome, remedy := "a shutdown hook was still running", "Each fork waits up to 30 s for it.", "Shorten the hook."
	if message != "" {
		r.rows[row].strays = true
		cause, outcome = "stray threads were running"+threadNames(message), "Such a fork is halted after a second."
		remedy = "Stop the threads in a @TearDown method, or make them daemons."
	}
	id := r.rows[row].id
	key := id.Name[:strings.LastIndex(id.Name, ".")+1] + outcome
	if slices.Contains(r.reportedStrays, key) {
		return
	}
	r.reportedStrays = append(r.reportedStrays, key)
	text := fmt.Sprintf("JMH had finished %s on %s, but the forked VM did not exit: %s", shortName(id), r.arms[arm].Name, cause)
	r.say(text)
	r.warn(measure.Warning{Code: "jmh-stray-threads", Message: text + ". " + outcome, Remedy: remedy})
}

// threadNames lists the threads of JMH's message in parentheses, if it has any.
func threadNames(message string) string {
	var names []string
	for _, match := range threadLine.FindAllStringSubmatch(message, -1) {
		if match[1] != "DestroyJavaVM" { // the JVM's own, which waits for the others
			names = append(names, match[1])
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return " (" + report.List(names, namesShown) + ")"
}
