//go:build bench

package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// The rows sleep from 10 to 60 ms, for the 16 rounds that a standard run budgets.
func TestTargetTwoNodesTakeAtMostSixTenthsOfOneHostsTime(t *testing.T) {
	l := newLab(t, 2)
	var times []string
	for row := range 200 {
		times = append(times, fmt.Sprintf("%.5f", 0.010+0.00025*float64(row)))
	}
	took := func(flags ...string) time.Duration {
		start := time.Now()
		l.perfnb([]string{"ab", "sleep {s}", "sleep {s} 0", "--param", "s=" + strings.Join(times, ","), "--rounds", "16", "-o", "out"}, flags...).ends(0)
		return time.Since(start)
	}
	alone, shared := took(), took("--on", "slurm")
	ratio := shared.Seconds() / alone.Seconds()
	t.Logf("one host %s, two nodes %s: %.3f", alone.Round(time.Second), shared.Round(time.Second), ratio)
	if ratio > 0.6 {
		t.Error("the target is at most 0.6")
	}
}
