package junit_test

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/junit"
)

func TestOnlyWhatCountsAgainstTheVerdictFails(t *testing.T) {
	card := func(name string, exploratory bool) report.Block {
		return report.Block{Experiment: name, Scorecard: &report.Scorecard{Verdict: report.Fail, Exploratory: exploratory, Hypotheses: []report.Score{{
			ID: "H1", Result: report.Refuted, Rows: []report.RowResult{
				{Row: "<a>\x1b", Metric: "time", Arm: "head", Result: report.Holds},
				{Row: "b", Metric: "time", Arm: "head", Result: report.Refuted},
				{Row: "c", Metric: "time", Arm: "head", Result: report.Undecided},
			},
		}}}}
	}
	doc := report.Generate("Title", []report.Block{card("main", false), card("side", true)})
	doc.Failure = "cell 3 failed"
	var text strings.Builder
	var file struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Skipped  int `xml:"skipped,attr"`
		Cases    []struct {
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	if err := junit.Write(&text, doc); err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal([]byte(text.String()), &file); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(file.Tests, file.Failures, file.Errors, file.Skipped)
	for _, c := range file.Cases {
		if c.Failure != nil {
			got += "; " + c.Name
		}
	}
	if got != "11 3 1 5; verdict; H1; b (time on head)" {
		t.Errorf("got %s from\n%s", got, &text)
	}
}
