package slurm

import (
	"fmt"
	"strings"

	"github.com/perfnb/perfnb/runners/process"
)

// reserved lists the options of sbatch that perfnb sets, or that would hide its jobs from it.
var reserved = []struct {
	long   string
	short  byte
	remedy string
}{
	{"array", 'a', "use --shards"}, {"nodes", 'N', "use --hosts"},
	{"job-name", 'J', "perfnb finds its jobs by their name; use --comment"},
	{"output", 'o', "perfnb keeps each shard's log"}, {"error", 'e', "perfnb keeps each shard's log"},
	{"chdir", 'D', "the jobs run in this folder"}, {"wrap", 0, "the jobs run perfnb"},
	{"wait", 'W', "perfnb waits unless you give --detach"}, {"test-only", 0, "use --plan, without --on"},
	{"clusters", 'M', "set SLURM_CLUSTERS, which all of Slurm's commands obey"},
}

// ParseOptions splits the user's options for sbatch into words.
func ParseOptions(texts []string) (words []string, err error) {
	for _, text := range texts {
		own, err := process.Split(text)
		if err != nil {
			return nil, fmt.Errorf("--sbatch: %w", err)
		}
		words = append(words, own...)
	}
	for i, word := range words {
		// sbatch would take any other word for its script.
		if !strings.HasPrefix(word, "-") && (i == 0 || !strings.HasPrefix(words[i-1], "-") || strings.Contains(words[i-1], "=")) {
			return nil, fmt.Errorf("--sbatch takes options of sbatch, such as '--partition=perf --time=30', and %q is none", word)
		}
	}
	for _, r := range reserved {
		if has(words, r.long, r.short) {
			return nil, fmt.Errorf("--sbatch cannot pass --%s: %s", r.long, r.remedy)
		}
	}
	return words, nil
}

// match reports whether a word is an option, which may be abbreviated, and returns any value in it.
func match(word, long string, short byte) (value string, ok bool) {
	if rest, isLong := strings.CutPrefix(word, "--"); isLong {
		name, value, _ := strings.Cut(rest, "=")
		return value, name != "" && strings.HasPrefix(long, name)
	}
	return strings.CutPrefix(word, "-"+string(short))
}

func has(words []string, long string, short byte) bool {
	for _, word := range words {
		if _, ok := match(word, long, short); ok {
			return true
		}
	}
	return false
}

// value returns an option's last value, or "".
func value(words []string, long string, short byte) (last string) {
	for i, word := range words {
		if own, ok := match(word, long, short); ok && own == "" && i+1 < len(words) {
			last = words[i+1]
		} else if ok {
			last = own
		}
	}
	return last
}
