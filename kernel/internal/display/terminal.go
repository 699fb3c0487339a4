package display

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/text"
	"github.com/perfnb/perfnb/runners"
)

// terminalOptions describes out. Its width is 0 unless it is a terminal that
// understands escape sequences.
func terminalOptions(out *os.File) text.Options {
	if !term.IsTerminal(int(out.Fd())) || os.Getenv("TERM") == "dumb" {
		return text.Options{}
	}
	width, _, err := term.GetSize(int(out.Fd()))
	if err != nil || width <= 0 {
		width = 80
	}
	return text.Options{Width: width, Color: os.Getenv("NO_COLOR") == ""}
}

// Print writes blocks as text that suits a terminal, a file or a pipe.
func Print(out *os.File, blocks []report.Block) error {
	return text.Write(out, blocks, terminalOptions(out))
}

// TerminalProgress returns a function that reports progress on out. It draws only
// when it is called, between processes: a ticker would run while one is being timed.
func TerminalProgress(out *os.File) func(runners.Progress) {
	if terminalOptions(out).Width == 0 {
		return (&progressLog{out: out}).show
	}
	return (&progressBar{out: out, width: func() int { return terminalOptions(out).Width }}).show
}

// progressLogPeriod is the measuring time between two lines of a log.
const progressLogPeriod = 10 * time.Second

// progressLog reports progress to a file or a pipe, in occasional plain lines.
type progressLog struct {
	out     io.Writer
	message string
	next    time.Duration
}

func (l *progressLog) show(p runners.Progress) {
	switch {
	case p.Done:
		l.message, l.next = "", 0
	case p.Rounds == 0 && p.Message != "" && p.Message != l.message:
		fmt.Fprintln(l.out, progressLine(p.Experiment, p.Message))
		l.message = p.Message
	case p.Rounds > 0 && p.Elapsed >= l.next:
		fmt.Fprintln(l.out, progressLine(p.Experiment, progressStatus(p)))
		l.next = p.Elapsed + progressLogPeriod
	}
}

// progressBar reports progress on one line of a terminal.
type progressBar struct {
	out   io.Writer
	width func() int
}

func (b *progressBar) show(p runners.Progress) {
	const (
		eraseLine = "\r\x1b[K"
		// textWidth is the room that the text beside the bar usually needs.
		textWidth = 62
	)
	// The last column stays empty, since some terminals wrap on reaching it.
	room := b.width() - 1
	cells := min(max(room-textWidth, 8), 24)
	switch {
	case p.Done:
		fmt.Fprint(b.out, eraseLine)
	case p.Rounds == 0 && p.Remaining <= 0:
		// A step such as a build may print or fail, so it ends its line.
		if p.Message != "" {
			fmt.Fprint(b.out, eraseLine, progressLine(p.Experiment, p.Message), "\n")
		}
	default:
		filled := cells
		if p.Remaining > 0 {
			filled = int(float64(cells) * p.Elapsed.Seconds() / (p.Elapsed + p.Remaining).Seconds())
		}
		line := strings.Repeat("█", filled) + strings.Repeat("░", cells-filled) + " " + progressLine("", progressStatus(p))
		fmt.Fprint(b.out, eraseLine, clipColumns(line, room))
	}
}

// progressStatus puts the message first, since a narrow terminal cuts off the end.
func progressStatus(p runners.Progress) string {
	if p.Message == "" {
		return countRounds(p)
	}
	return p.Message + " (" + countRounds(p) + ")"
}

// progressLine joins users' text into one line without control characters.
func progressLine(experiment, message string) string {
	if experiment != "" {
		message = experiment + ": " + message
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, message)
}

func clipColumns(line string, columns int) string {
	for clusters := uniseg.NewGraphemes(line); clusters.Next(); {
		if columns -= clusters.Width(); columns < 0 {
			start, _ := clusters.Positions()
			return line[:start]
		}
	}
	return line
}
