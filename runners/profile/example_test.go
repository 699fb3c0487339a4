package profile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/runners/profile"
)

// Read takes collapsed stacks, as here, or the files of JFR, pprof and V8.
func ExampleRead() {
	recording, err := profile.Read(context.Background(), "testdata/app.collapsed")
	if err != nil {
		log.Fatal(err)
	}
	analysis, err := hotspots.Analyze(recording.Profile, hotspots.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, method := range analysis.Methods {
		fmt.Printf("%s and its callees: %.0f%%\n", method.Name, 100*method.TotalShare.Value)
	}
	// Output:
	// scan and its callees: 60%
	// render and its callees: 30%
	// parse and its callees: 70%
	// main and its callees: 100%
}
