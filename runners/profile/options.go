package profile

import (
	"cmp"
	_ "embed"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Options says how to record. The zero value samples the CPU from start to end.
type Options struct {
	// Period is the time between samples: by default 10 ms in a JVM, where the
	// minimum is 1 ms, and 1 ms in Node. Go always samples every 10 ms.
	Period time.Duration
	// Delay leaves out the start of a JVM or Node, in which it warms up. A JVM
	// needs at least a second.
	Delay time.Duration
	// Depth is how many frames of a stack a JVM keeps. The default is the maximum, 2,048.
	Depth int
	// Allocations samples them too, in a JVM or in Go.
	Allocations bool
	// CPUTime uses the CPU-time sampler that JDK 25 has on Linux, which also sees
	// native code. Older JVMs use their usual sampler.
	CPUTime bool
	// Timed instruments methods, from JDK 25, to fill [Recording.Timings]. Each is
	// a class, or a method as in "java.util.HashMap::resize".
	Timed []string
	// Keep is a folder in which to leave the recorder's own files.
	Keep string
	// Say, if not nil, is told what is being done.
	Say func(message string)
}

const (
	jvmPeriod, nodePeriod = 10 * time.Millisecond, time.Millisecond
	jvmDepth              = 2048
)

func (o Options) say(format string, args ...any) {
	if o.Say != nil {
		o.Say(fmt.Sprintf(format, args...))
	}
}

func (o Options) depth() int { return cmp.Or(o.Depth, jvmDepth) }

func (o Options) check() error {
	switch {
	case o.Period != 0 && (o.Period < time.Millisecond || o.Period%time.Millisecond != 0):
		return fmt.Errorf("the period is %v; give a whole number of milliseconds", o.Period)
	case o.Delay != 0 && o.Delay < time.Second:
		return fmt.Errorf("the delay is %v; give at least 1s", o.Delay)
	case o.Depth < 0 || o.Depth > jvmDepth:
		return fmt.Errorf("the depth is %d; a JVM keeps from 1 to %d frames", o.Depth, jvmDepth)
	}
	return nil
}

// jfrSettings returns the text of a .jfc file that enables the events that the
// options need and no others, so that a recording holds none of the JVM's
// environment, properties or arguments.
func (o Options) jfrSettings() string {
	var text strings.Builder
	event := func(name string, settings ...string) {
		fmt.Fprintf(&text, "  <event name=\"jdk.%s\">\n    <setting name=\"enabled\">true</setting>\n", name)
		for i := 0; i < len(settings); i += 2 {
			fmt.Fprintf(&text, "    <setting name=%q>", settings[i])
			_ = xml.EscapeText(&text, []byte(settings[i+1])) // It writes to memory.
			text.WriteString("</setting>\n")
		}
		text.WriteString("  </event>\n")
	}
	period := fmt.Sprintf("%d ms", cmp.Or(o.Period, jvmPeriod).Milliseconds())
	event("ActiveSetting")
	event("DataLoss")
	event("ExecutionSample", "period", period)
	event("NativeMethodSample", "period", period)
	if o.CPUTime {
		event("CPUTimeSample", "throttle", strings.ReplaceAll(period, " ", ""), "stackTrace", "true")
		event("CPUTimeSamplesLost")
	}
	if o.Allocations {
		event("ObjectAllocationSample", "throttle", "1000/s", "stackTrace", "true")
	}
	if len(o.Timed) > 0 {
		event("MethodTiming", "filter", strings.Join(o.Timed, ";"), "period", "endChunk")
	}
	return xml.Header + "<configuration version=\"2.0\" label=\"perfnb\">\n" + text.String() + "</configuration>\n"
}

// prepare makes a folder ready for recorders, and returns its absolute path.
func (o Options) prepare(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err := cmp.Or(o.check(), err); err != nil {
		return "", err
	}
	if strings.ContainsAny(dir, "\"',%\\\n") {
		return "", fmt.Errorf("a JVM cannot record into %q; use a folder (or set TMPDIR to one) with no quotes, commas or percent signs in its path", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, settingsFile), []byte(o.jfrSettings()), 0o600)
}

const settingsFile = "perfnb.jfc"

// JVMFlags returns the flags that make a JVM record itself, and write a file of
// its own into dir when it exits. [Read] takes the folder.
func (o Options) JVMFlags(dir string) ([]string, error) {
	dir, err := o.prepare(dir)
	if err != nil {
		return nil, err
	}
	// Without a size, the JVM keeps only the last 250 MB.
	start := fmt.Sprintf(`-XX:StartFlightRecording=name=perfnb,settings="%s",filename="%s",dumponexit=true,maxsize=0`, filepath.Join(dir, settingsFile), dir)
	if o.Delay > 0 {
		start += fmt.Sprintf(",delay=%dms", o.Delay.Milliseconds())
	}
	return []string{
		// Without this, only calls and safepoints say which method was inlined there.
		"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints",
		fmt.Sprint("-XX:FlightRecorderOptions=stackdepth=", o.depth()),
		start, "-Xlog:jfr+startup=off",
	}, nil
}

//go:embed js/record.cjs
var nodeRecorder []byte

// Env returns the NAME=VALUE entries that make every JVM and Node process record
// itself, however it is started, and write a file of its own into dir when it
// exits. [Read] takes the folder. The entries extend the variables' values in
// env, or else in the caller's environment, and must follow env.
func (o Options) Env(dir string, env ...string) ([]string, error) {
	flags, err := o.JVMFlags(dir)
	if err != nil {
		return nil, err
	}
	script, err := filepath.Abs(filepath.Join(dir, "perfnb.cjs"))
	if err = errors.Join(err, os.WriteFile(script, nodeRecorder, 0o600)); err != nil {
		return nil, err
	}
	extend := func(name, options string) string {
		before := os.Getenv(name)
		for _, entry := range env {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				before = value
			}
		}
		return name + "=" + strings.TrimSpace(before+" "+options)
	}
	return []string{
		extend("JAVA_TOOL_OPTIONS", "'"+strings.Join(flags, "' '")+"'"),
		extend("NODE_OPTIONS", `--require "`+script+`"`),
		"PERFNB_SAMPLE_MICROS=" + strconv.FormatInt(cmp.Or(o.Period, nodePeriod).Microseconds(), 10),
		"PERFNB_SAMPLE_DELAY_MICROS=" + strconv.FormatInt(o.Delay.Microseconds(), 10),
	}, nil
}
