// Package perfnb carries the source of perfnb's library, so that an installed
// binary can compile Go cells far from any checkout. Cells import the packages
// under analysis, runners and exports, and kernel/nb.
package perfnb

import "embed"

// Source holds the module's files that Go cells need.
//
//go:embed go.mod go.sum all:analysis all:runners all:exports internal
//go:embed kernel/nb kernel/internal/settings kernel/internal/cellpipe kernel/internal/collected
var Source embed.FS
