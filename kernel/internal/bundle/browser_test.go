package bundle

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/echarts"
)

// browse runs a script of testdata/browser on a bundle's page, and returns what it prints.
func browse(t *testing.T, script, browser, bundle string) string {
	t.Helper()
	modules := filepath.Join(testenv.Root(), ".tools", "browser", "node_modules")
	if _, err := os.Stat(modules); err != nil {
		testenv.Missing(t, "Puppeteer")
	}
	cmd := exec.CommandContext(t.Context(), testenv.Need(t, "node"), filepath.Join("testdata", "browser", script),
		testenv.Need(t, browser), filepath.Join(bundle, htmlFile), t.TempDir())
	cmd.Env = append(os.Environ(), "NODE_PATH="+modules, "HOME="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func needCharts(t *testing.T) {
	t.Helper()
	testenv.Need(t, "npm")
	if _, err := echarts.Library(t.Context()); err != nil {
		testenv.Missing(t, "ECharts ("+err.Error()+")")
	}
}

func TestAReviewerFindsTheirWayInEachBrowser(t *testing.T) {
	needCharts(t)
	testenv.Need(t, "pdftotext")
	dir := fresh(t, gated(t, 0, 0.8, 0.08, 1.5, 0.7, 0.6, 3, 0.5, 0.55, 0.65))
	for _, browser := range []string{"chromium", "firefox-esr"} {
		t.Run(browser, func(t *testing.T) { browse(t, "reviewer.js", browser, dir) })
	}
}
