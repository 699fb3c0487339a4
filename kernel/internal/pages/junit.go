package pages

import (
	"encoding/xml"
	"fmt"

	"github.com/perfnb/perfnb/analysis/report"
)

// JUnit checks that each test case passes, fails or is skipped as its verdict, hypothesis or row says.
func JUnit(data []byte, doc *report.Document) []Fault {
	var file struct {
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
			Skipped *struct{} `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	var found faults
	if err := xml.Unmarshal(data, &file); err != nil {
		found.add("", "cannot be read: %v", err)
		return found
	}
	want := testCases(doc)
	if len(want) != len(file.Cases) {
		found.add("", "has %s, and the data gives %d", report.Plural(len(file.Cases), "test case"), len(want))
		return found
	}
	for i, c := range file.Cases {
		fails := c.Failure != nil || c.Error != nil
		if got := (testCase{say(c.Name), !fails && c.Skipped == nil, fails}); got != want[i] && len(found) < maxFaults {
			found.add(fmt.Sprint(got), "has a test case %.160q that the data does not give", c.Name)
		}
	}
	return found
}

type testCase struct {
	name          phrase
	passes, fails bool
}

func testCases(doc *report.Document) (cases []testCase) {
	if doc.Failure != "" {
		cases = append(cases, testCase{say("finished"), false, true})
	}
	for _, block := range doc.Blocks() {
		card := block.Scorecard
		if card == nil || card.Verdict == "" {
			continue
		}
		cases = append(cases, testCase{say("verdict"), card.Verdict == report.Pass, card.Verdict == report.Fail && !card.Exploratory})
		for _, h := range card.Hypotheses {
			fails := h.Result == report.Refuted && !card.Exploratory
			cases = append(cases, testCase{say(h.ID), h.Result == report.Holds, fails})
			for _, row := range h.Rows {
				cases = append(cases, testCase{say(row.Row, row.Metric, "on", row.Arm), row.Result == report.Holds, fails && row.Result == report.Refuted})
			}
		}
	}
	return cases
}
