package warmup

import (
	"context"
	_ "embed" // The driver is a source file.
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

//go:embed java/PerfnbDriver.java
var javaDriver string

// javaBatch is added to a workload that defines only run.
const javaBatch = `
static long batch(int calls, long seed) throws Throwable {
    long state = seed;
    for (int call = 0; call < calls; call++) {
        state += run(state + call);
    }
    return state;
}
`

var (
	javaPackage = regexp.MustCompile(`(?m)^\s*package\s+([\w.]+)\s*;`)
	javaImports = regexp.MustCompile(`(?m)^\s*import\s+[\w.\s*]+;`)
	javaClass   = regexp.MustCompile(`(?m)^(?:(?:public|final)\s+)*class\s+(\w+)`)
	javaMethod  = regexp.MustCompile(`\bstatic\s[\w\s]*\b(batch|run)\s*\(`)
	// javaNoise matches comments and literals, whose text is not code.
	javaNoise = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`)
)

// javaSources returns the workload's and the driver's files, and the driver's
// class. The workload's lines keep their numbers, for javac's messages.
func javaSources(source string) (fstest.MapFS, string, error) {
	code := javaNoise.ReplaceAllStringFunc(source, func(s string) string { return strings.Repeat("\n", len(s)) })
	methods := javaMethod.FindAllStringSubmatchIndex(code, -1)
	if methods == nil {
		return nil, "", errors.New("the Java workload must define `static long run(long x)` or `static long batch(int calls, long seed)`")
	}
	entry, extra := methods[0][0], javaBatch
	for _, m := range methods {
		if code[m[2]:m[3]] == "batch" {
			entry, extra = m[0], ""
		}
	}
	class, before := "Workload", code[:entry]
	if classes := javaClass.FindAllStringSubmatch(before, -1); classes != nil && strings.Count(before, "{") > strings.Count(before, "}") {
		class = classes[len(classes)-1][1]
		at := strings.LastIndexAny(before, "{};") + 1
		source = source[:at] + strings.ReplaceAll(extra, "\n", " ") + source[at:]
	} else {
		at := 0
		for _, m := range slices.Concat(javaPackage.FindAllStringIndex(code, -1), javaImports.FindAllStringIndex(code, -1)) {
			at = m[1]
		}
		source = source[:at] + "final class Workload { " + source[at:] + "\n" + extra + "}\n"
	}
	driver, main := strings.ReplaceAll(javaDriver, "Workload.", class+"."), "PerfnbDriver"
	if m := javaPackage.FindStringSubmatch(code); m != nil {
		driver, main = "package "+m[1]+"; "+driver, m[1]+"."+main
	}
	return fstest.MapFS{class + ".java": {Data: []byte(source)}, "PerfnbDriver.java": {Data: []byte(driver)}}, main, nil
}

func buildJava(ctx context.Context, a Arm, j job) (*program, error) {
	sources, main, err := javaSources(a.Java)
	if err != nil {
		return nil, err
	}
	jdk, err := jvm.Find(ctx, a.JDK)
	if err != nil {
		return nil, err
	}
	libraries, err := jvmtool.Hash(a.Classpath...)
	if err != nil {
		return nil, err
	}
	classes, log := filepath.Join(j.dir, "classes"), filepath.Join(j.dir, "compiler.log")
	if err := jvmtool.Compile(ctx, jdk, jvmtool.Compilation{Sources: sources, Classpath: a.Classpath, Out: classes}); err != nil {
		return nil, err
	}
	java := append([]string{jdk.Tool("java")}, a.Flags...)
	flags, err := process.Output(ctx, process.Command{Args: slices.Concat(java, []string{"-XX:+PrintFlagsFinal", "-version"}), Timeout: j.timeout})
	if err != nil {
		return nil, err
	}
	args := slices.Concat(java, []string{logFlag(log), "-cp", jvmtool.Classpath(append([]string{classes}, a.Classpath...)...), main}, j.args())
	return &program{
		detail: describe(jdk.String(), a.Flags), identity: libraries + javaDriver,
		environment: append([]measure.Fact{jdk.Fact()}, thresholdFacts(string(flags))...),
		run: j.driver(args, func(origin int64) ([]measure.Event, bool, error) {
			events, watched := readHotSpot(log, origin)
			return events, watched, nil
		}),
	}, nil
}
