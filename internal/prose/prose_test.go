package prose

import "testing"

func TestOnlyLocalImagesOutsideCodeAreReplaced(t *testing.T) {
	for markdown, want := range map[string]string{
		`![a [b]](my%20plot(1).png "title")`:      `![a [b]](<my plot(1).png> "title")`,
		`![a](attachment:image.png)`:              `![a](<image.png>)`,
		`<img width=9 src="a&amp;b.svg">`:         `<img width=9 src="<a&b.svg>">`,
		"![a][ref]\n\n[ref]: b.png":               "![a][ref]\n\n[ref]: <b.png>",
		"`![a](b.png)` ![c](https://example.com)": "`![a](b.png)` ![c](https://example.com)",
		"```\n![a](b.png)\n```\n[a](b.png)":       "```\n![a](b.png)\n```\n[a](b.png)",
	} {
		if got := ReplaceImages(markdown, func(name string) string { return "<" + name + ">" }); got != want {
			t.Errorf("%q becomes %q", markdown, got)
		}
	}
}

func TestFormulasAreFoundBetweenJupytersDelimiters(t *testing.T) {
	for markdown, want := range map[string]string{
		`$a$, $ b $ and \\(c\\)`:       "(a), (b) and (c)",
		"$$\na\n$$ \\\\[b\\\\]":        "[\na\n] [b]",
		`\begin{align}a\end{align}`:    `[\begin{align}a\end{align}]`,
		`\$a\$ from $5 to $10, $A/$B.`: `\$a\$ from $5 to $10, $A/$B.`,
		"$a\n\nb$ `$c$`":               "$a\n\nb$ `$c$`",
	} {
		got := ReplaceFormulas(markdown, func(tex string, display bool) string {
			if display {
				return "[" + tex + "]"
			}
			return "(" + tex + ")"
		})
		if got != want {
			t.Errorf("%q becomes %q", markdown, got)
		}
	}
}
