package svg

import (
	"html"
	"strings"

	"github.com/rivo/uniseg"
)

// text writes a line centred vertically on y. One wider than room loses its
// middle, where names differ least, and is given whole as a tooltip.
func (c *canvas) text(x, y float64, anchor, class, text string, room float64) {
	if text == "" {
		return
	}
	c.printf(`<text x="%v" y="%v" text-anchor="%v" class="%v">`, x, y+0.35*fontSize, anchor, class)
	if short := elide(text, room); short != text {
		c.tooltip(text)
		text = short
	}
	c.printf("%v</text>\n", html.EscapeString(text))
}

func (c *canvas) tooltip(text string) { c.printf("<title>%v</title>", html.EscapeString(text)) }

func elide(text string, room float64) string {
	if textWidth(text) <= room {
		return text
	}
	runes := []rune(text)
	for keep := min(len(runes)-1, int(room/3)); ; keep-- {
		head := keep * 2 / 5
		short := string(runes[:head]) + "…" + string(runes[len(runes)-(keep-head):])
		if keep == 0 || textWidth(short) <= room {
			return short
		}
	}
}

// textWidth is a generous estimate, since the reader's system chooses the font. It allows for DejaVu Sans.
func textWidth(text string) float64 {
	ems := 0.0
	for _, r := range text {
		switch {
		case r > 0x2000:
			ems += max(1, 0.55*float64(uniseg.StringWidth(string(r))))
		case strings.ContainsRune("iljtfrI.,:;'|!/()[] -", r):
			ems += 0.35
		case strings.ContainsRune("mwMW@%", r):
			ems += 0.9
		case r >= 'A' && r <= 'Z':
			ems += 0.7
		default:
			ems += 0.62
		}
	}
	return ems * fontSize
}
