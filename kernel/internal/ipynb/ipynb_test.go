package ipynb_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// executed is an older notebook: it has no cell ids, and text in both forms.
const executed = `{
 "nbformat": 4, "nbformat_minor": 2, "metadata": {"mine": 1},
 "cells": [
  {"cell_type": "markdown", "metadata": {}, "source": ["# In C#\r\n", "\r\n", "名前"]},
  {"cell_type": "raw", "metadata": {}, "source": "left out"},
  {"cell_type": "code", "metadata": {}, "execution_count": 1, "source": "%ab a b", "outputs": [
   {"output_type": "stream", "name": "stdout", "text": ["10%\r", "\u001b[1m100%\u001b[0m\n"]},
   {"output_type": "display_data", "metadata": {"perfnb_aside": true}, "data": {"text/plain": "progress"}},
   {"output_type": "stream", "name": "stderr", "text": "done\r\n"},
   {"output_type": "display_data", "metadata": {}, "data": {"text/plain": ["ignored"],
    "application/vnd.perfnb+json": {"scorecard": {"verdict": "PASS", "finding": "f", "hypotheses": []}}}},
   {"output_type": "display_data", "metadata": {}, "data": {"text/markdown": ["*a*\n", "b"]}}
  ]}
 ]
}`

func parse(t *testing.T, text string) *ipynb.Notebook {
	t.Helper()
	notebook, err := ipynb.Parse("n.ipynb", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return notebook
}

func TestANotebookBecomesTheSameReportHoweverItWasSaved(t *testing.T) {
	want := []report.Part{
		{Markdown: "名前"},
		{Code: "%ab a b", Blocks: []report.Block{
			{Listing: &report.Listing{Panes: []report.Pane{{Text: "100%\ndone"}}}},
			{Scorecard: &report.Scorecard{Verdict: report.Pass, Finding: "f", Hypotheses: []report.Score{}}},
			{Prose: &report.Prose{Markdown: "*a*\nb"}},
		}},
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(executed)
	rewritten, err := parse(t, executed).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{executed, "\ufeff" + executed, strings.ReplaceAll(executed, "\n", "\r\n"), wide, string(rewritten)} {
		doc := parse(t, text).Document()
		if diff := cmp.Diff(want, doc.Parts); diff != "" || doc.Title != "In C#" || doc.Failure != "" {
			t.Errorf("title %q, failure %q, parts:\n%s", doc.Title, doc.Failure, diff)
		}
	}
}

func TestAnErrorOrADamagedBlockVoidsTheVerdict(t *testing.T) {
	for _, output := range []string{
		`{"output_type": "error", "ename": "Error", "evalue": "broke", "traceback": []}`,
		`{"output_type": "display_data", "data": {"application/vnd.perfnb+json": {"scorecard": 7}}}`,
	} {
		doc := parse(t, strings.Replace(executed, `"outputs": [`, `"outputs": [`+output+",", 1)).Document()
		if verdict, _ := doc.Verdict(); verdict != "" || !strings.HasPrefix(doc.Failure, "cell 3 failed") {
			t.Errorf("%s gave the verdict %q and the failure %q", output, verdict, doc.Failure)
		}
	}
}

func TestWritingGivesEachCellAnIDOfItsOwn(t *testing.T) {
	cells := []ipynb.Cell{ipynb.Code("a"), ipynb.Code("b"), ipynb.Code("c"), ipynb.Code("d")}
	cells[0].ID, cells[2].ID, cells[3].ID = "cell-2", "cell-2", "not valid"
	data, err := ipynb.New(cells...).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, cell := range parse(t, string(data)).Cells {
		ids = append(ids, cell.ID)
	}
	if diff := cmp.Diff([]string{"cell-2", "cell-3", "cell-4", "cell-5"}, ids); diff != "" {
		t.Error(diff)
	}
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "n.ipynb:1",
		"{\n\"cells\": [\n<<<<<<< HEAD\n": "n.ipynb:3",
		`[1]`:                             "JSON array",
		`{"results": []}`:                 "not a notebook",
		`{"nbformat": 3}`:                 "nbconvert",
		`{"nbformat": 4}`:                 "no list of cells",
		`{"nbformat": 4, "cells": [{}]}`:  "cell 1",
		"{\n\"cells\": \"caf\xe9\"}":      "n.ipynb:2",
	} {
		if _, err := ipynb.Parse("n.ipynb", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
	path := filepath.Join(t.TempDir(), "vast.ipynb")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, 1<<30); err != nil {
		t.Fatal(err)
	}
	if _, err := ipynb.Read(path); err == nil || !strings.Contains(err.Error(), "512 MiB") {
		t.Errorf("a vast file gave %v", err)
	}
}

func TestTheTitleIsTheHeadingsWords(t *testing.T) {
	for heading, want := range map[string]string{
		"Is `a*b<c>` **really** [faster](x)?": "Is a*b<c> really faster?",
		`sleep\_a \| \<b\> \& 名前`:             "sleep_a | <b> & 名前",
		"`List` or List<T>":                   "List or List<T>",
	} {
		if got := ipynb.New(ipynb.Markdown("# " + heading)).Document().Title; got != want {
			t.Errorf("%s became %q, want %q", heading, got, want)
		}
	}
	if got := ipynb.Stem("a/My.Study.IPYNB"); got != "My.Study" {
		t.Errorf("the stem is %q", got)
	}
}
