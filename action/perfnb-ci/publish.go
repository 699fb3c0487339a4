package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// unchangedFile, in a shard's folder, tells the merge that there was nothing to measure.
const unchangedFile = "unchanged"

// publish shows the result to the job, and returns the exit status.
func publish(in inputs, r result) (status int, err error) {
	status, notice := r.decide(in)
	summary := r.markdown
	if notice != "" {
		summary = notice + "\n\n" + summary
	}
	err = keepSummary(in.bundle(), summary, r.unchanged)
	if onGitLab() {
		// GitLab has no summary page, and its allow_failure makes a status a warning.
		fmt.Print(summary)
		return status, err
	}

	level := map[int]string{statusPass: "notice", statusFail: "error", statusError: "error", statusInconclusive: "warning"}[status]
	message := strings.TrimSpace(r.verdict + ": " + cmp.Or(r.finding, "there was nothing to judge.") + "\n" + notice)
	fmt.Printf("::%s title=perfnb::%s\n", level, commandEscaper.Replace(message))
	artifact := in.artifact
	if in.shard.Count > 0 {
		artifact += "-" + shardName(in.shard.Index, in.shard.Count)
	}
	builds, _ := os.ReadDir(os.Getenv("GOCACHE"))
	outputs := fmt.Sprintf("verdict=%s\nreport=%s\nartifact=%s\nbuilt=%t\n",
		r.verdict, in.bundle(), strings.ReplaceAll(artifact, "\n", " "), len(builds) > 0 && r.verdict != verdictError)
	if status == statusInconclusive {
		status = statusPass
	}
	return status, errors.Join(err, appendTo("GITHUB_STEP_SUMMARY", summary), appendTo("GITHUB_OUTPUT", outputs))
}

// commandEscaper keeps a message within one workflow command.
var commandEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")

// keepSummary gives the artifact a report.md if perfnb wrote no bundle.
func keepSummary(bundle, summary string, unchanged bool) error {
	if _, err := readReport(bundle); err == nil {
		return nil
	}
	err := errors.Join(os.MkdirAll(bundle, 0o777), os.WriteFile(filepath.Join(bundle, "report.md"), []byte(summary), 0o666))
	if unchanged {
		err = errors.Join(err, os.WriteFile(filepath.Join(bundle, unchangedFile), []byte(summary), 0o666))
	}
	return err
}

// appendTo adds text to the file that a variable names.
func appendTo(variable, text string) error {
	file, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("$%s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
