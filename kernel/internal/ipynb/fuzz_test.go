package ipynb

import (
	"testing"

	"github.com/perfnb/perfnb/internal/prose"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
)

// A notebook holds JSON, magics, shell lines, Go and Markdown, so its parsers share a target.
func FuzzNotebook(f *testing.F) {
	for _, source := range []string{
		"%%hypotheses e\nH1 claim: * faster", "import \"fmt\"\n%ab 'a b' \\\n c\n!echo $x\n%%\nfmt.Println(`\n%a`)", "# T\n![a](attachment:b.png) $x_1$ `$y$`\n\n    code",
	} {
		f.Add(source)
		data, err := New(Markdown(source), Code(source).Tagged("remove-input")).Marshal()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		cellparse.Parse(text).GoCode()
		prose.ReplaceFormulas(text, func(tex string, _ bool) string { return tex })
		if same := prose.ReplaceImages(text, func(string) string { return "" }); same != text {
			t.Errorf("%q became %q", text, same)
		}
		New(Markdown(text), Code(text)).Document()
		if notebook, err := Parse("n.ipynb", []byte(text)); err == nil {
			notebook.AttachImages("")
			notebook.Document()
		}
	})
}
