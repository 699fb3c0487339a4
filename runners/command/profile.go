package command

import (
	"bytes"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/profile"
)

// samplingPeriod is short because a command often lasts less than a second.
const samplingPeriod = 2 * time.Millisecond

var (
	// runtimeName matches the programs that are, or always start, a JVM or Node.
	runtimeName = regexp.MustCompile(`^(javac?|node|nodejs|npm|npx|yarn|pnpm|clojure|clj|lein|groovy|scala|kotlin|mvnw?)$`)
	// startsRuntime matches a script that mentions one.
	startsRuntime = regexp.MustCompile(`\b(java|node|nodejs|clojure|JAVACMD|JAVA_HOME)\b`)
)

// probes offers profiles if every command looks as if it starts Java or Node.
// Trying one would warm its caches before it is timed.
func (p *plan) probes() runners.Probes {
	for _, j := range slices.Concat(p.jobs...) {
		words := j.args
		if p.Shell {
			words = script.Words(j.line)
		}
		inScript := p.Shell && startsRuntime.MatchString(j.line+"\n"+j.setupScript)
		if !inScript && !slices.ContainsFunc(words, j.namesRuntime) {
			return runners.Probes{}
		}
	}
	return runners.Probes{Rows: slices.Clone(p.rows), Profile: p.profile}
}

// namesRuntime reports whether a word is Java or Node, or a script that starts one.
func (j *job) namesRuntime(word string) bool {
	if runtimeName.MatchString(filepath.Base(word)) {
		return true
	}
	path := j.locate(word, true, nil)
	text := paths.Head(path, 64<<10)
	return (bytes.HasPrefix(text, []byte("#!")) || filepath.Ext(path) == ".sh") && startsRuntime.Match(text)
}

// profile runs a command once, as one operation. Its hooks are not recorded.
func (p *plan) profile(ctx context.Context, row, arm int, dir string) (runners.Evidence, error) {
	j := *p.jobs[row][arm]
	env, err := profile.Options{Period: samplingPeriod}.Env(dir, p.environment(&j, j.ownEnv)...)
	if err == nil {
		j.ownEnv = slices.Concat(j.ownEnv, env)
		_, err = p.run(ctx, &j, placement{}, nil)
	}
	return runners.Evidence{Profile: dir, Operations: 1, Skip: recorderFrames}, err
}

// recorderFrames leaves out JFR's own work, which the timed processes did not do.
func recorderFrames(methods []string) int {
	if len(methods) > 0 && strings.HasPrefix(methods[0], "jdk.jfr.internal.") {
		return len(methods)
	}
	return 0
}
