package hotspots

import "slices"

const (
	// deepStack is the length of stack beyond which a tree is folded to stay legible.
	deepStack = 128
	// minorShare is a share of the samples too small to decide how all are drawn.
	minorShare = 0.02
	// maxCycle is the most methods in a recursion that can be folded.
	maxCycle = 12
)

// tree holds the selected stacks of one or two profiles as stacks of methods.
type tree struct {
	*catalog
	trie
	links
	// first marks the nodes whose method is not among their callers.
	first []bool
	// deep says that many stacks are deep, so recursions are folded at every depth rather
	// than only in the deep parts. folded says that at least one recursion was folded.
	deep, folded bool
	scratch      []sum
}

// newTree builds the tree, and sets the node of each selected sample. The
// selections are of the catalog's profiles, in order.
func newTree(c *catalog, selections ...*selection) *tree {
	t := &tree{catalog: c, trie: newTrie()}
	depths := make([][]int32, len(selections))
	for i, s := range selections {
		depths[i] = s.trie.depths()
		long := s.filter(func(p pick) bool { return depths[i][p.Stack] > deepStack })
		t.deep = t.deep || long.whole().weight > minorShare*s.whole().weight
	}
	for i, s := range selections {
		t.addStacks(s, c.frames[i], depths[i], false)
		t.addStacks(s, c.frames[i], depths[i], true)
	}
	t.links = t.link()
	t.first = t.outermost(t.links, len(c.methods), func(node Stack) int32 { return t.calls[node].label })
	t.scratch = make([]sum, len(t.calls))
	return t
}

// addStacks adds either the whole stacks or the truncated ones. The latter get a
// root of their own, since their outermost frame is not where a thread began.
func (t *tree) addStacks(s *selection, meanings []frameMethod, depths []int32, truncated bool) {
	var nodes, path []Stack
	for i, p := range s.picks {
		if p.Truncated != truncated {
			continue
		}
		if nodes == nil {
			if nodes = make([]Stack, len(s.trie.calls)); truncated {
				nodes[0] = t.push(0, truncatedMethod)
			}
		}
		path = path[:0]
		for stack := p.Stack; stack != 0 && nodes[stack] == 0; stack = s.trie.calls[stack].caller {
			path = append(path, stack)
		}
		for _, stack := range slices.Backward(path) {
			c := s.trie.calls[stack]
			switch caller, method := nodes[c.caller], meanings[c.label].method; {
			case s.forwards(stack, meanings):
				nodes[stack] = caller
			case t.deep || depths[stack] > deepStack:
				nodes[stack] = t.fold(caller, method)
			default:
				nodes[stack] = t.push(caller, method)
			}
		}
		if s.picks[i].node = nodes[p.Stack]; p.Stack == 0 {
			s.picks[i].node = t.push(nodes[0], unknownMethod)
		}
	}
}

// forwards reports whether a stack's last two frames are one call of a Clojure function.
func (p *Profile) forwards(stack Stack, meanings []frameMethod) bool {
	c := p.trie.calls[stack]
	m := meanings[c.label]
	return m.body && c.caller != 0 && meanings[p.trie.calls[c.caller].label] == frameMethod{m.method, false}
}

// fold pushes a method, unless that repeats a cycle of calls. Then it drops the
// repeat, which changes no method's self or total.
func (t *tree) fold(caller Stack, method int32) Stack {
	for length, end := 1, caller; length <= maxCycle && end != 0; length, end = length+1, t.calls[end].caller {
		if t.calls[end].label != method {
			continue
		}
		a, b, same := caller, t.calls[end].caller, 1
		for ; same < length && t.calls[a].label == t.calls[b].label; same++ {
			a, b = t.calls[a].caller, t.calls[b].caller
		}
		if same == length {
			t.folded = true
			return end
		}
	}
	return t.push(caller, method)
}

// totals returns each node's sum with its callees'. It is valid until the next call.
func (t *tree) totals(s *selection) []sum {
	clear(t.scratch)
	for _, p := range s.picks {
		t.scratch[p.node].add(p.sum)
	}
	t.accumulate(t.scratch)
	return t.scratch
}

// costs holds the self and total sums of each method, or of each box.
type costs struct {
	whole       sum
	self, total []sum
}

func (t *tree) methodCosts(s *selection) costs {
	totals := t.totals(s)
	c := costs{totals[0], make([]sum, len(t.methods)), make([]sum, len(t.methods))}
	for _, p := range s.picks {
		c.self[t.calls[p.node].label].add(p.sum)
	}
	for node, first := range t.first {
		if first {
			c.total[t.calls[node].label].add(totals[node])
		}
	}
	c.total[truncatedMethod] = c.self[truncatedMethod]
	return c
}
