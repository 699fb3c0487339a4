// Package junit writes a report's verdicts as JUnit XML, which CI systems show as tests.
package junit

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

type counts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type suites struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suites []*suite `xml:"testsuite"`
}

type suite struct {
	counts
	Cases []testCase `xml:"testcase"`
}

type testCase struct {
	Class string `xml:"classname,attr"`
	Name  string `xml:"name,attr"`
	// Problem is an element named for the outcome. A case that passes has only Output.
	Problem *problem
	Output  string `xml:"system-out,omitempty"`
}

type problem struct {
	XMLName xml.Name
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// outcome is the name of a problem's element.
type outcome string

const (
	passed  outcome = ""
	failed  outcome = "failure"
	skipped outcome = "skipped"
	stopped outcome = "error"
)

// Write writes a suite for each experiment that has a verdict. Its cases are the verdict,
// each hypothesis, and each row that a hypothesis speaks of. What is inconclusive is
// skipped, and so is a failure that does not count. A run that stopped is an error.
func Write(w io.Writer, doc *report.Document) error {
	all := &suites{counts: counts{Name: content.Line(doc.Title)}}
	if doc.Failure != "" {
		all.Suites = append(all.Suites, &suite{counts: counts{Name: "run"}})
		all.add("run", "finished", stopped, doc.Failure)
	}
	for _, e := range content.Experiments(doc.Blocks()) {
		if e.Scorecard.Verdict != "" {
			all.addExperiment(e)
		}
	}
	data, err := xml.MarshalIndent(all, "", " ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}

func (all *suites) addExperiment(e *content.Experiment) {
	card, name := e.Scorecard, content.Line(cmp.Or(e.Name, "report"))
	all.Suites = append(all.Suites, &suite{counts: counts{Name: name}})
	judge := func(good, bad bool) outcome {
		switch {
		case good:
			return passed
		case bad && !card.Exploratory:
			return failed
		}
		return skipped
	}
	all.add(name, "verdict", judge(card.Verdict == report.Pass, card.Verdict == report.Fail),
		show.Join(" ", append([]string{string(card.Verdict) + ":", card.Finding}, content.Caveats(card)...)...))
	for _, h := range card.Hypotheses {
		refuted := h.Result == report.Refuted
		all.add(name, h.ID, judge(h.Result == report.Holds, refuted), show.Join(" ", string(h.Result)+":", h.Statement, h.Evidence, h.Late))
		for _, row := range h.Rows {
			text := string(row.Result)
			if x, ok := e.Ratio(row); ok {
				text += fmt.Sprintf(": speedup %s (%s), from %s to %s", x.SpeedupText(), x.IntervalText(),
					report.Quantity(float64(x.Base.Mean), x.Unit), report.Quantity(float64(x.Head.Mean), x.Unit))
			}
			all.add(name+"."+h.ID, fmt.Sprintf("%s (%s on %s)", row.Row, row.Metric, row.Arm), judge(row.Result == report.Holds, refuted && row.Result == report.Refuted), text)
		}
	}
}

// add adds a case to the last suite.
func (all *suites) add(class, name string, o outcome, text string) {
	s, c := all.Suites[len(all.Suites)-1], testCase{Class: content.Line(class), Name: content.Line(name)}
	if text = content.Line(text); o == passed {
		c.Output = text
	} else {
		c.Problem = &problem{xml.Name{Local: string(o)}, text, text}
	}
	s.Cases = append(s.Cases, c)
	for _, n := range []*counts{&all.counts, &s.counts} {
		n.Tests++
		switch o {
		case failed:
			n.Failures++
		case skipped:
			n.Skipped++
		case stopped:
			n.Errors++
		}
	}
}
