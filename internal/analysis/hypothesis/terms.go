// Package hypothesis holds the terms of a hypothesis, its text form and its choice
// of rows. Package verdict builds the terms, and package decide judges them.
package hypothesis

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/perfnb/perfnb/internal/lists"
)

type (
	// Kind says what a hypothesis tests: the change, the experiment or correctness.
	Kind string
	// Quantifier says how the chosen rows combine.
	Quantifier string
	// Relation is what is said of each row.
	Relation string
)

// The values are the words of the text form.
const (
	Claim   Kind = "claim"
	Control Kind = "control"
	Check   Kind = "check"

	All     Quantifier = "all"
	Any     Quantifier = "any"
	Geomean Quantifier = "geomean"

	Faster   Relation = "faster"
	Slower   Relation = "slower"
	NoSlower Relation = "no slower"
	Same     Relation = "same"
	Equal    Relation = "equal"
	AtMost   Relation = "<="
	AtLeast  Relation = ">="
)

// Terms is what a hypothesis says. The methods of verdict.Hypothesis describe the fields.
type Terms struct {
	ID, Title string
	Kind      Kind
	Command   string

	Quantifier Quantifier
	Rows       Selector
	Metric     string
	Arm        string

	Relation Relation
	// Amount is a factor, a margin or a bound, according to the relation.
	Amount float64
	Unit   string

	ThanArm string
	ThanRow *Selector

	// Origin is the file and line of a parsed hypothesis, for errors.
	Origin string
}

// IsBound reports whether a mean is compared with a number, not with another mean.
func (h Terms) IsBound() bool { return h.Relation == AtMost || h.Relation == AtLeast }

// HasMargin reports whether Amount is a margin.
func (h Terms) HasMargin() bool { return h.Relation == Same || h.Relation == NoSlower }

// Errorf returns an error that points at the hypothesis.
func (h Terms) Errorf(format string, args ...any) error {
	place := "hypothesis " + h.ID
	if h.Origin != "" {
		place = h.Origin + ": " + h.ID
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

var validID = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

// noCommand matches a blank or a comment, on which the shell would succeed.
var noCommand = regexp.MustCompile(`^[\s\pZ]*(#|$)`)

// Validate finds the mistakes that need no measurements to be seen.
func (h Terms) Validate() error {
	switch {
	case !validID.MatchString(h.ID):
		return errors.New("an id is letters, digits, dots, dashes and underscores, such as H1")
	case h.Kind == Check && (noCommand.MatchString(h.Command) || strings.ContainsAny(h.Command, "\r\n")):
		return errors.New("a check needs a command on one line, such as `go test ./...`")
	case h.Kind == Check:
		return nil
	case h.Rows.Pattern == "":
		return errors.New("no rows are chosen; give a name pattern, or * for every row")
	case h.Relation == "":
		return errors.New("nothing is claimed; add faster, slower, no slower, same, equal, <= or >=")
	case math.IsNaN(h.Amount) || math.IsInf(h.Amount, 0):
		return errors.New("the amount must be a finite number")
	case (h.Relation == Faster || h.Relation == Slower) && h.Amount < 1:
		return fmt.Errorf("a factor must be at least 1, not %g; for 20%% write 1.2", h.Amount)
	case (h.Relation == Faster || h.Relation == Slower) && h.Amount == 1 && h.Kind == Control:
		return errors.New("a control needs a margin; write `same within 5%` or `faster by 1.5x`")
	case h.HasMargin() && (h.Amount < 0 || h.Amount > 1):
		return fmt.Errorf("a margin is a fraction between 0 and 1 (0.05 is 5%%), not %g", h.Amount)
	case h.IsBound() && (h.ThanArm != "" || h.ThanRow != nil):
		return errors.New("a bound speaks of one arm of one row, so it takes no `than`")
	case h.Unit != "" && !h.IsBound():
		return errors.New("only a bound takes a unit")
	case h.Quantifier == Geomean && (h.IsBound() || h.Relation == Equal):
		return errors.New("a geomean is a speedup; use faster, slower, no slower or same")
	}
	return nil
}

// CheckUnique fails if two hypotheses have the same id.
func CheckUnique(hypotheses []Terms) error {
	seen := map[string]bool{}
	for _, h := range hypotheses {
		if seen[h.ID] {
			return h.Errorf("this id is already taken; give each hypothesis its own")
		}
		seen[h.ID] = true
	}
	return nil
}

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
