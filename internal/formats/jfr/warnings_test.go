package jfr

import (
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

func TestTheWarningOfNativeCodeSaysWhichThreadsItCounts(t *testing.T) {
	c := newCollector()
	c.profile.Add(hotspots.Sample{Kind: hotspots.CPU, Thread: "worker", Count: 100})
	c.native[nativeCall{"Net.accept", "listener"}], c.native[nativeCall{"Zip.inflate", "worker"}] = 90, 3
	const want = `Over all of the JVM's threads it had 93 samples, 90 of them in Net.accept on the thread "listener".`
	if got := c.finish().Profile.Warnings; len(got) != 1 || !strings.HasSuffix(got[0].Message, want) {
		t.Errorf("got %v", got)
	}
}
