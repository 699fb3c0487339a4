package lockstep

import "strings"

// Offset returns a layout's share of a page, in bytes.
func Offset(layout int64) int { return int(layout % 4096) }

// Padding returns the variable by which a layout moves a process's stack, or none for the plain layout.
func Padding(layout int64) []string {
	if layout == 0 {
		return nil
	}
	return []string{"PERFNB_PADDING=" + strings.Repeat(".", Offset(layout))}
}
