package kernel_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/notebooks"
)

func TestTheInstalledBinaryRunsQuickstartInAnEmptyFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// A busy host may leave the control undecided, but must never refute the claims.
	r := runIn(t, dir, perfnb, "run", "quickstart", "--effort", "quick").expect(t, 0, 3)
	contains(t, r.stdout, "Verdict: ", "Time for each field")
	contains(t, r.stderr, filepath.Join("quickstart-report", "report.html"))
	runIn(t, dir, perfnb, "verify", "quickstart-report").expect(t, 0, 3)
	validate(t, executedIn(t, filepath.Join(dir, "quickstart-report")))
}

// TestQuickstartInJupyter measures once: `jupyter execute` reuses what
// JupyterLab stored, if that ran.
func TestQuickstartInJupyter(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	dir := filepath.Join(root, "perfnb-notebooks")
	t.Run("lab", func(t *testing.T) { quickstartInLab(t, root, dir) })
	t.Run("execute", func(t *testing.T) {
		data, _ := notebooks.Read("quickstart")
		path := filepath.Join(dir, "batch.ipynb")
		write(t, path, string(data))
		runIn(t, dir, testenv.Need(t, "jupyter"), "execute", "--inplace", "--startup_timeout=600", path).expect(t, 0)
		validate(t, path)
		executed, err := ipynb.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		if verdict, _ := executed.Document().Verdict(); verdict == "" {
			t.Error("the executed notebook has no verdict")
		}
	})
}

const pieCell = `import (
	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
)

%%
pie := charts.NewPie()
pie.AddSeries("time", []opts.PieData{{Name: "copying", Value: 3}, {Name: "collecting", Value: 1}})
nb.Chart(pie)`

func quickstartInLab(t *testing.T, root, dir string) {
	testenv.Need(t, "jupyter-lab")
	page := browse(t)
	write(t, filepath.Join(dir, "guard.ipynb"), "my edits")
	address := startLab(t, root)
	if got := read(t, filepath.Join(dir, "guard.ipynb")); got != "my edits" {
		t.Errorf("an edited copy was replaced by %.100q", got)
	}
	const (
		panel     = "[...jupyterapp.shell.widgets('main')].find(widget => widget.sessionContext)"
		connected = panel + "?.sessionContext?.session?.kernel?.status === 'idle'"
		drawn     = "document.querySelectorAll('.pn-chart.pn-drawn svg path').length > 10"
	)
	page.do(chromedp.EmulateViewport(1280, 5000), chromedp.Navigate(address))
	page.await(connected)
	page.eval("void jupyterapp.commands.execute('notebook:run-all-cells').then(() => window.finished = true)")
	page.await("document.querySelector('.perfnb-progress path[stroke-width]') || window.finished")
	page.eval("if (window.finished) throw Error('no intervals were drawn: ' + document.querySelector('.jp-Notebook').innerText)")
	page.keep("progress.png")
	page.await("window.finished")
	page.await(drawn)
	page.keep("executed.png")

	// A second run of every cell must still leave one copy of the chart library.
	page.eval("jupyterapp.commands.execute('notebook:run-all-cells')")

	// The author adds a formula, a pasted image, a chart and a quoted figure.
	add := func(kind, source string) {
		page.eval(fmt.Sprintf("%[1]s.content.model.sharedModel.addCell({cell_type: %[2]q, source: %[3]q, metadata: %[2]q == 'code' ? {trusted: true} : {}});"+
			"%[1]s.content.activeCellIndex = %[1]s.content.widgets.length - 1; %[1]s.content.scrollToItem(%[1]s.content.activeCellIndex)", panel, kind, source))
	}
	run := func() { page.eval("jupyterapp.commands.execute('notebook:run-cell')") }
	add("markdown", `It takes $O(n^2)$ steps. `)
	page.eval("jupyterapp.commands.execute('notebook:enter-edit-mode')")
	page.await(panel + ".content.activeCell.editor")
	page.eval(fmt.Sprintf(`{ const clipboardData = new DataTransfer();
		clipboardData.items.add(new File([Uint8Array.from(atob(%q), c => c.charCodeAt())], 'image.png', {type: 'image/png'}));
		%s.content.activeCell.node.querySelector('.cm-content').dispatchEvent(new ClipboardEvent('paste', {clipboardData, bubbles: true, cancelable: true})) }`,
		base64.StdEncoding.EncodeToString(picture(t)), panel))
	page.await(panel + ".content.activeCell.model.attachments.length")
	run()
	add("code", pieCell)
	run()
	page.await("[...document.querySelectorAll('.pn-replaced .pn-canvas text')].some(text => text.textContent == 'copying')")
	add("code", "%%prose\nQuoted: {{ speedup \"line\" \"fields=100\" }}.")
	run()
	page.keep("authored.png")

	page.eval(panel + ".context.save()")
	add("code", "%export -o out")
	run()
	page.eval("{ const said = JSON.stringify(" + panel + ".content.widgets.at(-1).model.outputs.toJSON());" +
		"if (!said.includes('Report written')) throw Error('%export said ' + said) }")
	exported := read(t, filepath.Join(dir, "out", "report.html"))
	contains(t, exported, "Time for each field", `href="quickstart.ipynb"`, "<msup>", `src="data:image/png;base64,`+base64.StdEncoding.EncodeToString(picture(t)), `class="pn-option"`, "copying")
	if quoted := regexp.MustCompile(`Quoted: (\S+×)\.`).FindStringSubmatch(exported); quoted == nil || !strings.Contains(exported, "line fields=100</a>: "+quoted[1]) {
		t.Errorf("the page quotes %q", quoted)
	}
	runIn(t, dir, perfnb, "verify", "out").expect(t, 0, 3)
	page.eval(panel + ".context.save()")
	saved := read(t, filepath.Join(dir, "quickstart.ipynb"))
	if copies := strings.Count(saved, "window.perfnbScan = "); copies != 1 {
		t.Errorf("the notebook holds %d copies of the chart library", copies)
	}

	page.do(chromedp.Reload())
	page.await(drawn)

	// Any change made outside Jupyter voids the notebook's signature.
	write(t, filepath.Join(dir, "stranger.ipynb"), strings.Replace(saved, "%export -o out", "%export -o elsewhere", 1))
	base, _, _ := strings.Cut(address, "/lab/")
	page.do(chromedp.Navigate(base + "/lab/workspaces/other/tree/perfnb-notebooks/stranger.ipynb"))
	page.await("[...document.querySelectorAll('.jp-OutputArea img')].some(image => image.naturalWidth > 300)")
	page.keep("untrusted.png")
	page.eval("if (window.perfnbScan) throw Error('an untrusted notebook ran a script')")
}

// startLab returns the address that `perfnb lab` prints, once that answers.
func startLab(t *testing.T, root string) (address string) {
	t.Helper()
	// The user's own settings must not open the server to everyone.
	config := t.TempDir()
	write(t, filepath.Join(config, "jupyter_server_config.json"), `{"IdentityProvider": {"token": ""}, "ServerApp": {"ip": "127.0.0.2"}}`)
	// On a slow host an autosave could race the test's own saves, and open a dialog.
	write(t, filepath.Join(config, "lab", "user-settings", "@jupyterlab", "docmanager-extension", "plugin.jupyterlab-settings"), `{"autosave": false}`)
	cmd := exec.Command(perfnb, "lab", root, "--no-browser", "--", "--expose-app-in-browser", "--LabApp.news_url=None",
		"--LabApp.extension_manager=readonly", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	var log strings.Builder
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), "JUPYTER_CONFIG_DIR="+config, "JUPYTER_DATA_DIR="+config), &log, time.Second
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if _ = cmd.Wait(); t.Failed() {
			t.Log(log.String())
		}
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	found := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/lab/tree/\S+quickstart\.ipynb\?token=\w+`).FindStringSubmatch(line)
	if found == nil {
		t.Fatalf("lab printed %q", line)
	}
	eventually(t, "JupyterLab", func() bool {
		response, err := http.Get(found[1] + "/api/contents")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusForbidden {
			t.Fatalf("without the token, the server answered %s", response.Status)
		}
		return true
	})
	return found[0]
}

// tab is a page in headless Chromium, which can reach only this machine.
type tab struct {
	*testing.T
	ctx context.Context
}

func browse(t *testing.T) tab {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Need(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return tab{t, ctx}
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func (p tab) eval(script string) {
	p.Helper()
	p.do(chromedp.Evaluate[chromedp.Void](script, chromedp.EvalAwaitPromise))
}

// await polls from outside, since JupyterLab changes its own address as it loads.
func (p tab) await(condition string) {
	p.Helper()
	for deadline := time.Now().Add(patience / 2); time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
		if met, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")")); met {
			return
		}
	}
	text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	p.Fatalf("never true: %s\n%s", condition, text)
}

// keep saves a screenshot, which `go test -artifacts` keeps.
func (p tab) keep(name string) {
	p.Helper()
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err != nil {
		p.Fatal(err)
	}
	write(p.T, filepath.Join(p.ArtifactDir(), name), string(image))
}
