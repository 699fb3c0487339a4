package host

import (
	"testing"
	"testing/fstest"
)

func TestContainersOnOneMachineAreOneHost(t *testing.T) {
	root := func(mark, boot string) fstest.MapFS {
		return fstest.MapFS{mark: {}, "proc/sys/kernel/random/boot_id": {Data: []byte(boot)}}
	}
	if machine(root(".dockerenv", "1"), "3f9a") != machine(root("run/.containerenv", "1"), "77c0") {
		t.Error("two containers of one machine differ")
	}
	if machine(root(".dockerenv", "1"), "runner") == machine(root(".dockerenv", "2"), "runner") {
		t.Error("containers of two machines are the same")
	}
	if machine(root("etc", "1"), "desk") != machine(root("etc", "2"), "desk") {
		t.Error("a reboot makes another host")
	}
}

func TestOnlyAQuotaBelowTheCPUsIsWarnedOf(t *testing.T) {
	for quota, want := range map[float64]int{0: 0, 1.5: 1, 4: 0} {
		if got := quotaWarnings(quota, 4); len(got) != want {
			t.Errorf("a quota of %g gives %v", quota, got)
		}
	}
}
