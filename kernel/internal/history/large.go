package history

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/formats/longform"
)

// largeTable is the size in bytes from which reading every line in full takes long.
var largeTable int64 = 256 << 10

var (
	valueTitle = regexp.MustCompile(`^(value|time|mean|score)( |$)`)
	// lineTitles are of columns that differ from line to line, and say nothing of what was measured.
	lineTitles = []string{"date", "timestamp", "process", "run", "iteration", "note", "notes", "comment"}
)

// readLarge streams a large CSV file that a program wrote. It takes only the commit and the value
// from each line, and leaves it to the long-form reader to say what the rest means, once
// for each benchmark. It returns nil for anything unusual, which that reader then gets whole.
func readLarge(path string) *table {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() < largeTable {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _, err := textfile.Unpack(file)
	if err != nil {
		return nil
	}
	lines := csv.NewReader(content)
	header, err := lines.Read()
	if err != nil {
		return nil
	}
	header[0], lines.ReuseRecord = strings.TrimPrefix(header[0], "\uFEFF"), true
	at := findColumns(lists.Map(header, title))
	if at.commit < 0 || at.value < 0 {
		return nil
	}
	t, byKey := &table{index: map[string]int32{}}, map[string]*column{}
	examples := [][]string{header}
	var key []byte
	for {
		cells, err := lines.Read()
		if errors.Is(err, io.EOF) {
			return t.describe(examples, header[at.commit], at.subject)
		} else if err != nil {
			return nil
		} else if cells[at.value] == "" {
			continue
		}
		name, subject := strings.TrimSpace(cells[at.commit]), ""
		value, err := strconv.ParseFloat(cells[at.value], 64)
		if err != nil || !textfile.Finite(value) || name == "" {
			return nil
		}
		key = key[:0]
		for _, i := range at.rest {
			key = append(append(key, cells[i]...), 0)
		}
		c := byKey[string(key)]
		if c == nil {
			example := slices.Clone(cells)
			example[at.commit], c = "c"+strconv.Itoa(len(t.columns)), &column{}
			byKey[string(key)], t.columns, examples = c, append(t.columns, c), append(examples, example)
		}
		if at.subject >= 0 {
			subject = cells[at.subject]
		}
		c.commits, c.values = append(c.commits, t.commit(name, subject)), append(c.values, value)
	}
}

// layout says where a table keeps what. A column that it lacks is -1.
type layout struct {
	commit, value, subject int
	rest                   []int
}

func findColumns(titles []string) (at layout) {
	first := func(wanted ...string) int {
		for _, w := range wanted {
			if i := slices.Index(titles, w); i >= 0 {
				return i
			}
		}
		return -1
	}
	if at = (layout{commit: first(commitTitles...), value: first("value"), subject: first(subjectTitles...)}); at.value < 0 {
		at.value = slices.IndexFunc(titles, valueTitle.MatchString)
	}
	at.rest = lists.Filter(lists.Indexes(len(titles)), func(i int) bool {
		return i != at.commit && i != at.value && i != at.subject && !slices.Contains(lineTitles, titles[i])
	})
	return at
}

// describe names each column from its first line. It returns nil unless the long-form
// reader finds there one metric, with the value that was taken.
func (t *table) describe(examples [][]string, commit string, subject int) *table {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(examples) // It writes to memory.
	set, err := longform.Parse(text.Bytes())
	if err != nil || len(set.Rows) != len(t.columns) || len(set.Arms) > 1 || len(set.Checks) > 0 {
		return nil
	}
	others := []string{strings.TrimSpace(commit)}
	if subject >= 0 {
		others = append(others, strings.TrimSpace(examples[0][subject]))
	}
	for i, row := range set.Rows {
		c := t.columns[i]
		if len(row.Series) != 1 || row.Params[others[0]] != "c"+strconv.Itoa(i) || row.Series[0].Score() != c.values[0] {
			return nil
		}
		c.id, c.metric = withoutParams(row.ID, others...), row.Series[0].Metric
	}
	for _, same := range lists.Group(t.columns, func(c *column) string { return c.id.Key() }) {
		if choosePrimary(same) && slices.Contains(lists.Map(examples[0], title), "primary") {
			return nil
		}
	}
	t.warnings = Warnings(set)
	return t
}

// choosePrimary leaves one of a benchmark's metrics primary, as the long-form reader would
// if it saw them at one commit. It reports whether there was a choice.
func choosePrimary(same []*column) (chose bool) {
	first := same[max(0, slices.IndexFunc(same, func(c *column) bool { return c.metric.Name == "time" || c.metric.Name == "throughput" }))]
	for _, c := range same {
		if c.metric.Name != first.metric.Name && slices.ContainsFunc(same, func(other *column) bool {
			return other.metric.Name == first.metric.Name && slices.Contains(other.commits, c.commits[0])
		}) {
			c.metric.Primary, chose = false, true
		}
	}
	return chose
}
