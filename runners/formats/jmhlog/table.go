package jmhlog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

var (
	tableHeader = regexp.MustCompile(`^\s*Benchmark\s+((?:\(\S+\)\s+)*)Mode\s`)
	tableMode   = regexp.MustCompile(`\s(?:thrpt|avgt|sample|ss)(?:\s+[\d≈]|$)`)
	tableLine   = regexp.MustCompile(`^(.*\S)\s+(thrpt|avgt|sample|ss)\s+(?:(\d+)\s+)?` + score +
		`(?:(?:\s*` + symbol + `\s*|\s+)(` + number + `))?\s+([^\s\d.,]\S*)$`)
	// remark is what people add after the unit.
	remark = regexp.MustCompile(`(\s(?:thrpt|avgt|sample|ss)\s+[\d≈].*?[\d⁰¹²³⁴-⁹]\s+[\pL#]\S*)\s+\S.*$`)
	// markup is what Javadoc needs around and within a table.
	markup      = strings.NewReplacer("&plusmn;", "±", "&#177;", "±", "<pre>", "     ", "</pre>", "", "<br>", "", "<br/>", "", "*/", "")
	paramTitle  = regexp.MustCompile(`\((\S+)\)`)
	columnSpace = regexp.MustCompile(`\s{2,}|\t`)
)

// column is a parameter's column, which is aligned right.
type column struct {
	name string
	end  int // in characters
}

// tableLine reads a line of the summary table, and reports whether it was one.
func (p *parser) tableLine(line string) bool {
	line = strings.TrimRight(markup.Replace(string(textfile.Uncommented([]byte(line)))), " ")
	if strings.HasPrefix(strings.TrimLeft(line, " "), "|") { // a table retyped in Markdown
		line = strings.TrimRight(strings.ReplaceAll(line, "|", "  "), " ")
	}
	if tableHeader.MatchString(line) {
		p.columns, p.inTable = nil, true
		for _, at := range paramTitle.FindAllStringSubmatchIndex(line[:strings.LastIndex(line, "Mode")], -1) {
			p.columns = append(p.columns, column{line[at[2]:at[3]], len([]rune(line[:at[1]]))})
		}
		return true
	}
	if !p.inTable && p.current != nil && !p.current.finished {
		return false
	}
	m := tableLine.FindStringSubmatch(remark.ReplaceAllString(line, "$1"))
	if m == nil {
		m = tableLine.FindStringSubmatch(line)
	}
	if m == nil {
		if p.inTable && tableMode.MatchString(line) {
			p.unreadable(line)
		}
		return false
	}
	var name, label string
	cells := p.cells(m[1])
	if cells != nil {
		name, label, _ = strings.Cut(cells[0], ":")
	}
	if cells == nil || (label == "" && !jmhresult.IsPrimaryUnit(m[6])) {
		p.unreadable(line)
		return true
	}
	run := jmhresult.Run{ID: measure.ID{Name: name}, Mode: m[2]}
	for i, value := range cells[1:] {
		if value == "N/A" {
			continue
		}
		if run.Params == nil {
			run.Params = map[string]string{}
		}
		if p.inTable {
			run.Params[p.columns[i].name] = value
		} else {
			run.Params["param"+strconv.Itoa(i+1)] = value
		}
	}
	count, _ := strconv.Atoi(cmp.Or(m[3], "1"))
	mean := read(m[4])
	if label == "" {
		p.checkDigits(run.ID, mean)
	}
	p.table.Add(run, &jmhresult.Result{
		Label: jmhresult.Label(name, label), Unit: m[6], Step: mean.step,
		Summary: jmhresult.Summarize(mean.value, read(m[5]).value, count),
	})
	return true
}

func (p *parser) unreadable(line string) {
	p.out.Fail(fmt.Sprintf("Line %d", p.line), fmt.Sprintf("%q is truncated or does not fit the table, and is left out", textfile.Excerpt(line)),
		"Copy the whole table with its header, or use JMH's -rf json.")
}

// cells splits the start of a line into a name and parameters, or returns nil.
func (p *parser) cells(text string) []string {
	cells := columnSpace.Split(strings.TrimSpace(text), -1)
	want := 1 + len(p.columns)
	if len(cells) == want && p.inTable {
		return cells
	}
	// Pasting may have collapsed the spaces.
	if fields := strings.Fields(text); len(fields) > 0 && (len(fields) == want || !p.inTable) {
		return fields
	}
	// A value is empty or holds a wide space, so only its place can tell.
	runes, start := []rune(text), len([]rune(text))-len([]rune(strings.TrimLeft(text, " ")))+len([]rune(cells[0]))
	cells = cells[:1]
	for _, c := range p.columns {
		end := min(c.end, len(runes))
		if end < start || (end < len(runes) && runes[end] != ' ') || (end < c.end && end > start) {
			return nil
		}
		cells = append(cells, strings.TrimSpace(string(runes[start:end])))
		start = end
	}
	if start < len(runes) {
		return nil
	}
	return cells
}

// reconcile joins the summary table to the benchmarks logged above it. The
// table alone has the scores of some secondary results, and of benchmarks whose
// part of the log is missing.
func (p *parser) reconcile() {
	logged := map[string][]*benchmark{}
	for _, b := range p.logged {
		key := tableKey(&b.Run)
		logged[key] = append(logged[key], b)
	}
	for _, line := range p.table.Runs {
		alike := logged[tableKey(line)]
		if i := slices.IndexFunc(alike, func(b *benchmark) bool { return !b.tabled && jmhresult.Abbreviates(line.Name, b.Name) }); i >= 0 {
			alike[i].tabled = true
			p.complete(alike[i], line)
		} else {
			p.runs = append(p.runs, line)
		}
	}
	p.logged, p.table = nil, jmhresult.Table{}
}

// tableKey is what the table prints in full about a run.
func tableKey(run *jmhresult.Run) string {
	id := measure.ID{Name: run.Mode + " " + run.Name[strings.LastIndex(run.Name, ".")+1:], Params: map[string]string{}}
	for name, value := range run.Params {
		if value != "N/A" {
			id.Params[name] = strings.TrimSpace(value)
		}
	}
	return id.Key()
}

func (p *parser) complete(b *benchmark, line *jmhresult.Run) {
	if b.failure != "" {
		return
	}
	if own, tabled := b.Results[0].Summary, line.Results[0].Summary; own != nil && tabled != nil && line.Results[0].Label == "" && own.Mean != tabled.Mean {
		if !p.warnedTable {
			p.warnedTable = true
			p.out.Warn("table-differs", fmt.Sprintf("The summary table disagrees with the log: it gives %s a score of %v, not %v. The log is used.", b.ID, tabled.Mean, own.Mean),
				"Check that the log and the table come from one run.")
		}
		return
	}
	for _, tabled := range line.Results {
		result := b.result(tabled.Label, tabled.Unit)
		result.Summary, result.Step = tabled.Summary, max(result.Step, tabled.Step)
	}
}
