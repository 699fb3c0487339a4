package warmup

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/steady"
)

// logFlag has HotSpot log when each compilation starts and when its code is
// installed, on the clock of System.nanoTime.
func logFlag(path string) string {
	return `-Xlog:jit+compilation=debug,nmethod+install=info:file="` + path + `":timenanos:filecount=0`
}

var (
	// A task is its id, attributes (% for OSR), tier, method, OSR bytecode index,
	// size and remark. Without tiered compilation there is no tier. Wrappers of
	// native methods have no size, and are left out.
	taskLine    = regexp.MustCompile(`^\[ *(\d+)ns *\] +(\d+) [%s!bn ]+(?:(\d) +)?(\S+::\S+)(?: @ (\d+))? \(\d+ bytes\) *(.*)`)
	installLine = regexp.MustCompile(`^\[ *(\d+)ns *\] Installing (?:osr )?method \((\d)\) (\S+)\.([^.(]+)\(\S+(?: @ (\d+))?`)
)

// readHotSpot reads and removes a compiler's log. A JVM that compiled nothing
// leaves an empty one, and one that is not HotSpot may leave none.
func readHotSpot(path string, origin int64) (events []measure.Event, watched bool) {
	log, err := os.ReadFile(path)
	if err != nil {
		return nil, false
	}
	return parseHotSpot(string(log), origin), os.Remove(path) == nil
}

// parseHotSpot returns a log's events, in seconds since origin.
func parseHotSpot(log string, origin int64) []measure.Event {
	var events []measure.Event
	// An installation names no id, so it takes that of the task that led to it.
	type task struct{ method, tier, osr string }
	ids := map[task]string{}
	add := func(stamp, kind, id string, t task, remark string) {
		at, _ := strconv.ParseInt(stamp, 10, 64)
		var details []string
		for _, d := range [][2]string{{"id %s", id}, {"tier %s", t.tier}, {"OSR at %s", t.osr}, {"%s", remark}} {
			if d[1] != "" {
				details = append(details, fmt.Sprintf(d[0], d[1]))
			}
		}
		events = append(events, measure.Event{At: seconds(at - origin), Kind: kind, Name: t.method, Detail: strings.Join(details, ", ")})
	}
	for line := range strings.Lines(log) {
		if m := installLine.FindStringSubmatch(line); m != nil {
			t := task{m[3] + "::" + m[4], m[2], m[5]}
			add(m[1], steady.Installed, ids[t], t, "")
			continue
		}
		m := taskLine.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		t, remark := task{m[4], cmp.Or(m[3], "4"), m[5]}, strings.TrimSpace(m[6])
		if reason, ok := strings.CutPrefix(remark, "made not entrant"); ok {
			add(m[1], steady.NotEntrant, m[2], t, strings.TrimPrefix(reason, ": "))
		} else if reason, ok := strings.CutPrefix(remark, "COMPILE SKIPPED"); ok {
			add(m[1], steady.Skipped, m[2], t, strings.TrimPrefix(reason, ": "))
		} else if remark == "" {
			ids[t] = m[2]
			add(m[1], steady.Compiling, m[2], t, "")
		}
	}
	return events
}
