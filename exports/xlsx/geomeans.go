package xlsx

import (
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/internal/lists"
)

// geomeanFrame counts the rows around a geomean's members: its title, its
// header, the row that averages them and a gap.
const geomeanFrame = 4

// unpairedSteps lists the columns of Results that an unpaired geomean combines.
var unpairedSteps = []int{colCenter, colSE, colDF}

// newGeomeans lays out the working of each live geomean, and notes its place.
func newGeomeans(m *model) *sheet {
	s := &sheet{name: geomeansSheet, about: "How each geometric mean combines its rows."}
	for _, c := range lists.Filter(m.all, func(c *comparison) bool { return c.Members != nil && c.live() }) {
		s.add(text(fmt.Sprintf("%s: %s, %s", c.Label(), c.Metric, c.arms())).withLook(headingLook))
		if c.byRounds() {
			addRoundAverages(s, c)
		} else {
			addUnpairedAverages(s, c, m)
		}
		s.add()
	}
	if len(s.rows) == 0 {
		return nil
	}
	return s
}

// addRoundAverages gives each member a row of log ratios, with a column for each
// shared round. A round that one member loses is lost to the geomean.
func addRoundAverages(s *sheet, c *comparison) {
	rounds := lists.Map(c.rounds, func(round int) string { return fmt.Sprint(">round ", round) })
	first := s.addHeader(append([]string{"d of row"}, rounds...)...) + 1
	for _, member := range c.members {
		cells := []cell{text(member.Label())}
		for _, round := range c.rounds {
			i := slices.Index(member.Base.Rounds, round)
			cells = append(cells, number(member.logRatio(i), workingFormat).withFormula(address(rawSheet, rawD, member.first+i)))
		}
		s.fit(cells[:1])
		s.add(cells...)
	}
	cells := []cell{text("average d").withLook(totalLook)}
	for i, average := range c.averages {
		cells = append(cells, number(average, workingFormat).withLook(totalLook).withFormula(combine("AVERAGE", i+1, first, len(s.rows))))
	}
	c.averageRow = s.addFitted(cells...)
}

// addUnpairedAverages takes the members' errors to move together, as nothing says otherwise.
func addUnpairedAverages(s *sheet, c *comparison, m *model) {
	first := s.addHeader("row", ">log speedup", ">se", ">df") + 1
	for _, member := range c.members {
		cells := []cell{text(member.Label())}
		for i, v := range []float64{member.center, member.se, member.df} {
			cells = append(cells, number(v, workingFormat).withFormula(m.lookup(member, unpairedSteps[i])))
		}
		s.addFitted(cells...)
	}
	total := func(v float64, function string, col int) cell {
		return number(v, workingFormat).withLook(totalLook).withFormula(combine(function, col, first, len(s.rows)))
	}
	c.averageRow = s.addFitted(text("averages, and the least df").withLook(totalLook),
		total(c.center, "AVERAGE", 1), total(c.se, "AVERAGE", 2), total(c.df, "MIN", 3))
}

// combine applies a function to a column's rows if every one holds a number.
func combine(function string, col, first, last int) string {
	cells := fmt.Sprintf("%[1]s%[2]d:%[1]s%[3]d", column(col), first, last)
	return fmt.Sprintf(`IF(COUNT(%[1]s)=ROWS(%[1]s),%[2]s(%[1]s),"")`, cells, function)
}
