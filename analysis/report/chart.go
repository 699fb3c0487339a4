package report

// Chart is a two-dimensional plot, made of layers drawn in order.
//
// A forest plot, for one, has categories on Y, a logarithmic X, a band for the
// margin, a rule at 1 and a layer of dots with intervals.
type Chart struct {
	X      Axis    `json:"x"`
	Y      Axis    `json:"y"`
	Layers []Layer `json:"layers"`
	Guides []Guide `json:"guides,omitempty"`
	// Zoom asks for panning and zooming along X where the medium allows it.
	Zoom bool `json:"zoom,omitempty"`
	// NotesOnly says that the layers' notes give the figures, so a tooltip adds none.
	NotesOnly bool `json:"notes_only,omitempty"`
}

// Axis is one axis of a chart.
type Axis struct {
	// Label includes the unit, such as "time (ns/op)".
	Label string `json:"label,omitempty"`
	// Log asks for a logarithmic scale. Points at or below 0 are then left out.
	Log bool `json:"log,omitempty"`
	// FromZero makes a linear axis include 0.
	FromZero bool `json:"from_zero,omitempty"`
	// Categories, when present, names the positions 0, 1, 2 and so on: left to
	// right on X, top to bottom on Y. A point may lie between two positions.
	Categories []string `json:"categories,omitempty"`
}

// Mark is how a layer draws its points.
type Mark string

// The marks.
const (
	Dots  Mark = "dots"
	Line  Mark = "line"  // joins the points, and marks them too if they are few
	Steps Mark = "steps" // holds each value until the next point
	Bars  Mark = "bars"  // grows from the axis with categories; layers stand side by side
)

// Layer is one series of a chart. Layers with the same name share a colour and
// an entry in the legend; a layer without a name has no entry.
type Layer struct {
	Name string `json:"name,omitempty"`
	Mark Mark   `json:"mark"`
	// Tone, when set, replaces the colour taken from the palette.
	Tone Tone     `json:"tone,omitempty"`
	X    []Number `json:"x"`
	Y    []Number `json:"y"`
	// Low and High, when present, give each point an interval: along X if Y has
	// categories, otherwise along Y. An unknown end runs to the edge of the plot.
	Low  []Number `json:"low,omitempty"`
	High []Number `json:"high,omitempty"`
	// Notes, when present, gives each point a tooltip.
	Notes []string `json:"notes,omitempty"`
}

// Guide is a rule across the plot or, when To differs from From, a shaded band.
type Guide struct {
	// OnY places the guide at values of Y rather than of X.
	OnY   bool    `json:"on_y,omitempty"`
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Label string  `json:"label,omitempty"`
}
