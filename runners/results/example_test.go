package results_test

import (
	"fmt"
	"log"

	"github.com/perfnb/perfnb/runners/results"
)

// Read tells a file's format from its content.
func ExampleRead() {
	set, err := results.Read("testdata/hyperfine.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Source)
	for _, row := range set.Rows {
		fmt.Printf("%s: %d runs\n", row.Name, len(row.Series[0].Processes))
	}
	// Output:
	// hyperfine JSON
	// sleep 0.001: 3 runs
	// sleep 0.002: 3 runs
}
