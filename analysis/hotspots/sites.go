package hotspots

import (
	"cmp"
	"slices"
)

// Site is a place in a method that calls another, or that allocates a class.
type Site struct {
	// Method is empty where a stack starts with the method called.
	Method string `json:"method"`
	// Line is 0 if unknown.
	Line    int      `json:"line,omitempty"`
	Class   string   `json:"class,omitempty"`
	Samples int64    `json:"samples"`
	Weight  int64    `json:"weight"`
	Share   Estimate `json:"share"`
}

// site returns the position of a stack's innermost frame.
func (a *Analysis) site(stack Stack) Site {
	if stack == 0 {
		return Site{}
	}
	frame := a.selection.trie.calls[stack].label
	return Site{Method: a.tree.methods[a.tree.frames[0][frame].method].name, Line: max(a.selection.frames[frame].Line, 0)}
}

// callSites finds every caller of a method. A sample counts once at each site
// on its stack, so the sites of a recursive method overlap.
func (a *Analysis) callSites(method int32) []Site {
	s, meanings := a.selection, a.tree.frames[0]
	var sites []Site
	index := map[Site]int32{}
	keys, totals := make([]int32, len(s.trie.calls)), make([]sum, len(s.trie.calls))
	for stack, c := range s.trie.calls {
		if keys[stack] = none; stack == 0 || meanings[c.label].method != method || s.forwards(Stack(stack), meanings) {
			continue
		}
		site := a.site(c.caller)
		if _, ok := index[site]; !ok {
			index[site], sites = int32(len(sites)), append(sites, site)
		}
		keys[stack] = index[site]
	}
	for _, p := range s.picks {
		totals[p.Stack].add(p.sum)
	}
	s.trie.accumulate(totals)
	sums := map[Site]sum{}
	for stack, first := range s.trie.outermost(s.trie.link(), len(sites), func(stack Stack) int32 { return keys[stack] }) {
		if first && totals[stack].count > 0 {
			addTo(sums, sites[keys[stack]], totals[stack])
		}
	}
	return s.rankSites(sums)
}

// sites adds up the samples by the site that each is given.
func (s *selection) sites(of func(pick) Site) []Site {
	sums := map[Site]sum{}
	for _, p := range s.picks {
		addTo(sums, of(p), p.sum)
	}
	return s.rankSites(sums)
}

// threadOf gives a sample's thread as the Method of a site, so that threads are ranked and shown as sites are.
func threadOf(p pick) Site { return Site{Method: p.Thread} }

func (a *Analysis) allocationSites() []Site {
	classes := classNames{}
	return a.selection.sites(func(p pick) Site {
		site := a.site(p.Stack)
		return Site{Method: cmp.Or(site.Method, unknownName), Line: site.Line, Class: classes.of(p)}
	})
}

// classNames remembers the readable names of classes.
type classNames map[string]string

func (c classNames) of(p pick) string {
	if _, ok := c[p.Class]; !ok {
		c[p.Class] = className(p.Class)
	}
	return c[p.Class]
}

func addTo(sums map[Site]sum, site Site, more sum) {
	more.add(sums[site])
	sums[site] = more
}

func (s *selection) rankSites(sums map[Site]sum) []Site {
	var sites []Site
	whole, e := s.whole(), estimator{}
	for site, sum := range sums {
		site.Samples, site.Weight, site.Share = sum.count, s.weight(sum), e.share(sum, whole, alpha)
		sites = append(sites, site)
	}
	slices.SortFunc(sites, func(a, b Site) int {
		return cmp.Or(cmp.Compare(b.Share.Value, a.Share.Value), cmp.Compare(a.Method, b.Method), a.Line-b.Line, cmp.Compare(a.Class, b.Class))
	})
	return sites
}
