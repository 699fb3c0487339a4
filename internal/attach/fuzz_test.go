package attach

import (
	"slices"
	"testing"
)

// FuzzJVMs checks that parents in a circle end the search, and that a launcher is one of those listed.
func FuzzJVMs(f *testing.F) {
	f.Add("30 app.Main -v\n10 launcher.Main\n", "10 1 1-02:03:04 00:00:05\n20 10 01:00 00:00:00\n30 20 00:59 1:02.50\n")
	f.Add("3 app.Main\n", "3 4 00:01 00:01\n4 5 00:01 00:01\n5 4 00:01 00:01\n")
	f.Fuzz(func(t *testing.T, listing, table string) {
		jvms := parseJVMs(listing, table)
		for _, jvm := range jvms {
			if jvm.StartedBy != 0 && !slices.ContainsFunc(jvms, func(other JVM) bool { return other.PID == jvm.StartedBy }) {
				t.Errorf("%+v was started by none of %+v", jvm, jvms)
			}
		}
	})
}
