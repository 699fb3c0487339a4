package pages

import (
	"slices"
	"strings"
)

// check finds the lines that the data does not give, and what the page leaves out.
func (l *ledger) check(p *page) (found faults) {
	lines, opening, stamped := joinStamps(p.lines), l.opening, false
	var whole strings.Builder
	exact := map[phrase]bool{}
	for i, x := range lines {
		whole.WriteString(string(x.phrase[:len(x.phrase)-1]))
		exact[x.phrase] = true
		// In the opening, a verdict is the report's own.
		if opening && isStamp(x.words[0]) && x.words[0] == string(l.verdict) {
			stamped, x.words = true, x.words[1:]
		}
		opening = opening && (l.finding == "" || !x.phrase.has(l.finding))
		if !l.match(lines, i) && len(found) < maxFaults && l.unbacked(x.words, x.inTable) {
			found.add(x.text, "says %.200q, which the data does not give", x.text)
		}
	}
	text := phrase(whole.String() + " ")
	if l.opening && ((l.verdict != "" && !stamped) || (l.finding != "" && opening)) {
		found.add("", "does not open with the report's verdict %s and its finding", l.verdict)
	}
	if (l.brief && text.has(" in the full report ")) || (l.plain && text.has(" shown in the report ")) {
		return found
	}
	for _, p := range l.needed {
		if !exact[p] && len(found) < maxFaults && !text.has(p) {
			found.add(string(p), "leaves out %.160q", strings.TrimSpace(string(p)))
		}
	}
	return append(found, l.checkOrder()...)
}

// joinStamps puts a verdict that stands by itself on the line of what follows it.
func joinStamps(lines []line) (joined []line) {
	for _, x := range lines {
		if last := len(joined) - 1; last >= 0 && joined[last].stamp {
			x.text, x.words = joined[last].text+" "+x.text, append(slices.Clip(joined[last].words), x.words...)
			x.phrase, joined = phraseOf(x.words), joined[:last]
		}
		joined = append(joined, x)
	}
	return joined
}

// match notes each entry that a line shows, and reports whether there is any.
func (l *ledger) match(lines []line, i int) (matched bool) {
	p, next := lines[i].phrase, phrase(" ")
	if i+1 < len(lines) {
		next = lines[i+1].phrase
	}
	for end := 1; end <= min(len(p), l.longest); end++ {
		if p[end-1] != ' ' {
			continue
		}
		for _, e := range l.entries[p[:end]] {
			if e.shows(p[end-1:], next) {
				e.at, matched = append(e.at, i), true
			}
		}
	}
	return matched
}

// unbacked reports whether some words claim anything outside the stored texts that they quote.
func (l *ledger) unbacked(words []string, inTable bool) bool {
	p := phraseOf(words)
	if l.stored[p] {
		return false
	}
	at, covered := 0, 0
	for i, w := range words {
		for _, text := range l.starts[w] {
			if _, quoted := p[at:].after(text); quoted {
				covered = max(covered, at+len(text)-1)
			}
		}
		if at >= covered && claims(words, i, inTable) {
			return true
		}
		at += len(w) + 1
	}
	return false
}

// checkOrder finds the entries that are missing, or that stand among another block's.
func (l *ledger) checkOrder() (found faults) {
	from := 0
	for _, group := range l.groups {
		end := from
		for _, e := range group {
			if i, _ := slices.BinarySearch(e.at, from); e.optional {
				continue
			} else if i < len(e.at) {
				end = max(end, e.at[i]+1)
			} else if len(found) < maxFaults {
				found.add("", "does not show %s as the data gives it", e.name)
			}
		}
		// After a fault, lines that matched by chance would put all the rest out of place.
		if len(found) == 0 {
			from = end
		}
	}
	return found
}
