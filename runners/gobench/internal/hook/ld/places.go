//go:build ignore

// This file is compiled into Go's linker. It speaks with perfnb's package layout.

package ld

import (
	"bufio"
	"fmt"
	"os"

	"cmd/link/internal/loader"
)

// perfnbGaps holds the bytes to leave free before each function.
var perfnbGaps = map[loader.Sym]uint64{}

// perfnbPlace stands in for the shuffle. Its input has a line for each function, in their new order, with
// its index and its gap. Given none, it lists each one's kind, size and name, and ends the linker.
func perfnbPlace(ldr *loader.Loader, functions []loader.Sym, _ int, _ func(int, int)) {
	in, out := bufio.NewReader(os.Stdin), bufio.NewWriter(os.Stdout)
	if _, err := in.Peek(1); err != nil {
		for _, f := range functions {
			fmt.Fprintf(out, "%d %d %q\n", ldr.SymType(f), Rnd(ldr.SymSize(f), int64(Funcalign)), ldr.SymName(f))
		}
		out.Flush()
		Exit(0)
	}
	before := append([]loader.Sym(nil), functions...)
	for i := range functions {
		var index, gap uint64
		if _, err := fmt.Fscan(in, &index, &gap); err != nil {
			Exitf("reading the functions' places: %v", err)
		}
		functions[i], perfnbGaps[before[index]] = before[index], gap
	}
}
