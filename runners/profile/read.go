// Package profile records and reads sampled profiles, for package
// [hotspots] to analyse.
//
// [Read] takes the files of JFR, pprof, V8, perf script and speedscope, and collapsed stacks. [Command]
// records Java and Node programs, [Attach] a running JVM, and [GoBenchmark] a
// benchmark. Recording waits until no experiment is being timed on the host.
package profile

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/formats/jfr"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/internal/textfile"
)

// Recording is a profile, with what else its files held.
type Recording struct {
	Profile *hotspots.Profile
	// Timings lists, for each JVM in turn, the methods that it instrumented. See
	// [Options.Timed].
	Timings []hotspots.MethodTiming
}

func (r *Recording) warn(code, message, remedy string) {
	r.Profile.Warnings = append(r.Profile.Warnings, measure.Warning{Code: code, Message: message, Remedy: remedy})
}

// extensions are those of the files that are read from a folder.
var extensions = []string{".jfr", ".pprof", ".prof", ".pb", ".cpuprofile", ".heapprofile", ".speedscope.json", ".perf", ".collapsed", ".folded"}

// Read reads profiles in any format, gzipped or not, and tells the formats by
// their content. Several files are taken as processes of one program. A folder
// stands for the profiles in it, and "-" for standard input. The profile is
// named after the first path.
func Read(ctx context.Context, paths ...string) (*Recording, error) {
	files, err := expand(paths)
	if err != nil {
		return nil, err
	}
	var result Recording
	var profiles []*hotspots.Profile
	events := map[string]int64{}
	for _, file := range files {
		one, err := readFile(ctx, file)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", file, err))
		}
		if len(one.Profile.Kinds()) > 0 {
			profiles = append(profiles, one.Profile)
		}
		result.Timings = append(result.Timings, one.Timings...)
		for name, count := range one.Events {
			events[name] += count
		}
	}
	switch len(profiles) {
	case 0:
		return nil, fmt.Errorf("%s: %w", strings.Join(paths, ", "), noSamples(events))
	case 1:
		result.Profile = profiles[0]
	default:
		result.Profile = hotspots.Merge("", profiles...)
	}
	result.Profile.Name = filepath.Base(paths[0])
	if paths[0] == textfile.Stdin {
		result.Profile.Name = "standard input"
	}
	return &result, nil
}

func expand(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, errors.New("no profile was named")
	}
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		found, err := profilesIn(path)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: the folder has no file that ends in %s; name the file itself", path, strings.Join(extensions, ", "))
		}
		files = append(files, found...)
	}
	return files, nil
}

func profilesIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		fits := func(extension string) bool {
			return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), extension)
		}
		if !entry.IsDir() && name[0] != '.' && slices.ContainsFunc(extensions, fits) {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files, err
}

func noSamples(events map[string]int64) error {
	if len(events) == 0 {
		return fmt.Errorf("it has %w; record for longer, while the program is busy", stacks.ErrNoSamples)
	}
	byCount := func(a, b string) int { return cmp.Or(cmp.Compare(events[b], events[a]), cmp.Compare(a, b)) }
	held := lists.Map(slices.SortedFunc(maps.Keys(events), byCount), func(name string) string { return fmt.Sprintf("%s (%d)", name, events[name]) })
	return fmt.Errorf("it has %w; record for longer while the program is busy, with jdk.ExecutionSample enabled (settings=profile). Its events are %s",
		stacks.ErrNoSamples, strings.Join(held, ", "))
}

func readFile(ctx context.Context, path string) (*jfr.Recording, error) {
	file := os.Stdin
	if path != textfile.Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, textfile.WithoutPath(err)
		}
		defer file.Close()
	}
	recording, err := decode(textfile.Interruptible(ctx, file))
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) {
		err = fmt.Errorf("the file is cut short or damaged (%w); copy it again", err)
	}
	return recording, textfile.WithoutPath(err)
}
