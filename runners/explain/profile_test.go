package explain

import (
	"slices"
	"testing"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

func TestJMHsLoopIsBlamedUnderItsBenchmarksName(t *testing.T) {
	loop, helper := hotspots.Frame{Name: "my.app.jmh_generated.Bench_is_prime_jmhTest.is_prime_avgt_jmhStub"}, hotspots.Frame{Name: "my.app.Primes.sieve"}
	benchmark := hotspots.Frame{Name: "my.app.Bench.is_prime"}
	for _, frames := range [][]hotspots.Frame{{loop, benchmark, helper}, {loop, helper}} {
		if got := asBenchmark(frames); !slices.Equal(got, []hotspots.Frame{benchmark, helper}) {
			t.Errorf("got %v", got)
		}
	}
}
