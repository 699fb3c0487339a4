package show

import (
	"fmt"
	"math"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
)

// Time writes an estimated duration as a person would say it: "under a minute",
// "about 9 minutes" or "about 3 hours".
func Time(d time.Duration) string { return roughly(d, "") }

// MoreTime is like [Time], as in "about 9 more minutes".
func MoreTime(d time.Duration) string { return roughly(d, "more ") }

func roughly(d time.Duration, more string) string {
	switch {
	case d < time.Minute:
		return "under a minute"
	case d < 2*time.Hour:
		return "about " + report.Plural(int(math.Round(d.Minutes())), more+"minute")
	}
	return "about " + report.Plural(int(math.Round(d.Hours())), more+"hour")
}

// Budget writes the value of a --budget flag that leaves an estimate some room.
func Budget(estimate time.Duration) string {
	if estimate += estimate / 4; estimate > 2*time.Hour {
		return fmt.Sprintf("%.0fh", math.Ceil(estimate.Hours()))
	}
	return fmt.Sprintf("%.0fm", max(math.Ceil(estimate.Minutes()), 1))
}
