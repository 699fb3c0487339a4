package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/lab"
	"github.com/perfnb/perfnb/kernel/internal/library"
	"github.com/perfnb/perfnb/runners/clojure"
	"github.com/perfnb/perfnb/runners/echarts"
	"github.com/perfnb/perfnb/runners/gctrace"
	"github.com/perfnb/perfnb/runners/guard"
	"github.com/perfnb/perfnb/runners/jmh"
)

// AllParts stands for every part that Fetch knows.
const AllParts = "all"

// fetcher puts something in the user's caches, unless it is there.
type fetcher func(ctx context.Context, say func(string)) error

type part struct {
	name     string
	fetchers []fetcher
}

// parts is all that perfnb would otherwise download on first use. The versions
// stand in the packages that use them.
var parts = []part{
	{"go", []fetcher{library.Warm}},
	{"java", []fetcher{jmh.Fetch, guard.Fetch, gctrace.Fetch, clojure.Fetch}},
	{"charts", []fetcher{fetchCharts}},
	{"lab", []fetcher{fetchLab}},
	{"gopls", []fetcher{fetchGopls}},
}

// Parts names what Fetch can fetch.
func Parts() []string { return lists.Map(parts, func(p part) string { return p.name }) }

// Fetch prepares the named parts for use with no network. A part that fails
// does not stop the others, and fetched lists those that are ready.
func Fetch(ctx context.Context, names []string, say func(string)) (fetched []string, err error) {
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		if name != AllParts && !slices.Contains(Parts(), name) {
			return nil, fmt.Errorf("there is no part %q to fetch; the parts are %s", name, strings.Join(Parts(), ", "))
		}
	}
	release, err := host.Reserve(ctx, func() { say("waiting for another experiment on this host to finish") })
	if err != nil {
		return nil, err
	}
	defer release()
	var failures []error
	for _, p := range parts {
		if !slices.Contains(names, p.name) && !slices.Contains(names, AllParts) {
			continue
		}
		switch err := p.fetch(ctx, say); {
		case ctx.Err() != nil:
			return fetched, ctx.Err()
		case err != nil:
			failures = append(failures, fmt.Errorf("cannot fetch the %s part: %w", p.name, err))
		default:
			fetched = append(fetched, p.name)
		}
	}
	return fetched, errors.Join(failures...)
}

func (p part) fetch(ctx context.Context, say func(string)) error {
	for _, fetch := range p.fetchers {
		if err := fetch(ctx, say); err != nil {
			return err
		}
	}
	return nil
}

func fetchCharts(ctx context.Context, _ func(string)) error {
	_, err := echarts.Library(ctx)
	return err
}

func fetchLab(ctx context.Context, say func(string)) error {
	_, err := lab.Command(ctx, say)
	return err
}

func fetchGopls(ctx context.Context, say func(string)) error {
	if library.FindGopls() != "" {
		return nil
	}
	say("building gopls, which completes Go code")
	return library.BuildGopls(ctx)
}
