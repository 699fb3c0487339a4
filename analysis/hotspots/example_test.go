package hotspots_test

import (
	"fmt"
	"log"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

// sampled returns a profile in which main calls parse and render.
func sampled(name string, parse, render int64) *hotspots.Profile {
	p := hotspots.New(name)
	main := p.Push(0, p.Intern(hotspots.Frame{Name: "main"}))
	p.Add(hotspots.Sample{Kind: hotspots.CPU, Stack: p.Push(main, p.Intern(hotspots.Frame{Name: "parse"})), Count: parse})
	p.Add(hotspots.Sample{Kind: hotspots.CPU, Stack: p.Push(main, p.Intern(hotspots.Frame{Name: "render"})), Count: render})
	return p
}

func ExampleAnalyze() {
	a, err := hotspots.Analyze(sampled("app", 750, 250), hotspots.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range a.Methods {
		fmt.Printf("%s: self %.0f%%, total %.0f%%\n", m.Name, 100*m.SelfShare.Value, 100*m.TotalShare.Value)
	}
	// Output:
	// parse: self 75%, total 75%
	// render: self 25%, total 25%
	// main: self 0%, total 100%
}

func ExampleCompare() {
	d, err := hotspots.Compare(sampled("old", 500, 500), sampled("new", 750, 250), hotspots.Options{})
	if err != nil {
		log.Fatal(err)
	}
	top := d.Changes[0]
	fmt.Printf("%s: %s, from %.0f%% to %.0f%%\n", top.Name, top.Finding, 100*top.Base, 100*top.Head)
	// Output:
	// parse: more, from 50% to 75%
}
