package xlsx

import (
	"math"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/report"
)

// model is every comparison of a report, with its place on each sheet.
type model struct {
	settings []*setting
	// all is in the order of the Results sheet.
	all []*comparison
	// rawLines counts the lines of values on the Raw sheet, and withoutRoom the
	// comparisons whose values do not fit there.
	rawLines, withoutRoom int
}

// setting is the inputs of one experiment's formulas, on a row of the Summary.
type setting struct {
	experiment    string
	margin, alpha float64
	row           int
}

// comparison is one line of the Results sheet.
type comparison struct {
	report.Ratio
	block   *report.Block
	setting *setting
	// line is its row on the Results sheet. first is where its rows start on the Raw
	// sheet, or 0 if it has none there.
	line, first int
	// members is set for a geomean, and averageRow is then the Geomeans sheet's row
	// that averages them.
	members    []*comparison
	averageRow int
	// frozen says why the figures are plain values. Otherwise steps holds the
	// results of the formulas that lead to them.
	frozen string
	steps
}

func newModel(blocks []report.Block, maxRows int) *model {
	m := &model{}
	geomeanRows := 0
	for i := range blocks {
		results := blocks[i].Results
		if results == nil {
			continue
		}
		s := m.setting(blocks[i].Experiment, results)
		var rows, geomeans []*comparison
		for _, x := range results.Rows {
			c := &comparison{Ratio: x, block: &blocks[i], setting: s}
			m.placeValues(c, maxRows)
			rows = append(rows, c)
		}
		for _, x := range results.Geomeans {
			c := &comparison{Ratio: x, block: &blocks[i], setting: s}
			for _, member := range x.Members {
				if member >= 0 && member < len(rows) {
					c.members = append(c.members, rows[member])
				}
			}
			c.frozen = c.fitGeomean()
			if c.live() && (geomeanRows+len(c.members)+geomeanFrame > maxRows || len(c.rounds) >= excelize.MaxColumns) {
				c.frozen = tooLarge
			} else if c.live() {
				geomeanRows += len(c.members) + geomeanFrame
			}
			geomeans = append(geomeans, c)
		}
		if len(rows) > mainResults {
			slices.SortStableFunc(rows, func(a, b *comparison) int { return report.ByImportance(a.Ratio, b.Ratio) })
			rows, geomeans = geomeans, rows
		}
		m.all = append(append(m.all, rows...), geomeans...)
	}
	for i, c := range m.all {
		c.line = i + 2
	}
	return m
}

func (m *model) setting(experiment string, results *report.Results) *setting {
	want := setting{experiment: experiment, margin: results.Margin, alpha: results.Alpha}
	if i := slices.IndexFunc(m.settings, func(s *setting) bool { return *s == want }); i >= 0 {
		return m.settings[i]
	}
	m.settings = append(m.settings, &want)
	return &want
}

// placeValues finds room on the Raw sheet for a comparison's values.
func (m *model) placeValues(c *comparison, maxRows int) {
	if c.frozen = c.fitValues(); c.rawLines() == 0 {
		return
	}
	if 1+m.rawLines+c.rawLines() > maxRows {
		c.frozen = tooLarge
		m.withoutRoom++
		return
	}
	c.first = m.rawLines + 2
	m.rawLines += c.rawLines()
}

func (c *comparison) live() bool { return c.frozen == "" }

// paired reports whether the two sides' values belong together, round by round.
func (c *comparison) paired() bool {
	n := len(c.Base.Values)
	return n > 0 && len(c.Head.Values) == n && len(c.Base.Rounds) == n && slices.Equal(c.Base.Rounds, c.Head.Rounds)
}

// rawLines counts a comparison's lines of values: one a round, or one a process.
func (c *comparison) rawLines() int {
	if c.paired() {
		return len(c.Base.Values)
	}
	return len(c.Base.Values) + len(c.Head.Values)
}

func (c *comparison) arms() string {
	if c.Head.Arm == "" {
		return c.Base.Arm
	}
	return c.Base.Arm + " → " + c.Head.Arm
}

// logRatio is the log ratio of a paired comparison's ith round: above 0, head is better.
func (c *comparison) logRatio(i int) float64 {
	return c.sign() * math.Log(c.Base.Values[i]/c.Head.Values[i])
}

func (c *comparison) sign() float64 {
	if c.HigherIsBetter {
		return -1
	}
	return 1
}
