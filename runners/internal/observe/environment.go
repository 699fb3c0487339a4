package observe

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/runners/internal/digest"
)

// sessionVariable matches those that only say which terminal, login or kernel this
// is. No trace shows which variables a program reads, so any other may matter.
var sessionVariable = regexp.MustCompile(`^(` +
	`_|PWD|OLDPWD|SHLVL|HOSTNAME|COLUMNS|LINES|DISPLAY|XAUTHORITY|WINDOWID|WINDOW|STY|GPG_TTY|LS_COLORS|COLORTERM|PS1|PROMPT_COMMAND|` +
	`INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|SECURITYSESSIONID|WT_SESSION|` +
	`(PERFNB|GONB|JPY|JUPYTER|PYDEVD|SSH|SUDO|TERM|TMUX|ITERM|KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|VTE|VSCODE|DBUS|XDG_SESSION)(_\w+)?)$`)

// jobPrefixes starts the variables that describe a job, by one that marks its scheduler.
var jobPrefixes = map[string][]string{
	"SLURM_JOB_ID": {"SLURM", "SRUN_", "PMI_", "PMIX_", "TMPDIR", "ENVIRONMENT"}, "GITHUB_ACTIONS": {"GITHUB_", "ACTIONS_", "RUNNER_"}, "GITLAB_CI": {"CI_", "GITLAB_"},
}

func describesJob(name string) bool {
	for mark, prefixes := range jobPrefixes {
		if os.Getenv(mark) != "" && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return true
		}
	}
	return false
}

// OnlyNamesSession reports whether a variable only says which terminal, login or job this is.
func OnlyNamesSession(name string) bool {
	return sessionVariable.MatchString(name) || describesJob(name)
}

// Environment returns a hash for each variable that may affect a measurement. The hash
// is too short to give away a value that is a secret.
func Environment() map[string]string {
	const digits = 6
	hashes := map[string]string{}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !OnlyNamesSession(name) {
			hashes[name] = digest.Strings(entry)[:digits]
		}
	}
	return hashes
}

// ChangedVariables returns the names of those that differ from an earlier [Environment].
func ChangedVariables(stored map[string]string) []string {
	now := Environment()
	names := slices.AppendSeq(slices.Collect(maps.Keys(stored)), maps.Keys(now))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return now[name] == stored[name] })
}
