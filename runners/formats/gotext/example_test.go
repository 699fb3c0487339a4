package gotext_test

import (
	"fmt"
	"log"

	"github.com/perfnb/perfnb/runners/formats/gotext"
)

// Each run of the test binary is one process, and a name's key=value parts are parameters.
func ExampleParse() {
	set, err := gotext.Parse([]byte(`
BenchmarkSum/size=1k-8	1000000	120 ns/op
BenchmarkSum/size=1k-8	1000000	124 ns/op
PASS
BenchmarkSum/size=1k-8	1000000	131 ns/op
PASS
`))
	if err != nil {
		log.Fatal(err)
	}
	row := set.Rows[0]
	for _, process := range row.Series[0].Processes {
		fmt.Println(row.Name, row.Params["size"], process.Values)
	}
	// Output:
	// Sum 1k [120 124]
	// Sum 1k [131]
}
