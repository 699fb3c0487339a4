package hotspots

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
)

// Names of what is not a method.
const (
	unknownName   = "[unknown]"
	truncatedName = "[truncated]"
)

// The first two methods of every catalog.
const (
	unknownMethod int32 = iota
	truncatedMethod
)

// catalog decides which frames of some profiles belong to the same method.
type catalog struct {
	methods []identity
	ids     map[string]int32
	// frames holds, for each profile, what each of its frames stands for.
	frames [][]frameMethod
}

type identity struct {
	name     string
	recorded []string
	// inlined names the methods whose time it is given.
	inlined []string
	// merged marks several anonymous functions that could not be told apart.
	merged bool
}

type frameMethod struct {
	method int32
	body   bool
}

// family is the functions that differ only in their numbers.
type family struct {
	name, overload string
	numbering      numbering
}

// familyRun lists the numbers of a family that one process of one profile ran.
type familyRun struct {
	profile int
	numbers []int
}

func (r familyRun) has(number int) bool {
	_, found := slices.BinarySearch(r.numbers, number)
	return found
}

// suffix tells a member from the others. It has a column only where they share a line.
func (r familyRun) suffix(by numbering, number int) string {
	if by != byLine {
		return map[numbering]string{byClass: "$", byCompiler: "#"}[by] + strconv.Itoa(number)
	}
	line := number / columns
	first, _ := slices.BinarySearch(r.numbers, line*columns)
	if first+1 < len(r.numbers) && r.numbers[first+1]/columns == line {
		return ":" + strconv.Itoa(line) + ":" + strconv.Itoa(number%columns)
	}
	return ":" + strconv.Itoa(line)
}

func newCatalog(profiles ...*Profile) *catalog {
	c := &catalog{ids: map[string]int32{}, frames: make([][]frameMethod, len(profiles))}
	c.id(unknownName)
	c.id(truncatedName)
	spellings, runs, overloaded := make([][]parsedName, len(profiles)), map[family][]familyRun{}, map[string]bool{}
	for i, p := range profiles {
		spellings[i] = parseFrames(p)
		overloads := map[string]string{}
		for _, used := range p.framesUsed() {
			numbers := map[family][]int{}
			for _, frame := range used {
				s := spellings[i][frame]
				if other, ok := overloads[s.name]; ok && other != s.overload {
					overloaded[s.name] = true
				}
				overloads[s.name] = s.overload
				if s.numbering != unnumbered {
					numbers[s.family()] = append(numbers[s.family()], s.number)
				}
			}
			for f, list := range numbers {
				slices.Sort(list)
				runs[f] = append(runs[f], familyRun{i, slices.Compact(list)})
			}
		}
	}
	suffixes := map[family]map[[2]int]string{}
	for f, list := range runs {
		suffixes[f] = tellApart(f, list)
	}
	for i, p := range profiles {
		c.frames[i] = make([]frameMethod, len(p.frames))
		for frame, s := range spellings[i] {
			matched, numbered := suffixes[s.family()]
			name, suffix, merged := s.name, matched[[2]int{i, s.number}], numbered && matched == nil
			if s.overload != "" && (overloaded[name] || suffix != "" || merged) {
				if !strings.HasPrefix(s.overload, "(") {
					name += " "
				}
				name += s.overload
			}
			id := c.id(name + suffix)
			c.frames[i][frame] = frameMethod{id, s.body}
			m := &c.methods[id]
			m.merged, m.recorded = m.merged || merged, append(m.recorded, p.frames[frame].Name)
		}
	}
	for i, m := range c.methods {
		slices.Sort(m.recorded)
		if m.recorded = slices.Compact(m.recorded); slices.Equal(m.recorded, []string{m.name}) {
			m.recorded = nil
		}
		c.methods[i] = m
	}
	return c
}

func (s parsedName) family() family { return family{s.name, s.overload, s.numbering} }

func (c *catalog) id(name string) int32 {
	id, ok := c.ids[name]
	if !ok {
		id = int32(len(c.methods))
		c.ids[name], c.methods = id, append(c.methods, identity{name: name})
	}
	return id
}

func parseFrames(p *Profile) []parsedName {
	known := map[Frame]parsedName{}
	return lists.Map(p.frames, func(frame Frame) parsedName {
		frame.File, frame.Line, frame.Code = "", 0, ""
		if _, ok := known[frame]; !ok {
			known[frame] = parseName(frame)
		}
		return known[frame]
	})
}

// framesUsed lists the frames in each process's samples.
func (p *Profile) framesUsed() [][]int32 {
	stacks := map[int][]Stack{}
	for _, t := range p.samples {
		stacks[t.Process] = append(stacks[t.Process], t.Stack)
	}
	var used [][]int32
	stackSeen, frameSeen := make([]int32, len(p.trie.calls)), make([]int32, len(p.frames))
	for _, process := range slices.Sorted(maps.Keys(stacks)) {
		frames, mark := []int32(nil), int32(len(used)+1)
		for _, stack := range stacks[process] {
			for ; stack != 0 && stackSeen[stack] != mark; stack = p.trie.calls[stack].caller {
				stackSeen[stack] = mark
				if frame := p.trie.calls[stack].label; frameSeen[frame] != mark {
					frameSeen[frame], frames = mark, append(frames, frame)
				}
			}
		}
		used = append(used, frames)
	}
	return used
}

// tellApart returns the suffix of each member of a family, by profile and
// number. A lone member needs none. It returns nil if the processes number the
// members in ways that cannot be matched, as a wrong match would invent a change.
func tellApart(f family, runs []familyRun) map[[2]int]string {
	suffixes := map[[2]int]string{}
	// Among equals, the last is the head's, whose numbers are the ones to show.
	fullest := slices.MaxFunc(runs, func(a, b familyRun) int {
		return cmp.Or(len(a.numbers)-len(b.numbers), a.profile-b.profile)
	})
	if len(fullest.numbers) == 1 {
		return suffixes
	}
	for _, r := range runs {
		shift := 0
		if len(r.numbers) == len(fullest.numbers) {
			shift = fullest.numbers[0] - r.numbers[0]
			// 0 and 1 against 1 and 2 may be renumbered, or may be three functions of
			// which each process happened to sample two.
			if shift != 0 && slices.ContainsFunc(r.numbers, fullest.has) {
				return nil
			}
		} else if f.numbering == byClass && !slices.ContainsFunc(runs, func(other familyRun) bool {
			return other.profile == r.profile && slices.Equal(other.numbers, fullest.numbers)
		}) {
			return nil
		}
		for _, number := range r.numbers {
			suffix, key := fullest.suffix(f.numbering, number+shift), [2]int{r.profile, number}
			if !fullest.has(number+shift) || cmp.Or(suffixes[key], suffix) != suffix {
				return nil
			}
			suffixes[key] = suffix
		}
	}
	return suffixes
}
