package html

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/wyatt915/treeblood"
	"golang.org/x/net/html"
)

// formulas holds a text's TeX while the rest is read as Markdown, as in Jupyter.
type formulas []formula

type formula struct {
	tex     string
	display bool
}

// placeholder is made of characters for private use, which mean nothing in Markdown.
var placeholder = regexp.MustCompile("\ue000([0-9]{1,6})\ue001")

func (f *formulas) take(tex string, display bool) string {
	*f = append(*f, formula{tex, display})
	return fmt.Sprintf("\ue000%d\ue001", len(*f)-1)
}

// at returns the formula that a placeholder stands for, which is empty for one that the author typed.
func (f formulas) at(mark string) formula {
	if i, _ := strconv.Atoi(strings.Trim(mark, "\ue000\ue001")); i < len(f) {
		return f[i]
	}
	return formula{}
}

// asText puts the TeX back as it was typed.
func (f formulas) asText(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(mark string) string { return "$" + f.at(mark).tex + "$" })
}

// typeset replaces the placeholders in text with MathML.
func (f formulas) typeset(root *html.Node) {
	for _, node := range slices.Collect(root.Descendants()) {
		for i, a := range node.Attr {
			node.Attr[i].Val = f.asText(a.Val)
		}
		for node.Type == html.TextNode {
			at := placeholder.FindStringIndex(node.Data)
			if at == nil {
				break
			}
			node.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: node.Data[:at[0]]}, node)
			node.Parent.InsertBefore(f.at(node.Data[at[0]:at[1]]).mathML(), node)
			node.Data = node.Data[at[1]:]
		}
	}
}

// mathPolicy keeps layout alone, since the converter passes TeX's text and options through.
var mathPolicy = sync.OnceValue(func() *bluemonday.Policy {
	elements := strings.Fields(`math semantics annotation mrow mi mn mo ms mtext mspace mfrac msqrt mroot mstyle merror mpadded mphantom menclose
		msub msup msubsup munder mover munderover mmultiscripts mprescripts none mtable mtr mlabeledtr mtd`)
	policy := bluemonday.NewPolicy()
	policy.AllowNoAttrs().OnElements(elements...)
	policy.AllowAttrs(strings.Fields(`display displaystyle scriptlevel mathvariant mathcolor accent accentunder stretchy symmetric fence form largeop
		movablelimits lspace rspace minsize maxsize width linethickness columnalign columnlines columnspan rowspan notation encoding`)...).OnElements(elements...)
	policy.AllowStyles("text-align", "padding-left", "padding-right").OnElements(elements...)
	return policy
})

// missingCommands defines what Jupyter knows and the converter does not.
var missingCommands = map[string]string{"operatorname": `\mathop{#1}`}

// tagInText matches words that the converter would pass on as markup.
var tagInText = regexp.MustCompile(`\\text\w*\{[^}]*<\S`)

// mathML returns a math element, or the TeX as code if it cannot be typeset.
func (f formula) mathML() *html.Node {
	markup, err := treeblood.TexToMML(f.tex, missingCommands, f.display, f.display)
	root, _ := parseFragment(strings.NewReader(mathPolicy().Sanitize(strings.TrimSpace(markup)))) // A string can be read.
	math := root.FirstChild
	if err != nil || math == nil || math.Data != "math" || strings.Contains(markup, "<merror") || tagInText.MatchString(f.tex) {
		code := &html.Node{Type: html.ElementNode, Data: "code"}
		code.AppendChild(&html.Node{Type: html.TextNode, Data: f.tex})
		return code
	}
	// The converter writes attributes in any order, and a report is the same each time.
	for _, node := range slices.Collect(root.Descendants()) {
		slices.SortFunc(node.Attr, func(a, b html.Attribute) int { return cmp.Compare(a.Key, b.Key) })
	}
	root.RemoveChild(math)
	return math
}
