package command

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/perfnb/perfnb/runners/internal/shared"
)

// selfTiming holds what the tools print that run for a time of their own choosing, so that their
// wall time says nothing of the code.
var selfTiming = []struct {
	name, remedy string
	sign         *regexp.Regexp
}{
	{"pytest-benchmark", "use --pytest", regexp.MustCompile(`(?m)^\W*-+ benchmark.*: \d+ tests? -+`)},
	{"Criterion", "use --cargo", regexp.MustCompile(`time:\s+\[[\d.]+ \S+s \S*[\d.]+ \S+s\S* [\d.]+ \S+s\]`)},
	{"Rust's #[bench]", "use --cargo", regexp.MustCompile(`(?m)^test .* \.\.\. bench: `)},
	{"Google Benchmark", "use --gbench", regexp.MustCompile(`(?m)^Benchmark +Time +CPU +Iterations`)},
	{"wrk", `read its figures with --metric 'throughput=Requests/sec:\s+([\d.]+)'`, regexp.MustCompile(`(?m)^Requests/sec: .*\nTransfer/sec: `)},
}

// minSelfTimed is less than any of them takes. A quicker command has only shown their results.
const minSelfTimed = 200 * time.Millisecond

func refuseSelfTiming(output []byte, wall time.Duration) error {
	for _, tool := range selfTiming {
		if wall >= minSelfTimed && tool.sign.Match(output) {
			return fmt.Errorf("the command runs %s, which goes on for a fixed time however fast the code is; %s", tool.name, tool.remedy)
		}
	}
	return nil
}

// loadErrors matches how wrk, ApacheBench, hey and oha report failed requests, while they exit with 0.
var loadErrors = regexp.MustCompile(`(?m)^\s*((Non-2xx or 3xx responses|Socket errors|Non-2xx responses|Failed requests): +(connect|[1-9]).*|0 requests in .*|Error distribution:|\[[45]\d\d\]\s+\d+ responses)`)

// refuseLoadErrors keeps a server that fails quickly from looking fast.
func refuseLoadErrors(output []byte) error {
	if found := loadErrors.FindSubmatch(output); found != nil {
		return withOutput(fmt.Errorf("the load generator reports errors (%s); mend the server or the request, or lighten the load", found[1]), output)
	}
	return nil
}

// usualMetrics returns wrk's, if every command starts it.
func usualMetrics(commands []Command) []Metric {
	all := func(has func(words []string) bool) bool {
		return !slices.ContainsFunc(commands, func(c Command) bool { return !has(shared.Words(c.Line)) })
	}
	if !all(func(words []string) bool { return len(words) > 0 && filepath.Base(words[0]) == "wrk" }) {
		return nil
	}
	metrics := []Metric{{Name: "throughput", Unit: "req/s", Pattern: `^Requests/sec:\s+([\d.]+)`}}
	if all(func(words []string) bool { return slices.Contains(words, "--latency") || slices.Contains(words, "-L") }) {
		metrics = append(metrics, Metric{Name: "p50", Pattern: `^\s+50%\s+([\d.]+)(\w+)`}, Metric{Name: "p99", Pattern: `^\s+99%\s+([\d.]+)(\w+)`})
	}
	return metrics
}
