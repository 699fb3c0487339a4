package paths

import (
	"time"

	"golang.org/x/sys/unix"
)

// longestTick is the largest step of the clock that stamps files.
const longestTick = 10 * time.Millisecond

// Now returns a time that [Changed] is after for just the files that change from now on.
func Now() time.Time {
	defer time.Sleep(longestTick + time.Millisecond)
	return time.Now()
}

// Changed returns the time of a file's last change, which no copy preserves and no
// program can set back. It is zero if there is no such file.
func Changed(path string) time.Time {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return time.Time{}
	}
	return time.Unix(info.Ctim.Unix())
}
