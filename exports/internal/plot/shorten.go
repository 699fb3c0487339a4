package plot

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfnb/perfnb/internal/lists"
)

// The most letters of a name that fit along each axis.
const (
	maxLettersX = 18
	maxLettersY = 42
)

// namePiece matches a parameter with its value, or a word of a name, with the separator before it.
var namePiece = regexp.MustCompile(`[\s/.:_,-]*(?:[\pL\pN]+=[^\s/,:]+|\p{Lu}*[^\s/.:_,\p{Lu}-]+|\p{Lu}+|$)`)

var parameterName = regexp.MustCompile(`(\pL)[\pL\pN]{2,}=`)

// shorten gives each long name a short form. That drops the pieces which most names
// share, and keeps those that it needs to be told from every other name. If that is
// still too long, its parameters keep only their initials.
func shorten(ticks []Tick, letters int) {
	bare := func(piece string) string { return strings.TrimLeft(piece, " /.:_,-") }
	pieces := lists.Map(ticks, func(t Tick) []string { return namePiece.FindAllString(t.Label, -1) })
	// holders lists the names that have each piece.
	holders := map[string][]int{}
	for i := range pieces {
		for _, piece := range pieces[i] {
			holders[bare(piece)] = lists.AddNew(holders[bare(piece)], i)
		}
	}
	// rivals counts the names that have all of some pieces.
	rivals := func(kept []string) (n int) {
		kept = lists.Filter(kept, func(piece string) bool { return piece != "" })
		counts := make([]int, len(ticks))
		for _, piece := range kept {
			for _, holder := range holders[bare(piece)] {
				counts[holder]++
			}
		}
		return len(lists.Filter(counts, func(count int) bool { return count == len(kept) }))
	}
	for i, kept := range pieces {
		if utf8.RuneCountInString(ticks[i].Label) <= letters {
			continue
		}
		order, alike := lists.Indexes(len(kept)), rivals(kept)
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(holders[bare(kept[b])]), len(holders[bare(kept[a])])) })
		for _, at := range order[:len(order)-1] {
			piece := kept[at]
			if kept[at] = ""; rivals(kept) > alike {
				kept[at] = piece
			} else if ticks[i].Short = joinPieces(kept); utf8.RuneCountInString(ticks[i].Short) <= letters {
				break
			}
		}
		if utf8.RuneCountInString(joinPieces(kept)) > letters {
			ticks[i].Short = parameterName.ReplaceAllString(joinPieces(kept), "$1…=")
		}
	}
}

// joinPieces writes one ellipsis for each run of dropped pieces.
func joinPieces(pieces []string) (text string) {
	for _, piece := range pieces {
		if piece != "" {
			text += piece
		} else if !strings.HasSuffix(text, "…") {
			text += "…"
		}
	}
	return text
}
