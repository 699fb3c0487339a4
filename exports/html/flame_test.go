package html_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/exports/testdata/sample"
)

const (
	status   = `shown(".pn-status")[0]?.innerText.replace(/\s+/g, " ")`
	site     = `shown("b + .pn-count")[0].textContent`
	hotSpots = `shown('[aria-label="Methods"] tbody tr')`
	calls    = `shown('[aria-label="Call tree"] tbody tr')`
	// widths gives the percent of the graph that each box of the sample's leaf takes.
	widths = `shown(".pn-box").filter(e => e.textContent == "lex").map(e => Math.round(100 * e.offsetWidth / e.parentNode.offsetWidth))`
)

func box(label string) string {
	return fmt.Sprintf(`shown(".pn-box").find(e => e.textContent == %q)`, label)
}

func (b *tab) search(words string) {
	b.eval(fmt.Sprintf(`Object.assign(shown(".pn-tools input")[0], {value: %q}).dispatchEvent(new Event("input"))`, words))
}

func (b *tab) press(keys ...string) {
	b.Helper()
	b.check(chromedp.Do(b.ctx, chromedp.KeyEvent(strings.Join(keys, ""))))
}

func TestFlameGraphInABrowser(t *testing.T) {
	browser := startBrowser(t)
	pageOf := func(blocks []report.Block) string {
		return page(t, &report.Document{Parts: []report.Part{{Blocks: blocks}}}, nil)
	}
	whole := pageOf(sample.Profile("lex"))
	notebook := `<!DOCTYPE html><meta charset="utf-8">` + html.Library(nil) + fragments(t, sample.Profile("lex"))

	for name, markup := range map[string]string{"page": whole, "notebook": notebook} {
		t.Run("the graph and its tables are linked in a "+name, func(t *testing.T) {
			b := open(browser, t, markup, 1280, true)
			b.expect(widths, "40,20")
			b.hover(box("parse"))
			b.expect(status, "parse total 50.0% interval 46.9–53.1% self 10.0% time 500 ms")
			b.eval(box("parse") + ".click()")
			b.expect(widths, 80)
			b.expect(`shown(".pn-rows [aria-current]").map(row => row.cells[0].innerText.slice(-5))`, "parse,parse")

			b.eval(hotSpots + "[0].click()")
			b.expect(site, "lex: call site 1 of 2")
			b.eval(`shown('[title="Next call site"]')[0].click()`)
			b.expect(widths, "40,20")
			b.expect(calls+`.find(row => row.ariaCurrent).cells[1].textContent`, "20.0%")

			b.search("RELAY")
			b.expect(`shown(".pn-count")[0].textContent`, "30.0% of the graph")
			b.expect(hotSpots+".length", 1)
			b.eval(`shown(".pn-folded.pn-found")[0].click()`)
			b.expect(`shown(".pn-found").length`, 30)
			b.search("")

			b.eval(`Object.assign(shown("select")[0], {value: "main"}).dispatchEvent(new Event("change"))`)
			b.expect(widths, "57,29")
			b.expect(hotSpots+"[0].cells[1].textContent", "85.7%")
			b.expectQuiet()
		})
	}

	t.Run("the keyboard reaches everything", func(t *testing.T) {
		b := open(browser, t, whole, 1280, true)
		b.expect(widths, "40,20")
		b.eval(`shown(".pn-graph")[0].focus()`)
		b.press(kb.ArrowDown, kb.ArrowDown, kb.ArrowDown, kb.ArrowRight, kb.Enter)
		b.expect(widths, 100)
		b.press(kb.Escape)
		b.expect(widths, "40,20")
		b.eval(hotSpots + `.find(row => row.tabIndex == 0).focus()`)
		b.press(kb.ArrowDown, kb.Enter)
		b.expect(site, "compress: call site 1 of 1")
		b.eval(calls + `.find(row => row.tabIndex == 0).focus()`)
		b.press(kb.ArrowUp, kb.ArrowUp, kb.ArrowUp, kb.ArrowUp, kb.ArrowLeft)
		b.expect(calls+".length", 2)
		b.press(kb.ArrowRight)
		b.expect(calls+".length", 5)
		b.expectQuiet()
	})

	t.Run("a change shows without its colour, on a phone and on paper", func(t *testing.T) {
		b := open(browser, t, pageOf(sample.Difference("lex")), 360, true)
		b.expect(`shown(".pn-box").map(e => e.textContent).filter(text => /[▲▼]/.test(text))`, "▲ main,▲ run,▲ print,▲ lex")
		b.expect(`document.documentElement.scrollWidth <= innerWidth`, true)
		b.emulate(emulation.SetEmulatedMediaParams{Media: "print"})
		b.expect(`[shown(".pn-box").length, shown("svg text").some(e => e.textContent == "▲ print"), `+firstRow+`]`, "0,true,lex")
		b.expectQuiet()
	})

	t.Run("without JavaScript it is static", func(t *testing.T) {
		b := open(browser, t, whole, 1280, false)
		b.expect(`[shown("svg text").filter(e => e.textContent == "lex").length, `+firstRow+`]`, "2,lex")
	})

	t.Run("names come out as typed, and odd data draws", func(t *testing.T) {
		var blocks []report.Block
		for _, name := range sample.Awkward {
			blocks = append(blocks, sample.Profile(name)[1])
		}
		b := open(browser, t, pageOf(slices.Concat(blocks, sample.OddFlames())), 1280, true)
		for i, name := range sample.Awkward {
			within := fmt.Sprintf(`shown(".pn-profile")[%d]`, i)
			b.expect(`void `+within+`.scrollIntoView() ?? `+within+`.matches(".pn-started")`, true)
			b.eval(within + `.querySelector(".pn-rows tbody tr").click()`)
			b.expect(within+`.querySelector(".pn-chosen").textContent`, name)
		}
		b.expect(`void shown(".pn-profile").at(-1).scrollIntoView() ?? shown(".pn-linked").length`, len(sample.Awkward)+2)
		b.expectQuiet()
	})

	t.Run("a million deep samples make a small page that says what it left out", func(t *testing.T) {
		markup := pageOf(sample.HugeProfile())
		if len(markup) > 2<<20 {
			t.Errorf("the page has %d bytes", len(markup))
		}
		b := open(browser, t, markup, 1280, true)
		b.expect(`["1,000,000 CPU samples", "Left out: ", "Long chains", "Click one"].every(s => document.body.innerText.includes(s))`, true)
		b.eval(hotSpots + "[0].click()")
		b.expect(`shown(".pn-chosen.pn-cursor").length`, 1)
		b.expect(`document.querySelectorAll("*").length < 20000`, true)
		b.expectQuiet()
	})
}
