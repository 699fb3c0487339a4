package content

import "strings"

// The section that ends each page of a bundle.
const (
	CheckHeading = "Check this report"
	CheckIntro   = "With perfnb installed, run these in this page’s folder."
)

// Command is one that a reviewer can run, with what it is for.
type Command struct{ Purpose, Text string }

// CheckCommands work wherever a bundle is, and whatever it is called.
var CheckCommands = []Command{
	{"To work every result out again from the raw data, running none of the author’s code:", "perfnb verify ."},
	{"To measure again and compare the results, after it has shown you the code that it will run:", "perfnb reproduce ."},
}

// FilePurpose says what one of a bundle's files is for.
func FilePurpose(name string) string {
	switch {
	case strings.HasPrefix(name, "raw/"):
		return "raw data"
	case strings.HasSuffix(name, ".xlsx"):
		return "the workbook, whose formulas give each result"
	case strings.HasSuffix(name, ".ipynb"):
		return "the notebook"
	}
	return "the results, for scripts"
}
