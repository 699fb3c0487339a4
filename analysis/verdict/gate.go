package verdict

import (
	"fmt"
	"slices"
	"strings"
)

// Gates lists the ways of getting worse that [Gate] takes.
var Gates = []string{"slower", "allocs", "memory"}

// Gate returns a claim for each way, that no row is worse in it by more than the
// experiment's margin.
func Gate(ways ...string) (claims []Hypothesis, err error) {
	for _, way := range ways {
		if !slices.Contains(Gates, way) {
			return nil, fmt.Errorf("takes %s or a list of them, not %q", strings.Join(Gates, ", "), way)
		}
	}
	for _, way := range Gates {
		switch {
		case !slices.Contains(ways, way):
		case way == "slower":
			claims = append(claims, Claim("no-regression").All("*").NoSlower(0))
		default:
			claims = append(claims, Claim("no-more-"+way).All("*").Metric(way).NoSlower(0))
		}
	}
	return claims, nil
}

// Gated returns the ways of getting worse whose [Gate] is among the hypotheses.
func Gated(hypotheses []Hypothesis) []string {
	return slices.DeleteFunc(slices.Clone(Gates), func(way string) bool {
		gate, _ := Gate(way)
		return !slices.ContainsFunc(hypotheses, func(h Hypothesis) bool { return h.String() == gate[0].String() })
	})
}
