package strequal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// The names of rows. Each has the parameters "size", in
// characters, and "lengths", which is "equal" or "different".
const (
	// Latin1 and UTF16 compare two strings of that encoding.
	Latin1 = "latin1"
	UTF16  = "utf16"
	// Mixed compares one of each. Its parameter "left" is the receiver's encoding.
	Mixed = "mixed"
)

const (
	equal     = "equal"
	different = "different"
)

// groups names lists of rows. "story" is the smallest list that tests each of the
// published report's claims, and "published" has every row of its tables.
var groups = map[string]string{
	"story":     "latin1/1 latin1/4096/equal latin1-utf16/1/equal latin1-utf16/4096/equal utf16/4096/equal",
	"published": "latin1/1 mixed/1 utf16/1 latin1/equal mixed/equal utf16/equal",
	"all":       "latin1 mixed utf16",
}

// maxSize keeps a pair of strings well within the heap.
const maxSize = 1 << 20

// pairing is the encodings of the receiver and the argument.
type pairing struct{ left, right string }

var (
	pairings = []pairing{{Latin1, Latin1}, {Latin1, UTF16}, {UTF16, Latin1}, {UTF16, UTF16}}
	sizes    = []int{1, 64, 4096}
)

// name returns the name of the pairing's rows.
func (p pairing) name() string {
	if p.left == p.right {
		return p.left
	}
	return Mixed
}

func (p pairing) String() string { return p.left + "-" + p.right }

// row is one comparison of strings.
type row struct {
	pairing
	size    int
	lengths string
}

// String names the row as Pair.java reads it.
func (r row) String() string { return fmt.Sprintf("%s/%d/%s", r.pairing, r.size, r.lengths) }

func (r row) id() measure.ID {
	id := measure.ID{Name: r.name(), Params: map[string]string{"size": strconv.Itoa(r.size), "lengths": r.lengths}}
	if id.Name == Mixed {
		id.Params["left"] = r.left
	}
	return id
}

// rowOf is the inverse of id. It reports false for a ruler.
func rowOf(id measure.ID) (row, bool) {
	size, _ := strconv.Atoi(id.Params["size"])
	for _, p := range pairings {
		if r := (row{p, size, id.Params["lengths"]}); r.id().Key() == id.Key() {
			return r, true
		}
	}
	return row{}, false
}

// selectRows reads the syntax of [Equals.Rows].
func selectRows(list string) ([]row, error) {
	var rows []row
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		for entry := range strings.FieldsSeq(cmp.Or(groups[word], word)) {
			more, err := expand(entry)
			if err != nil {
				return nil, fmt.Errorf("rows: in %q, %w", word, err)
			}
			rows = append(rows, more...)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("rows: %q names none; give auto, story, published, all, or a list such as latin1/4096,mixed/64/equal", list)
	}
	slices.SortFunc(rows, inOrder)
	return slices.Compact(rows), nil
}

// expand returns the rows of PAIRING[/SIZE][/LENGTHS].
func expand(word string) ([]row, error) {
	parts := strings.Split(word, "/")
	chosen := lists.Filter(pairings, func(p pairing) bool { return parts[0] == p.name() || parts[0] == p.String() })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("%q is not story, published, all, latin1, utf16, mixed, latin1-utf16 or utf16-latin1", parts[0])
	}
	rest, sizes, lengths := parts[1:], sizes, []string{equal, different}
	if last := len(rest) - 1; last >= 0 && slices.Contains(lengths, rest[last]) {
		rest, lengths = rest[:last], rest[last:]
	}
	if len(rest) > 0 {
		size, err := strconv.Atoi(rest[0])
		if err != nil || size < 1 || size > maxSize || len(rest) > 1 {
			return nil, fmt.Errorf("only a size from 1 to %d and then equal or different may follow, as in %s/64/equal", maxSize, parts[0])
		}
		sizes = []int{size}
	}
	var rows []row
	for _, p := range chosen {
		for _, size := range sizes {
			for _, l := range lengths {
				rows = append(rows, row{p, size, l})
			}
		}
	}
	return rows, nil
}

// inOrder puts equal lengths first, and then goes by pairing and by size.
func inOrder(a, b row) int {
	rank := func(r row) []int {
		return []int{slices.Index([]string{equal, different}, r.lengths), slices.Index(pairings, r.pairing), r.size}
	}
	return slices.Compare(rank(a), rank(b))
}

func names(rows []row) []string { return lists.Map(rows, row.String) }
