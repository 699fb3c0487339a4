package html

import (
	"html/template"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
)

// renderer prepares blocks for the templates.
type renderer struct {
	// fragment is set when the output may lose its style sheet.
	fragment bool
	// sole is the scorecard whose verdict opens the page, if no other has one.
	sole  *report.Scorecard
	prose proseRenderer
	links links
	// charted and warned say that a chart, and a warning, have been shown.
	charted, warned bool
}

type partView struct {
	Prose  template.HTML
	Code   *codeView
	Blocks []blockView
}

// blockView is a block with the parts that need more than escaping worked out.
type blockView struct {
	report.Block
	Summary string
	// FirstWarnings marks where the opening's count of warnings leads.
	FirstWarnings bool
	Markdown      template.HTML
	Grid          *tableView
	Figure        *figureView
	Profile       *flameView
	// Announced says that the page's opening has given the scorecard's verdict.
	Announced bool
	// Finding and Scores are the scorecard's, with their links.
	Finding template.HTML
	Scores  []scoreView
}

func (r *renderer) part(part report.Part) (view partView, err error) {
	if view.Prose, err = r.prose.render(part.Markdown, part.Images); err != nil {
		return view, err
	}
	view.Code = newCodeView(part)
	for _, block := range part.Blocks {
		rendered, err := r.block(block)
		if err != nil {
			return view, err
		}
		view.Blocks = append(view.Blocks, rendered)
	}
	return view, nil
}

func (r *renderer) block(block report.Block) (view blockView, err error) {
	view = blockView{Block: block, Summary: content.Name(block)}
	r.charted = r.charted || block.ECharts != nil
	switch {
	case block.Results != nil:
		view.Grid = newResultsView(block.Results, r.links, r.fragment)
	case block.Table != nil:
		view.Grid = newTableView(block.Table, r.fragment)
	case block.Warnings != nil && len(block.Warnings.Items) > 0:
		view.FirstWarnings, r.warned = !r.warned && !r.fragment, true
	case block.Prose != nil:
		view.Markdown, err = r.prose.render(block.Prose.Markdown, nil)
	case block.Chart != nil:
		r.charted = true
		view.Figure, err = newFigureView(block, r.fragment, chartData(block.Chart))
	case block.Flame != nil:
		view.Profile, err = newFlameView(block, r.fragment)
	case block.Scorecard != nil:
		view.Announced = block.Scorecard == r.sole
		view.Finding, view.Scores = r.links.finding(block.Scorecard, block.Scorecard.Finding), r.links.scores(block.Scorecard)
	}
	return view, err
}
