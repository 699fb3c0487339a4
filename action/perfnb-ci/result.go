package main

import (
	"fmt"
	"strings"

	"github.com/perfnb/perfnb/internal/scrub"
)

// The values of the output `verdict`.
const (
	verdictPass         = "PASS"
	verdictFail         = "FAIL"
	verdictInconclusive = "INCONCLUSIVE"
	verdictError        = "ERROR"
	verdictNone         = "NONE"
)

// The exit statuses, which are perfnb's too.
const (
	statusPass = iota
	statusFail
	statusError
	statusInconclusive
)

// maxDetail is how many bytes of an error's end are shown. With perfnb's Markdown
// held to 64 KiB, it keeps a summary under the 1 MiB at which GitHub drops it.
const maxDetail = 16 << 10

// result is what came of the step.
type result struct {
	verdict, finding, markdown string
	// obstacles are sentences, each a reason to fail the job that a larger budget
	// would not remove.
	obstacles       []string
	comparedNothing bool
	// unchanged is set if base and head hold the same files.
	unchanged bool
}

func unchangedResult() result {
	return result{verdict: verdictNone, unchanged: true, markdown: "**Nothing to measure:** this change leaves every file as it is in the base.\n"}
}

// errorResult shows an error's first line as the finding, and the rest as a log.
// It is published, so it is scrubbed as a report is, also of the secrets in perfnb's args.
func errorResult(err error, args ...string) result {
	finding, detail, _ := strings.Cut(scrub.NewLog(args...).Scrub(strings.TrimSpace(err.Error())), "\n")
	markdown := "> ❌ **ERROR:** " + finding + "\n"
	if detail != "" {
		detail = strings.ToValidUTF8(detail[max(0, len(detail)-maxDetail):], "")
		markdown += "\n    " + strings.ReplaceAll(detail, "\n", "\n    ") + "\n"
	}
	return result{verdict: verdictError, finding: finding, markdown: markdown}
}

// decide returns the job's status, and a notice that says what to do about it.
// The status is statusInconclusive only where a warning is enough.
func (r result) decide(in inputs) (status int, notice string) {
	switch {
	case r.verdict == verdictError:
		return statusError, ""
	case r.verdict == verdictFail || len(r.obstacles) > 0:
		return statusFail, strings.Join(r.obstacles, " ")
	case r.verdict != verdictInconclusive:
		return statusPass, ""
	case in.shard.Count > 0:
		return statusPass, fmt.Sprintf("This is shard %d of %d, which cannot pass alone. The job that merges the shards gives the verdict.", in.shard.Index, in.shard.Count)
	case r.comparedNothing:
		return statusFail, fmt.Sprintf("No benchmark was compared. Check %s, %s and %s.", inputName("args"), inputName("exclude"), inputName("budget"))
	}
	notice = fmt.Sprintf("The measurements were too noisy to decide in the time given. Raise %s, or name the noisy benchmarks in %s.", inputName("budget"), inputName("exclude"))
	if in.failInconclusive {
		return statusFail, notice
	}
	return statusInconclusive, notice
}
