package show

import "github.com/perfnb/perfnb/analysis/report"

// The places that a speedup's interval can have beside a figure.
const (
	Higher    = "higher"
	Lower     = "lower"
	Agrees    = "agrees"
	Unbounded = "not yet bounded"
)

// Outcomes explains them to a reader.
const Outcomes = "This host agrees with a published speedup that lies within its interval, and is otherwise higher or lower."

// Beside says where a speedup's interval lies, or "" if the figure is 0 or NaN.
func Beside(speed report.Ratio, figure float64) string {
	switch {
	case !(figure > 0):
		return ""
	case float64(speed.Low) > figure:
		return Higher
	case float64(speed.High) < figure:
		return Lower
	case !speed.High.Known():
		return Unbounded
	}
	return Agrees
}
