package bundle

import (
	"io"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&#$|~]")

// oneOffCell writes a command as a magic.
func oneOffCell(command []string, source string) string {
	if source != "" {
		return "%%" + call.Quote(command...) + "\n" + strings.TrimSpace(source)
	}
	return "%" + call.Quote(command...)
}

// writeOneOffNotebook writes the notebook that a command would have been: its
// magic, with the report's blocks as that cell's output.
func writeOneOffNotebook(w io.Writer, m *Manifest, doc *report.Document) error {
	cell := ipynb.Code("// No command was recorded for these results.")
	if len(m.Command) > 0 {
		cell = ipynb.Code(oneOffCell(m.Command, m.Source))
	}
	cell.Count = 1
	for _, block := range doc.Blocks() {
		output, err := display.Block(block)
		if err != nil {
			return err
		}
		cell.Outputs = append(cell.Outputs, output)
	}
	title := markup.ReplaceAllString(strings.Join(strings.Fields(doc.Title), " "), `\$0`)
	data, err := ipynb.New(ipynb.Markdown("# "+title), cell).Marshal()
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// ShownParams reads the parameters from the tables that their cells showed,
// since -p may have overridden what the cells say.
func ShownParams(doc *report.Document) map[string]string {
	params := map[string]string{}
	for _, part := range doc.Parts {
		if magic, _ := cellparse.CellMagic(part.Code); magic == "%%params" && len(part.Blocks) > 0 && part.Blocks[0].Table != nil {
			for _, row := range part.Blocks[0].Table.Rows {
				if len(row) > 1 {
					params[row[0].Text] = row[1].Text
				}
			}
		}
	}
	return params
}

var outputFlag = regexp.MustCompile(`^(-o\S+|--output=.*|--(json|markdown|keep-private)(=.*)?)$`)

// firstReleaseCell returns the cell that the first release wrote for a command. It
// dropped whatever looked like an output flag, so it serves only to verify.
func firstReleaseCell(command []string) string {
	var kept []string
	for i := 0; i < len(command); i++ {
		switch word := command[i]; {
		case word == "--":
			return oneOffCell(append(kept, command[i:]...), "")
		case word == "-o" || word == "--output":
			i++
		case !outputFlag.MatchString(word):
			kept = append(kept, word)
		}
	}
	return oneOffCell(kept, "")
}
