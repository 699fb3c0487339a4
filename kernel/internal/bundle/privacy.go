package bundle

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/scrub"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// privacy takes private details out of the parts of a bundle. Without a
// scrubber it leaves them in.
type privacy struct{ scrubber *scrub.Scrubber }

var (
	envMagic = regexp.MustCompile(`(?m)^%env[ \t]+(\w+)[ \t=]+["']?(.*?)["']?[ \t]*$`)
	// assignment matches a variable that a command line sets, as --env does.
	assignment = regexp.MustCompile(`\b([A-Z][A-Z0-9_]*)=["']?([^\s"']+)`)
)

// secretSource names the placeholder for a whole text that holds a secret.
const secretSource = "SECRET_SOURCE"

// newPrivacy learns what is private from the contents, and from the texts of the files to copy.
func newPrivacy(c Contents, copied ...string) privacy {
	if c.KeepPrivate {
		return privacy{}
	}
	id := scrub.Here()
	// What a notebook sets is part of its method, unless it is a secret.
	declare := func(name, value string) {
		if scrub.Secret(name) && !strings.HasPrefix(value, "$") {
			id.Secrets[value] = name
		} else if id.Environment[name] == value {
			delete(id.Environment, name)
		}
	}
	typed := strings.Join(c.Command, "\n") + "\n" + c.Source
	for _, part := range c.Document.Parts {
		typed += "\n" + part.Code
		if !strings.HasPrefix(strings.TrimSpace(part.Code), "%%params") {
			continue
		}
		// The report shows the notebook's own value even when -p overrides it.
		for line := range strings.Lines(part.Code) {
			params, _ := cellparse.Params(line) // A mistake in one line must not expose another's secret.
			for _, p := range params {
				declare(p.Name, p.Value)
			}
		}
	}
	// Stored measurements bring their settings, whatever shows them. Source that was
	// read from a file is withheld if that file would be.
	for _, value := range storedValues(c.outlines) {
		for _, fact := range spec.Identity(value, spec.Subject) {
			if strings.Contains(fact.Value, "\n") && !strings.Contains(typed, strings.TrimSpace(fact.Value)) && scrub.HoldsSecret([]byte(fact.Value)) {
				id.Secrets[fact.Value] = secretSource
			}
			typed += "\n" + fact.Value
		}
	}
	for _, set := range envMagic.FindAllStringSubmatch(typed, -1) {
		declare(set[1], set[2])
	}
	for _, set := range assignment.FindAllStringSubmatch(typed, -1) {
		if scrub.Secret(set[1]) {
			declare(set[1], set[2])
		}
	}
	for name, value := range c.Params {
		declare(name, value)
	}
	names := benchmarkNames(c.Document, c.outlines)
	texts := slices.Concat(allTexts(c), id.ReadEnvFiles(c.Dir), copied)
	id.Learn(withParameters(c.outlines, typed), nil)
	public := isPublic(c.outlines, names, typed)
	id.Learn(texts, public)
	id.LearnBare(typed, public)
	guessable := id.Guessable(typed)
	if id.Aliases = aliases(c.Document, texts, typed, scrub.New(id, names).Text(typed), guessable); guessable {
		maps.Copy(id.Aliases, shortHashes(c.outlines))
	}
	return privacy{scrub.New(id, names)}
}

var (
	paramFlag = regexp.MustCompile(`--param[\s=]+["']?(\w+)=([^\s"']+)`)
	paramFact = regexp.MustCompile(`\bparams\.(\w+)\[`)
)

// withParameters returns the words around each {NAME} of a command, with each of its values
// there. A value may be known for a secret only by where it goes.
func withParameters(outlines []Outline, typed string) (texts []string) {
	fill := func(name, value string) {
		for _, place := range regexp.MustCompile(`(\S*[ =])?\S*\{`+name+`(\.\.\.)?\}\S*`).FindAllString(typed, -1) {
			texts = append(texts, strings.NewReplacer("${"+name+"}", value, "{"+name+"}", value, "{"+name+"...}", value).Replace(place))
		}
	}
	for _, flag := range paramFlag.FindAllStringSubmatch(typed, -1) {
		for value := range strings.SplitSeq(flag[2], ",") {
			fill(flag[1], value)
		}
	}
	for _, value := range storedValues(outlines) {
		for _, fact := range spec.Identity(value, spec.Subject) {
			// A short value is a size or a count, of which a scan may have thousands.
			if name := paramFact.FindStringSubmatch(fact.Name); name != nil && len(fact.Value) >= 6 {
				fill(name[1], fact.Value)
			}
		}
	}
	return texts
}

func (p privacy) text(text string) string {
	if p.scrubber == nil {
		return text
	}
	return p.scrubber.Text(text)
}

// words scrubs a command line.
func (p privacy) words(words []string) []string {
	clean := slices.Clone(words)
	for i := 0; i < len(words) && p.scrubber != nil; i++ {
		clean[i] = p.scrubber.After(words[max(i-1, 0)], words[i])
	}
	return clean
}

// document returns a scrubbed copy of doc.
func (p privacy) document(doc *report.Document) (*report.Document, error) {
	if p.scrubber == nil {
		return doc, nil
	}
	clean := *doc
	clean.Title, clean.Failure, clean.Parts = p.text(doc.Title), p.scrubber.Output(doc.Failure), nil
	for _, part := range doc.Parts {
		part.Markdown, part.Code, part.Blocks = p.text(part.Markdown), p.text(part.Code), slices.Clone(part.Blocks)
		for i, block := range part.Blocks {
			var err error
			if part.Blocks[i], err = p.block(block); err != nil {
				return nil, err
			}
		}
		clean.Parts = append(clean.Parts, part)
	}
	return &clean, nil
}

func (p privacy) block(block report.Block) (report.Block, error) {
	if raw := block.Raw; raw != nil {
		// This is most of a report's bytes, and is JSON already.
		block.Raw = nil
		block, err := p.block(block)
		block.Raw = &report.Raw{Name: p.text(raw.Name), Format: raw.Format, Data: p.scrubber.JSON(raw.Data)}
		return block, err
	}
	data, err := json.Marshal(block)
	if err != nil {
		return block, err
	}
	clean := p.scrubber.JSON(data)
	if bytes.Equal(clean, data) {
		return block, nil
	}
	var fresh report.Block
	err = json.Unmarshal(clean, &fresh)
	return fresh, err
}

// writeNotebook writes a notebook with its cells, outputs and metadata scrubbed.
func (p privacy) writeNotebook(w io.Writer, data []byte) error {
	if p.scrubber == nil {
		_, err := w.Write(data)
		return err
	}
	notebook, err := ipynb.Parse("the notebook", data)
	if err != nil {
		return err
	}
	notebook.Metadata = p.metadata(notebook.Metadata)
	for i := range notebook.Cells {
		cell := &notebook.Cells[i]
		cell.Source, cell.Metadata = ipynb.Text(p.text(string(cell.Source))), p.metadata(cell.Metadata)
		cell.Outputs = joinStreams(cell.Outputs)
		for j := range cell.Outputs {
			if err := p.output(&cell.Outputs[j]); err != nil {
				return err
			}
		}
	}
	notebook.Seal() // over the scrubbed source
	if data, err = notebook.Marshal(); err == nil {
		_, err = w.Write(data)
	}
	return err
}

// joinStreams rejoins printed text, which may have been cut in the middle of a secret.
func joinStreams(outputs []ipynb.Output) []ipynb.Output {
	var joined []ipynb.Output
	for _, output := range outputs {
		if last := len(joined) - 1; last >= 0 && output.Type == ipynb.StreamOutput &&
			joined[last].Type == output.Type && joined[last].Name == output.Name {
			joined[last].Text += output.Text
		} else {
			joined = append(joined, output)
		}
	}
	return joined
}

func (p privacy) metadata(metadata map[string]any) map[string]any {
	var clean map[string]any
	// What was read from JSON survives the trip; anything else is dropped.
	if data, err := json.Marshal(metadata); err != nil || json.Unmarshal(p.scrubber.JSON(data), &clean) != nil {
		return nil
	}
	return clean
}

func (p privacy) output(output *ipynb.Output) error {
	output.Text, output.Metadata = ipynb.Text(p.scrubber.Output(string(output.Text))), p.metadata(output.Metadata)
	output.ErrorName, output.ErrorValue = p.text(output.ErrorName), p.text(output.ErrorValue)
	for i, line := range output.Traceback {
		output.Traceback[i] = p.text(line)
	}
	var block report.Block
	if data, ok := output.Data[report.MIMEType]; ok {
		clean := p.scrubber.JSON(data)
		if bytes.Equal(clean, data) {
			return nil
		}
		// Drawing the block afresh also clears what was escaped, wrapped or cut short.
		if json.Unmarshal(clean, &block) == nil {
			fresh, err := display.Block(block)
			output.Data = fresh.Data
			return err
		}
	}
	for mimeType, data := range output.Data {
		switch text := output.Data.Text(mimeType); {
		case strings.HasSuffix(mimeType, "json"):
			output.Data[mimeType] = p.scrubber.JSON(data)
		case output.Aside() && strings.Contains(text, "<script"):
			// This is the chart library, in which a word may be a user's name by chance.
		case strings.HasPrefix(mimeType, "text/") || strings.HasSuffix(mimeType, "xml") || strings.HasSuffix(mimeType, "script"):
			output.Data.SetText(mimeType, p.scrubber.Output(text))
		}
	}
	return nil
}
