package html_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/exports/testdata/sample"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/echarts"
)

// tab is a page in a Chromium that can resolve no host.
type tab struct {
	*testing.T
	ctx context.Context
	// problems returns the errors and warnings on the console so far.
	problems func() []string
}

func startBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Need(t, "chromium")), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Getuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func open(browser context.Context, t *testing.T, markup string, width int64, scripts bool) *tab {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(markup), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := chromedp.NewContext(browser)
	t.Cleanup(cancel)
	b := &tab{T: t, ctx: ctx}
	_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !scripts})
	b.check(err)
	messages := chromedp.Console(ctx)
	b.check(chromedp.Do(ctx, chromedp.EmulateViewport(width, 700), chromedp.Navigate("file://"+path)))
	b.problems = func() (problems []string) {
		b.eval(`console.log("end")`)
		for message, err := range messages {
			if b.check(err); message.Text == "end" {
				break
			}
			problems = append(problems, message.String())
		}
		return problems
	}
	return b
}

func (b *tab) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// eval returns an expression's value as text. In it, shown(selector) lists the
// elements that a reader can see.
func (b *tab) eval(expression string) string {
	b.Helper()
	const shown = `const shown = s => [...document.querySelectorAll(s)].filter(e => e.checkVisibility());`
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(() => {"+shown+" return String("+expression+")})()"))
	b.check(err)
	return value
}

// expect waits for an expression to have a value.
func (b *tab) expect(expression string, want any) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); b.eval(expression) != fmt.Sprint(want); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("%s is %s, want %v; console: %q", expression, b.eval(expression), want, b.problems())
		}
	}
}

func (b *tab) expectQuiet() {
	b.Helper()
	if problems := b.problems(); len(problems) > 0 {
		b.Errorf("console: %q", problems)
	}
}

func (b *tab) emulate(media emulation.SetEmulatedMediaParams) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media)
	b.check(err)
}

// hover points at the centre of the element that an expression gives.
func (b *tab) hover(element string) {
	b.Helper()
	b.eval(element + `.scrollIntoView({block: "center"})`)
	var x, y float64
	_, err := fmt.Sscanf(b.eval(`(r => [r.x + r.width/2, r.y + r.height/2])(`+element+`.getBoundingClientRect())`), "%f,%f", &x, &y)
	b.check(err)
	b.check(chromedp.Do(b.ctx, chromedp.MouseEvent("mouseMoved", x, y)))
}

const (
	// A chart turns interactive only near the window, so waiting for it scrolls.
	scrollOn = `void shown(".pn-chart:not(.pn-drawn)")[0]?.scrollIntoView() ?? `
	// Both count the charts that have marks in a series' colour.
	staticCharts = `shown("svg.pn-static").filter(s => s.querySelector('g[color] :is(circle, path, rect)')).length`
	liveCharts   = scrollOn + `shown(".pn-live svg").filter(s => s.querySelector('path:is([fill="#2f7fd0"], [stroke="#2f7fd0"])')).length`
	firstRow     = `shown(".pn-table tbody tr")[0].cells[0].textContent`
	rowsShown    = `shown(".pn-table tbody tr").length`
)

func TestInABrowserWithoutANetwork(t *testing.T) {
	testenv.Need(t, "npm")
	library, err := echarts.Library(t.Context())
	if err != nil {
		testenv.Missing(t, fmt.Sprintf("ECharts (%v)", err))
	}
	browser := startBrowser(t)
	whole, charts := page(t, sample.Notebook(), library), len(sample.Charts())

	t.Run("charts are interactive, and static in print", func(t *testing.T) {
		b := open(browser, t, whole, 1280, true)
		b.expect(liveCharts, charts)
		b.expect(staticCharts, 0)
		b.hover(`document.querySelector('.pn-live path[fill="#009e73"]')`)
		b.expect(`["faster: 1.56 (1.45 to 1.7)", "8 rounds"].every(s => document.body.innerText.includes(s))`, true)
		b.eval(`shown(".pn-legend button").find(e => e.textContent == "slower").click()`)
		b.expect(`shown('.pn-live path:is([fill="#dd5416"], [stroke="#dd5416"])').length`, 0)
		b.eval(`echarts.getInstanceByDom(shown("[_echarts_instance_]")[2]).dispatchAction({type: "dataZoom", start: 80, end: 90})`)
		b.expect(`["43,000", "2.05"].every(s => shown(".pn-live")[2].textContent.includes(s))`, true)
		b.emulate(emulation.SetEmulatedMediaParams{Media: "print"})
		b.expect(staticCharts, charts)
		b.expect(liveCharts, 0)
		b.expectQuiet()
	})

	t.Run("without JavaScript charts are drawn and rows unfold", func(t *testing.T) {
		b := open(browser, t, whole, 1280, false)
		b.expect(staticCharts, charts)
		b.expect(rowsShown, 25)
		b.eval(`shown(".pn-more summary")[0].click()`)
		b.expect(rowsShown, 40)
		b.expect(`shown(".pn-code pre, .pn-detail li").length`, 0)
		b.eval(`shown(".pn-code summary")[0].click()`)
		b.expect(`shown(".pn-code pre")[0].textContent`, sample.Notebook().Parts[1].Code)
		b.expectQuiet()
	})

	t.Run("without the library charts stay static", func(t *testing.T) {
		b := open(browser, t, page(t, sample.Notebook(), nil), 1280, true)
		b.expect(staticCharts, charts)
		b.expect(`shown(".pn-filter").length`, 1)
	})

	t.Run("it follows dark mode and fits a phone", func(t *testing.T) {
		b := open(browser, t, whole, 360, true)
		b.expect(liveCharts, charts)
		b.expect(`document.documentElement.scrollWidth <= innerWidth`, true)
		b.expect(`shown(".pn-results td").every(e => e.getBoundingClientRect().right <= innerWidth)`, true)
		const dark = `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 64`
		b.expect(dark, false)
		b.emulate(emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
		b.expect(dark, true)
		b.eval(`shown(".pn-theme")[0].click()`)
		b.expect(dark, false)
	})

	notebook := func(blocks []report.Block) string {
		// The library comes twice, between outputs, on a page with a module loader.
		return `<!DOCTYPE html><meta charset="utf-8"><script>function define() {}; define.amd = {}</script>` +
			fragments(t, blocks[:len(blocks)/2]) + html.Library(library) + html.Library(library) + fragments(t, blocks[len(blocks)/2:])
	}
	for name, markup := range map[string]string{"page": whole, "notebook": notebook(sample.Notebook().Blocks())} {
		t.Run("folded rows sort by value and filter in a "+name, func(t *testing.T) {
			b := open(browser, t, markup, 1280, true)
			b.expect(liveCharts, charts)
			b.expect(`shown(".pn-filter").length`, 1)
			// By text, "1.25 µs/op" would come before "450 ns/op".
			for _, want := range []string{"Decode size=39", "Decode size=38", "Decode size=39"} {
				b.eval(`shown(".pn-table th")[1].click()`)
				b.expect(firstRow, want)
				b.expect(rowsShown, 25)
			}
			b.eval(`Object.assign(shown(".pn-filter input")[0], {value: "SIZE=0 faster"}).dispatchEvent(new Event("input"))`)
			b.expect(firstRow, "Decode size=0")
			b.expect(rowsShown, 1)
			b.expectQuiet()
		})
	}

	t.Run("an author's chart runs and loads nothing of its own", func(t *testing.T) {
		const markup = `<img src=x onerror='console.error(1)'>`
		option := `{"title": {"text": "go", "link": "javascript:console.error(1)"}, "tooltip": {"formatter": "` + markup + `"},
			"series": [{"type": "pie", "data": [{"name": "` + markup + `", "value": 1, "itemStyle": {"color": "#123456"}}], "radius": "100%", "label": {"position": "center"}},
			{"type": "graph", "layout": "circular", "symbol": "image://missing.png", "data": [{"name": "a"}]}]}`
		b := open(browser, t, page(t, report.Generate("Own", []report.Block{{Table: &report.Table{}, ECharts: []byte(option)}}), library), 1280, true)
		b.expect(`shown(".pn-canvas text").some(e => e.textContent == "`+markup+`")`, true)
		b.expect(`shown(".pn-table").length`, 0)
		b.hover(`document.querySelector('.pn-canvas path[fill="#123456"]')`)
		b.expect(`document.querySelectorAll(".pn-canvas :is(img, image, a)").length`, 0)
		b.expectQuiet()
	})

	t.Run("odd data draws without an error", func(t *testing.T) {
		b := open(browser, t, page(t, report.Generate("Odd", sample.OddCharts()), library), 1280, true)
		b.expect(scrollOn+`shown(".pn-drawn").length`, len(sample.OddCharts()))
		b.expectQuiet()
	})

	t.Run("names come out as typed", func(t *testing.T) {
		const marker = "MARKER"
		names := append([]string{marker}, sample.Awkward...)
		doc := &report.Document{Title: strings.Join(names[1:5], " ")}
		for _, name := range names {
			part := sample.Named(name).Parts[0]
			part.Markdown = "NEXT"
			doc.Parts = append(doc.Parts, part)
		}
		for _, scripts := range []bool{true, false} {
			b := open(browser, t, page(t, doc, library), 1280, scripts)
			if scripts {
				b.expect(liveCharts, len(names))
			}
			b.expect(`shown("h1")[0].textContent`, doc.Title)
			parts := strings.Split(b.eval(`shown("main")[0].innerText`), "NEXT")[1:]
			places := strings.Count(parts[0], marker)
			for i, name := range names {
				if n := strings.Count(parts[i], name); n != places || places < 30 {
					t.Errorf("scripts %v: %q is in %d places of %d:\n%s", scripts, name, n, places, parts[i])
				}
			}
			if scripts {
				i := slices.Index(names, "</script><b>")
				b.hover(fmt.Sprintf(`shown('.pn-live path[fill="#2f7fd0"]')[%d]`, i))
				b.expect(`shown("[_echarts_instance_] b").map(e => e.textContent)`, names[i])
			}
			b.expectQuiet()
		}
	})
}
