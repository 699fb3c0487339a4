// Package classify holds the rule by which mean costs bear on a finding, for the analysis
// and for the workbook that repeats it.
package classify

import "github.com/perfnb/perfnb/analysis/report"

// WithMeans returns a finding once the ratio of mean costs has had its say. That can show head
// slower, by high, the upper end of its interval at the estimate's own critical value. Its
// plain interval must agree before head is the same or faster.
func WithMeans(finding report.Finding, margin, high, plainLow, plainHigh float64) report.Finding {
	switch least := 1 / (1 + margin); {
	case high < least:
		return report.Slower
	case finding == report.Same && (plainLow < least || plainHigh > 1+margin), finding == report.Faster && plainLow <= 1:
		return report.Unclear
	}
	return finding
}
