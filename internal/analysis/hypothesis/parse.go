package hypothesis

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// keywords are the words that must be quoted to serve as names.
var keywords = map[string]bool{
	"all": true, "any": true, "geomean": true, "where": true, "metric": true, "on": true, "than": true, "as": true,
	"faster": true, "better": true, "slower": true, "worse": true, "no": true, "same": true, "equal": true,
	"<=": true, ">=": true, "by": true, "within": true, "arm": true, "row": true,
}

const quotedText = `"(?:[^"\\]|\\.)*"`

var (
	linePattern  = regexp.MustCompile(`^(\S+)\s+(\pL+)\s*(` + quotedText + `|“[^”]*”)?\s*:\s*(.*)$`)
	wordPattern  = regexp.MustCompile(`(?:` + quotedText + `|“[^”]*”|[^\s\pZ"“])+|["“]`)
	quotePattern = regexp.MustCompile(quotedText + `|“[^”]*”`)
	paramPattern = regexp.MustCompile(`^(` + quotedText + `|[^=]+)=(.+)$`)
	valuePattern = regexp.MustCompile(`(?:` + quotedText + `|[^,])+`)
	boundPattern = regexp.MustCompile(`^([-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?)([^,]*)$`)
)

// ParseLine reads one hypothesis in the text form, without validating it.
func ParseLine(line string) (Terms, error) {
	m := linePattern.FindStringSubmatch(strings.ReplaceAll(line, "\u00a0", " "))
	if m == nil {
		return Terms{}, errors.New("expected an id, a kind and a colon, as in `H1 claim: * faster`")
	}
	h := Terms{ID: m[1], Kind: Kind(strings.ToLower(m[2])), Title: unquote(m[3])}
	switch h.Kind {
	case Check:
		h.Command = m[4]
		return h, nil
	case Claim, Control:
	default:
		return h, fmt.Errorf("%q is not a kind of hypothesis; use claim, control or check", m[2])
	}
	p := parser{h: h}
	for _, word := range wordPattern.FindAllString(m[4], -1) {
		if word[0] == '#' {
			break
		}
		if word == `"` || word == "“" {
			return h, errors.New("a quotation mark is not closed")
		}
		p.words = append(p.words, word)
	}
	err := p.body()
	return p.h, err
}

func unquote(word string) string {
	return quotePattern.ReplaceAllStringFunc(word, func(quoted string) string {
		if text, err := strconv.Unquote(quoted); err == nil {
			return text
		}
		return strings.Trim(quoted, `"“”`)
	})
}

// parser consumes the words after the colon. They keep their quotation marks,
// so a quoted word is never taken for a keyword.
type parser struct {
	words []string
	h     Terms
}

func (p *parser) peek() string {
	if len(p.words) == 0 {
		return ""
	}
	return p.words[0]
}

func (p *parser) next() string {
	word := p.peek()
	if word != "" {
		p.words = p.words[1:]
	}
	return word
}

func (p *parser) accept(choices ...string) bool {
	if !slices.Contains(choices, p.peek()) {
		return false
	}
	p.next()
	return true
}

// name reads a word that is not a keyword.
func (p *parser) name(what string) (string, error) {
	switch word := p.next(); {
	case word == "":
		return "", fmt.Errorf("expected %s, but the line ends", what)
	case keywords[word]:
		return "", fmt.Errorf("expected %s, but found %q; if that is the name, put it in quotation marks", what, word)
	default:
		return unquote(word), nil
	}
}

func (p *parser) body() (err error) {
	p.h.Quantifier = All
	if word := p.peek(); p.accept("all", "any", "geomean") {
		p.h.Quantifier = Quantifier(word)
	}
	if p.h.Rows, err = p.selector(); err != nil {
		return err
	}
	for err == nil && p.peek() != "" {
		switch {
		case p.peek() == "where":
			err = p.filters(&p.h.Rows)
		case p.h.Metric == "" && p.accept("metric"):
			p.h.Metric, err = p.name("a metric's name or unit")
		case p.h.Arm == "" && p.accept("on"):
			p.h.Arm, err = p.name("an arm")
		case p.accept("than", "as"):
			err = p.than()
		case p.h.Relation == "":
			err = p.relation()
		default:
			err = fmt.Errorf("%q does not belong here; a line makes one statement", p.peek())
		}
	}
	return err
}

func (p *parser) selector() (s Selector, err error) {
	if s.Pattern, err = p.name("a row pattern (* is every row)"); err != nil {
		return s, err
	}
	return s, p.filters(&s)
}

func (p *parser) filters(s *Selector) error {
	for p.accept("where") {
		for first := true; first || (!keywords[p.peek()] && paramPattern.MatchString(p.peek())); first = false {
			m := paramPattern.FindStringSubmatch(p.next())
			if m == nil || !valuePattern.MatchString(m[2]) {
				return errors.New("`where` takes NAME=VALUE, or NAME=VALUE,VALUE with no spaces")
			}
			f := Filter{Param: unquote(m[1])}
			for _, value := range valuePattern.FindAllString(m[2], -1) {
				f.Values = append(f.Values, unquote(value))
			}
			s.Filters = append(s.Filters, f)
		}
	}
	return nil
}

func (p *parser) than() (err error) {
	if p.h.ThanRow == nil && p.accept("row") {
		other, err := p.selector()
		p.h.ThanRow = &other
		return err
	}
	if p.h.ThanArm != "" {
		return errors.New("only one arm can follow `than`")
	}
	p.accept("arm")
	p.h.ThanArm, err = p.name("`arm NAME` or `row PATTERN`")
	return err
}

func (p *parser) relation() (err error) {
	switch word := p.next(); word {
	case "faster", "better":
		p.h.Relation = Faster
		p.h.Amount, err = p.ratio(1)
	case "slower", "worse":
		p.h.Relation = Slower
		p.h.Amount, err = p.ratio(1)
	case "no":
		if !p.accept("slower", "worse") {
			return errors.New("expected `no slower`")
		}
		p.h.Relation = NoSlower
		p.h.Amount, err = p.ratio(0)
	case "same":
		p.h.Relation = Same
		p.h.Amount, err = p.ratio(0)
	case "equal":
		p.h.Relation = Equal
	case "<=", ">=":
		p.h.Relation = Relation(word)
		return p.bound()
	default:
		return fmt.Errorf("expected faster, slower, no slower, same, equal, <= or >=, but found %q", word)
	}
	return err
}

// ratio reads an optional "by 1.5x" or "within 5%", which may follow a "than",
// and returns its amount. origin means no change: 1 for a factor, and 0 for a margin.
func (p *parser) ratio(origin float64) (float64, error) {
	for p.accept("than", "as") {
		if err := p.than(); err != nil {
			return 0, err
		}
	}
	if !p.accept("by", "within") {
		return origin, nil
	}
	word := p.next()
	if suffix := p.peek(); p.accept("%", "x", "×") {
		word += suffix
	}
	digits := strings.TrimRight(word, "%x×")
	v, err := strconv.ParseFloat(digits, 64)
	switch suffix := word[len(digits):]; {
	case err == nil && suffix == "%" && v > 0:
		return origin + v/100, nil
	case err == nil && (suffix == "x" || suffix == "×") && v > 1:
		return v - (1 - origin), nil
	}
	return 0, fmt.Errorf("expected a percentage above 0 or a factor above 1, such as 5%% or 1.5x, but found %q", word)
}

func (p *parser) bound() (err error) {
	word := p.next()
	if m := boundPattern.FindStringSubmatch(word); m != nil {
		p.h.Unit = m[2]
		if p.h.Unit == "" && p.peek() != "" && !keywords[p.peek()] {
			p.h.Unit = unquote(p.next())
		}
		if p.h.Amount, err = strconv.ParseFloat(m[1], 64); err == nil {
			return nil
		}
	}
	return fmt.Errorf("expected a number such as 0 or 2.5 after %s, but found %q", p.h.Relation, word)
}
