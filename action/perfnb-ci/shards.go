package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/internal/spec"
)

// shardName names a shard's folder and ends its artifact's name.
func shardName(index, count int) string { return fmt.Sprintf("shard-%d-of-%d", index, count) }

// merge gives the verdict on the shards that earlier jobs uploaded.
func merge(ctx context.Context, in inputs) result {
	count, err := countShards(in)
	if err != nil {
		return errorResult(err)
	}
	var bundles, absent []string
	unchanged := 0
	for index := 1; index <= count; index++ {
		dir := filepath.Join(in.shards, shardName(index, count))
		if report, err := readReport(dir); err == nil && report.Failure == "" {
			bundles = append(bundles, dir)
			continue
		}
		absent = append(absent, strconv.Itoa(index))
		if _, err := os.Stat(filepath.Join(dir, unchangedFile)); err == nil {
			unchanged++
		}
	}
	if unchanged == count {
		return unchangedResult()
	}
	if len(bundles) == 0 {
		return errorResult(fmt.Errorf("none of the %d shards has results; their jobs say why", count))
	}
	r := runPerfnb(ctx, "", in.bundle(), append([]string{"merge", "--markdown", "-o", in.bundle()}, bundles...))
	if len(absent) > 0 {
		r.obstacles = append(r.obstacles, fmt.Sprintf("There are no results from shard %s of %d. Run the failed jobs again.", strings.Join(absent, ", "), count))
	}
	return r
}

// countShards returns the N that the downloaded folders agree on.
func countShards(in inputs) (count int, err error) {
	entries, _ := os.ReadDir(in.shards) // with no artifacts there is no folder
	for _, entry := range entries {
		s, err := spec.ParseShard(strings.NewReplacer("shard-", "", "-of-", "/").Replace(entry.Name()))
		if err != nil {
			return 0, fmt.Errorf("%q is among the shards' artifacts, and is no shard; choose another %s", entry.Name(), inputName("artifact"))
		}
		if count != 0 && s.Count != count {
			return 0, fmt.Errorf("some shards are of %d and some of %d; give every job the same N", count, s.Count)
		}
		count = s.Count
	}
	if count == 0 {
		return 0, fmt.Errorf("there are no shards to merge; this job must wait for theirs, and have the same %s", inputName("artifact"))
	}
	return count, nil
}
