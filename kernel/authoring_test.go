package kernel_test

import (
	"bytes"
	"image"
	"image/png"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

func picture(t *testing.T) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 40, 20))); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestTagsHideCodeButNoVerdict(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trials(t, dir)
	save(t, filepath.Join(dir, "n.ipynb"),
		ipynb.Code("const who = \"nobody\"\nvar times = 1").Tagged("parameters"),
		ipynb.Code("%%\nfmt.Println(strings.Repeat(who, times))"),
		ipynb.Code("!exit 1").Tagged("skip-execution"),
		ipynb.Markdown("A draft.").Tagged("remove-cell"),
		ipynb.Code("!echo OUTPUT-$((1+1)) # hidden code").Tagged("remove-input"),
		ipynb.Code("!echo HIDDEN-$((1+1)) # shown code").Tagged("remove-output"),
		ipynb.Code("%compare new.txt old.txt --fail-on slower").Tagged("remove-cell"),
		ipynb.Markdown("The gist.").Tagged("abstract"))
	runIn(t, dir, perfnb, "run", "n.ipynb", "-p", "who=ab", "-p", "times=3").expect(t, 1)
	for _, name := range []string{"report.html", "report.md"} {
		page := read(t, filepath.Join(dir, "n-report", name))
		contains(t, page, "ababab", "Code, not run", "OUTPUT-2", "shown code", "FAIL", "refuted")
		if !regexp.MustCompile(`(?s)The gist.*ababab`).MatchString(page) {
			t.Errorf("%s does not start with the abstract", name)
		}
		if found := regexp.MustCompile(`A draft|hidden code|HIDDEN-2|%compare`).FindString(page); found != "" {
			t.Errorf("%s shows %q", name, found)
		}
	}
	contains(t, runIn(t, dir, perfnb, "verify", "n-report").expect(t, 0, 1).stdout, "verifies")
	validate(t, executedIn(t, filepath.Join(dir, "n-report")))
	contains(t, runIn(t, dir, perfnb, "run", "n.ipynb", "-p", "times=a b").expect(t, 2).stderr, "not a Go value")
}

func TestImagesProseAndHypothesesReachThePages(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trials(t, dir)
	write(t, filepath.Join(dir, "art", "my plot.png"), string(picture(t)))
	cells := []ipynb.Cell{
		ipynb.Markdown("![A plot](art/my%20plot.png) ![Another](gone.png)"),
		ipynb.Code("%%hypotheses\nH1 claim \"It pays\": * faster\nH2 claim: * faster by 9x\nH3 claim: * no slower"),
		ipynb.Code("%compare old.txt new.txt"),
		ipynb.Code("%%prose\nIt went from {{ base \"new.txt against old.txt\" }}, and H2 is {{ result \"new.txt against old.txt\" \"H2\" }}."),
	}
	save(t, filepath.Join(dir, "n.ipynb"), cells...)
	contains(t, runIn(t, dir, perfnb, "run", "n.ipynb").expect(t, 1).stderr, "lacks the image gone.png of cell 1")
	text := read(t, filepath.Join(dir, "n-report", "report.md"))
	contains(t, text, "It went from 2.00 µs/op, and H2 is refuted.")
	if !regexp.MustCompile(`\| H1 \(claim\): It pays\. .*holds.*\n\| H2 \(claim\): .* at least 9× .*refuted`).MatchString(text) {
		t.Errorf("the hypotheses' cell lacks their results:\n%s", text)
	}
	if link := regexp.MustCompile(`!\[A plot\]\((.*?)\)`).FindStringSubmatch(text); link == nil || read(t, filepath.Join(dir, "n-report", link[1])) != string(picture(t)) {
		t.Errorf("the image is %q", link)
	}
	contains(t, read(t, filepath.Join(dir, "n-report", "report.html")), `<img src="data:image/png;base64,`)
	contains(t, runIn(t, dir, perfnb, "verify", "n-report").expect(t, 0, 1).stdout, "verifies")
	validate(t, executedIn(t, filepath.Join(dir, "n-report")))

	cells[3].Source = ipynb.Text(strings.Replace(string(cells[3].Source), ", and", "\n{{ speedup \"nwe\" }}", 1))
	save(t, filepath.Join(dir, "n.ipynb"), cells...)
	contains(t, runIn(t, dir, perfnb, "run", "n.ipynb").expect(t, 2).stderr, "cell 4", `line 3: no experiment is named "nwe"`)
}
