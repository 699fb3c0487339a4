package heapshape_test

import (
	"fmt"
	"log"

	"github.com/perfnb/perfnb/analysis/heapshape"
)

func ExampleAnalyze() {
	// Two linked lists can keep only two tracers busy.
	shape, err := heapshape.Analyze(heapshape.Lists(2, 1000), heapshape.Options{Tracers: []int{2, 8}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("depth %d; utilization %.0f%% on 2 tracers and %.0f%% on 8\n", shape.Depth, shape.ITU[2], shape.ITU[8])
	fmt.Println("to blame:", shape.Culprits[0].Class+"."+shape.Culprits[0].Field)
	// Output:
	// depth 999; utilization 100% on 2 tracers and 25% on 8
	// to blame: Node.next
}
