package spec

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
)

// ParseShard reads a shard as users write it, such as "2/4".
func ParseShard(text string) (measure.Shard, error) {
	over, under, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(strings.TrimSpace(over))
	count, badCount := strconv.Atoi(strings.TrimSpace(under))
	if badIndex != nil || badCount != nil || index < 1 || index > count || count > measure.MaxShards {
		return measure.Shard{}, fmt.Errorf("write I/N, such as 2/4, where I counts from 1 to N, and N is at most %d", measure.MaxShards)
	}
	return measure.Shard{Index: index, Count: count}, nil
}
