package command

import (
	"time"

	"github.com/prometheus/procfs"

	"github.com/perfnb/perfnb/runners/process"
)

// treeUsage returns what the descendants of some processes have used so far. User holds all their
// CPU time, with that of the children that they waited for.
func treeUsage(roots []int) (usage process.Usage) {
	all, _ := procfs.AllProcs() // Without /proc, a server's use is not reported.
	children := map[int][]procfs.ProcStat{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	for i := 0; i < len(roots); i++ {
		for _, stat := range children[roots[i]] {
			roots = append(roots, stat.PID)
			usage.User += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * statTick
			if p, err := procfs.NewProc(stat.PID); err == nil {
				status, _ := p.NewStatus() // It may just have ended.
				usage.PeakMemory = max(usage.PeakMemory, int64(status.VmHWM))
			}
		}
	}
	return usage
}
