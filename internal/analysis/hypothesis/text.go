package hypothesis

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/perfnb/perfnb/internal/lists"
)

// String returns the hypothesis in the text form, which [ParseLine] reads back.
func (h Terms) String() string {
	head := h.ID + " " + string(h.Kind)
	if h.Title != "" {
		head += " " + strconv.Quote(h.Title)
	}
	if h.Kind == Check {
		return head + ": " + h.Command
	}
	words := []string{head + ":", string(h.Quantifier), h.Rows.String()}
	if h.Metric != "" {
		words = append(words, "metric", quote(h.Metric))
	}
	if h.Arm != "" {
		words = append(words, "on", quote(h.Arm))
	}
	words = append(words, string(h.Relation))
	switch {
	case h.IsBound():
		words = append(words, Number(h.Amount))
		if h.Unit != "" {
			words = append(words, quote(h.Unit))
		}
	case h.Relation == Same && h.Amount > 0:
		words = append(words, "within", Number(100*h.Amount)+"%")
	case h.Relation == NoSlower && h.Amount > 0:
		words = append(words, "by", Number(100*h.Amount)+"%")
	case h.Amount > 1:
		words = append(words, "by", Number(h.Amount)+"x")
	}
	if h.ThanArm != "" {
		words = append(words, "than arm", quote(h.ThanArm))
	}
	if h.ThanRow != nil {
		words = append(words, "than row", h.ThanRow.String())
	}
	return strings.Join(words, " ")
}

func (s Selector) String() string {
	text := quote(s.Pattern)
	for _, f := range s.Filters {
		values := lists.Map(f.Values, func(value string) string { return quoteIf(value, ",") })
		text += " where " + quoteIf(f.Param, "=") + "=" + strings.Join(values, ",")
	}
	return text
}

// Number writes v without the noise that binary fractions add: 7, not 7.000000000000001.
func Number(v float64) string { return strconv.FormatFloat(v, 'g', 14, 64) }

func quote(word string) string {
	if keywords[word] {
		return strconv.Quote(word)
	}
	return quoteIf(word, "")
}

func quoteIf(word, special string) string {
	if word == "" || strings.ContainsAny(word, special+`"“”#`) ||
		strings.ContainsFunc(word, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
		return strconv.Quote(word)
	}
	return word
}
