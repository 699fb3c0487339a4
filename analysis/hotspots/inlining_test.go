package hotspots

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// stretch is samples of one stack between two seconds of a recording. A frame ends
// in ! if it is compiled, and in * if it is inlined.
type stretch struct {
	stack       string
	count       int64
	first, last time.Duration
}

func recorded(stretches ...stretch) *Profile {
	p := New("p")
	for _, s := range stretches {
		var stack Stack
		for _, name := range strings.Fields(s.stack) {
			stack = p.Push(stack, p.Intern(Frame{Name: strings.TrimRight(name, "!*"), Code: map[byte]Code{'!': Compiled, '*': Inlined}[name[len(name)-1]]}))
		}
		p.Add(Sample{Kind: CPU, Stack: stack, Count: s.count, First: s.first * time.Second, Last: s.last * time.Second})
	}
	return p
}

func TestInlinedMethodsAreBlamedThroughTheirHolder(t *testing.T) {
	for name, c := range map[string]struct {
		samples []stretch
		// blamed is the method that asking for nine finds, and share its total.
		blamed string
		share  float64
	}{
		"a neighbour has the samples": {[]stretch{{"main both! nine*", 14, 0, 9}, {"main both! one*", 986, 0, 9}}, "both", 1},
		"inlined for a part of the time": {
			[]stretch{{"main both! nine!", 300, 0, 9}, {"main both! nine*", 100, 0, 9}, {"main both! one*", 600, 0, 9}}, "both", 1},
		"inlined later with no mark": {[]stretch{{"main both! nine! spin!", 250, 0, 2}, {"main both! box*", 750, 2, 9}}, "both", 1},
		"V8, which marks nothing":    {[]stretch{{"main both nine", 10, 0, 1}, {"main both", 990, 1, 99}}, "both", 1},
		"never inlined":              {[]stretch{{"main both! nine!", 100, 0, 9}, {"main both! one*", 900, 0, 9}}, "nine", 0.1},
		"setting up":                 {[]stretch{{"main nine", 300, 0, 3}, {"main! one*", 700, 3, 9}}, "nine", 0.3},
		"inlined near the end":       {[]stretch{{"main both! nine!", 700, 0, 7}, {"main both!", 1, 0, 0}, {"main both! box*", 299, 7, 10}}, "both", 1},
		"a phase that ended":         {[]stretch{{"main run! nine!", 400, 0, 4}, {"main run! next!", 500, 4, 9}, {"main run!", 100, 0, 9}}, "nine", 0.4},
		"on the way to a real call": {
			[]stretch{{"main both! nine* spin!", 900, 0, 9}, {"main both! one* spin!", 99, 0, 9}, {"main both! one*", 1, 0, 9}}, "nine", 0.9},
	} {
		a, err := Analyze(recorded(c.samples...), Options{})
		if err != nil {
			t.Fatal(err)
		}
		m, err := a.Method("nine")
		if err != nil || m.Name != c.blamed || math.Abs(m.TotalShare.Value-c.share) > 1e-9 {
			t.Errorf("%s: %s has %v (%v)", name, m.Name, m.TotalShare.Value, err)
		}
		if text := a.findings(); c.blamed != "nine" && !strings.Contains(text, "nine") {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestInliningOnOneSideIsNoChange(t *testing.T) {
	base := recorded(stretch{"main both! nine!", 900, 0, 9}, stretch{"main both! one!", 100, 0, 9})
	head := recorded(stretch{"main both! nine*", 14, 0, 9}, stretch{"main both! one*", 986, 0, 9})
	d, err := Compare(base, head, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Finding != Inconclusive || c.TotalFinding != Inconclusive }) {
		t.Errorf("the changes are %+v", d.Changes)
	}
}
