//go:build bench

package kernel_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/perfnb/perfnb/internal/testenv"
)

// bareGonb starts the pinned gonb on its own, with its default settings.
func bareGonb(t *testing.T) *notebook {
	t.Helper()
	bin := t.TempDir()
	runIn(t, testenv.Root(), "go", "build", "-o", bin, "github.com/janpfeifer/gonb", "golang.org/x/tools/cmd/goimports").expect(t, 0)
	path := "PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH")
	return start(t, t.TempDir(), []string{filepath.Join(bin, "gonb"), "-kernel", "{connection_file}"}, []string{path})
}

// race times two cells in alternating order, and returns the medians in seconds.
// A Go cell must differ each time, or Go would reuse the earlier build.
func race(t *testing.T, rounds int, cells ...func()) (ours, peer float64) {
	t.Helper()
	var times [2]stats.Float64Data
	for round := range rounds + 2 {
		for turn := range 2 {
			side := (turn + round) % 2
			started := time.Now()
			cells[side]()
			if round >= 2 {
				times[side] = append(times[side], time.Since(started).Seconds())
			}
		}
	}
	ours, _ = times[0].Median()
	peer, _ = times[1].Median()
	return ours, peer
}

func TestTargetAMagicAnswersTwentyTimesSoonerThanAGoCell(t *testing.T) {
	kernel, peer := open(t, t.TempDir()), bareGonb(t)
	kernel.run("%ab --name pair --rounds 10 'sleep 0.01' 'sleep 0.005'")
	// The peer gets the versions that we pin, and needs no download.
	peer.run(fmt.Sprintf("!*cp '%[1]s/go.mod' '%[1]s/go.sum' .\n%%noautoget", testenv.Root()))
	magic, cell := race(t, 12,
		func() { contains(t, kernel.run("%compare pair:base pair:head").shown, "speedup") },
		func() {
			peer.run(fmt.Sprintf(`import (
	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/montanaflynn/stats"
	"github.com/xuri/excelize/v2"
)
%%%%
mean, _ := stats.Mean([]float64{1, %d})
book := excelize.NewFile()
book.SetCellValue("Sheet1", "A1", mean)
book.Write(io.Discard)
charts.NewBar().Render(io.Discard)`, time.Now().UnixNano()))
		})
	t.Logf("%%compare %.1f ms, bare gonb cell %.0f ms: %.0f times sooner", 1000*magic, 1000*cell, cell/magic)
	if cell/magic < 20 {
		t.Error("the target is 20 times")
	}
}

func TestTargetRelayingAddsAtMostATenthToAGoCell(t *testing.T) {
	trivial := func(n *notebook) func() {
		return func() { n.run(fmt.Sprintf("%%%%\nfmt.Println(%d)", time.Now().UnixNano())) }
	}
	relayed, bare := race(t, 30, trivial(open(t, t.TempDir())), trivial(bareGonb(t)))
	t.Logf("relayed %.0f ms, bare gonb %.0f ms: ratio %.2f", 1000*relayed, 1000*bare, relayed/bare)
	if relayed/bare > 1.10 {
		t.Error("the target is a ratio of 1.10")
	}
}

func TestTargetAnInterruptEndsTheTreeWithinTwoSeconds(t *testing.T) {
	cells := maps.Clone(stallCells)
	cells["deaf"] = "%%\nsignal.Ignore(os.Interrupt)\nexec.Command(\"sleep\", \"3600\").Run()"
	for name, cell := range cells {
		n := open(t, stallFolder(t))
		running := n.submit(cell)
		tree := sleepers(t, n.process.Pid)
		started := time.Now()
		n.interrupt()
		n.await(running)
		expectGone(t, tree)
		took := time.Since(started)
		t.Logf("%s cell: %v", name, took.Round(time.Millisecond))
		if took > 2*time.Second {
			t.Error("the target is 2 s")
		}
	}
}
