package settings

import (
	"errors"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/store"
)

// Measurements loads from the store. In a sharded run a name means this shard's
// part of the experiment, where there is one.
func (s *Settings) Measurements(name string) (*measure.Set, error) {
	end := strings.IndexAny(name+"@", "@:")
	if own := s.Shard.StoredName(name[:end]) + name[end:]; own != name {
		if set, err := store.Open(s.Store).Load(own); !errors.Is(err, store.ErrNotFound) {
			return set, err
		}
	}
	return store.Open(s.Store).Load(name)
}
