package layout

import (
	"context"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/perfnb/perfnb/internal/lists"
)

// maxKept bounds the bytes of the layouts that are kept for other rows.
const maxKept = 2 << 30

// Cache keeps the latest layouts of any programs.
type Cache struct {
	paths []string
	size  int64
}

// Link makes sure that the arms' programs have a layout, and links those that lack it side by side.
// A linker may be nil.
func (c *Cache) Link(ctx context.Context, layout int64, arms ...*Linker) error {
	linkers := lists.AddNew(nil, lists.Filter(arms, func(l *Linker) bool { return l.Path("", layout) != "" })...)
	wanted := lists.Map(linkers, func(l *Linker) string { return l.Path("", layout) })
	lacks := func(path string) bool { return !slices.Contains(c.paths, path) }
	if !slices.ContainsFunc(wanted, lacks) {
		return nil
	}
	places := sharedPlaces(ctx, layout, linkers)
	var links errgroup.Group
	for i, l := range linkers {
		if lacks(wanted[i]) {
			links.Go(func() error { return l.link(ctx, layout, places[i]) })
		}
	}
	if err := links.Wait(); err != nil {
		return fmt.Errorf("linking a fresh layout: %w", err)
	}
	for _, path := range lists.Filter(wanted, lacks) {
		c.paths, c.size = append(c.paths, path), c.size+sizeOf(path)
	}
	for c.size > maxKept && !slices.Contains(wanted, c.paths[0]) {
		c.size -= sizeOf(c.paths[0])
		_ = os.Remove(c.paths[0]) // or it goes with the workspace
		c.paths = c.paths[1:]
	}
	return nil
}

// sharedPlaces returns those of each program's functions. They are empty if it is alone, or if some linker cannot be told.
func sharedPlaces(ctx context.Context, layout int64, linkers []*Linker) []string {
	if len(linkers) > 1 {
		listings := lists.Map(linkers, func(l *Linker) listing { return l.list(ctx) })
		if !slices.ContainsFunc(listings, func(l listing) bool { return len(l) == 0 }) {
			return place(layout, listings)
		}
	}
	return make([]string, len(linkers))
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
