package runners

import (
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/decide"
)

func (r *run) checkShard() error {
	if s := r.Shard; s != (measure.Shard{}) && (s.Index < 1 || s.Index > s.Count || s.Count > measure.MaxShards) {
		return fmt.Errorf("there can be no shard %d of %d; they count from 1, and there are at most %d", s.Index, s.Count, measure.MaxShards)
	}
	return nil
}

// keepShard narrows a whole experiment, with no rounds yet, to the run's shard.
func (r *run) keepShard(set *measure.Set, judge *decide.Judge) {
	if r.Shard.Count == 0 {
		return
	}
	set.Shard, set.Division = r.Shard, judge.Divide(r.Shard.Count, r.FillShards)
	own := []measure.Row{}
	for i, p := range set.Division {
		if slices.Contains(p.Shards, r.Shard.Index) {
			own = append(own, set.Rows[i])
		}
	}
	set.Rows = own
}
