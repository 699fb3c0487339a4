// Package snippet holds what the harnesses of hand-typed variants share: the
// form of a cell, parameter scans and the names of arms.
//
// A cell has shared setup first, and then one section for each variant:
//
//	words := strings.Fields(text)
//	-- join --
//	return strings.Join(words, "")
//	-- builder --
//	…
package snippet

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/internal/charset"
)

// Section is the setup or one variant of a cell.
type Section struct {
	// Name is empty for the setup.
	Name string
	// Text holds the section's lines, without its heading.
	Text string
	// Line is the number of Text's first line in the cell.
	Line int
}

// Cell is shared setup and at least one variant. The first variant is the base.
type Cell struct {
	Setup    Section
	Variants []Section
}

// ErrNoVariants is the error for text without a heading.
var ErrNoVariants = errors.New("there is nothing to measure; after the shared setup, start each variant with a line such as `-- base --`")

// heading leaves alone code such as "--i;" and rules such as "-----".
var heading = regexp.MustCompile(`^\s*--\s+(\S.*?)\s+--\s*$`)

// Parse divides text into sections. firstLine is the number that messages give
// to the text's first line; 0 means 1.
func Parse(text string, firstLine int) (*Cell, error) {
	number := max(firstLine, 1)
	cell := &Cell{Setup: Section{Line: number}}
	current := &cell.Setup
	headed := map[string]int{}
	for line := range strings.Lines(string(charset.Decode([]byte(text)))) {
		if match := heading.FindStringSubmatch(line); match == nil {
			current.Text += line
		} else if earlier, taken := headed[match[1]]; taken {
			return nil, fmt.Errorf("line %d: line %d already names a variant %q; rename one of them", number, earlier, match[1])
		} else {
			headed[match[1]] = number
			cell.Variants = append(cell.Variants, Section{Name: match[1], Line: number + 1})
			current = &cell.Variants[len(cell.Variants)-1]
		}
		number++
	}
	if len(cell.Variants) == 0 {
		return nil, ErrNoVariants
	}
	for _, v := range cell.Variants {
		if strings.TrimSpace(v.Text) == "" {
			return nil, fmt.Errorf("line %d: variant %q is empty; write its code below that line", v.Line-1, v.Name)
		}
	}
	return cell, nil
}

// ErrNoResult is the cause of a check's error that says nothing of the arms, and so must not refute it.
var ErrNoResult = errors.New("same-result cannot be checked")
