package layout

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// function identifies one across programs. The linker keeps those of a kind together, and twin counts
// the earlier ones of its name.
type function struct {
	kind, twin int
	name       string
}

// listing holds a program's functions, with their sizes and their indexes in the linker's own order.
type listing map[function]struct{ index, size int }

// readListing reads what the hooked linker prints, among any warnings of its own.
func readListing(text string) listing {
	functions := listing{}
	for line := range strings.Lines(text) {
		fields := strings.SplitN(line, " ", 3)
		kind, err := strconv.Atoi(fields[0])
		if err != nil || len(fields) < 3 {
			continue
		}
		f := function{kind: kind, name: fields[2]}
		for _, taken := functions[f]; taken; _, taken = functions[f] {
			f.twin++
		}
		size, _ := strconv.Atoi(fields[1])
		functions[f] = struct{ index, size int }{len(functions), size}
	}
	return functions
}

// place shuffles the functions of all programs as one, and gives each the room of its largest version, so
// that it has the same address in all. It returns each program's input for the hooked linker.
func place(layout int64, programs []listing) []string {
	room := map[function]int{}
	var order []function
	for _, program := range programs {
		for f, own := range program {
			if _, seen := room[f]; !seen {
				order = append(order, f)
			}
			room[f] = max(room[f], own.size)
		}
	}
	slices.SortFunc(order, func(a, b function) int {
		return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind), cmp.Compare(a.twin, b.twin))
	})
	rand.New(rand.NewPCG(uint64(layout), 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	slices.SortStableFunc(order, func(a, b function) int { return cmp.Compare(a.kind, b.kind) })
	inputs := make([]string, len(programs))
	for i, program := range programs {
		var input strings.Builder
		gap := 0
		for _, f := range order {
			own, has := program[f]
			if has {
				fmt.Fprintln(&input, own.index, gap)
				gap = 0
			}
			gap += room[f] - own.size
		}
		inputs[i] = input.String()
	}
	return inputs
}
