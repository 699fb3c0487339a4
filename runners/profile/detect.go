package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/formats/collapsed"
	"github.com/perfnb/perfnb/internal/formats/cpuprofile"
	"github.com/perfnb/perfnb/internal/formats/jfr"
	"github.com/perfnb/perfnb/internal/formats/perfscript"
	"github.com/perfnb/perfnb/internal/formats/pprof"
	"github.com/perfnb/perfnb/internal/formats/speedscope"
	"github.com/perfnb/perfnb/internal/textfile"
)

const knownFormats = "perfnb reads JFR, pprof, collapsed stacks, `perf script` output, speedscope files, Chrome traces, and V8's .cpuprofile and .heapprofile"

// notProfiles are the files that get mistaken for profiles, by how they begin.
var notProfiles = map[string]string{
	"PERFILE2":     "it is perf's own data; give the output of `perf script`",
	"JAVA PROFILE": "it is a heap dump; give it to `perfnb heap`",
	"v8-version,":  "it is the log of node --prof; record with --cpu-prof",
	"PK\x03\x04":   "it is a zip archive; unpack it",
	"<":            "it is a web page or a drawing, not the data behind it; " + knownFormats,
}

// decode reads any format. It returns JFR's type, whose other fields stay empty for
// the formats that hold only a profile.
func decode(source io.Reader) (*jfr.Recording, error) {
	// A pprof file is gzipped already, and may have been gzipped again.
	const maxLayers, headSize = 3, 1 << 16 // perf script --header prints pages
	r, compressed, err := textfile.Unpack(source)
	for layers := 1; compressed && err == nil; layers++ {
		if layers > maxLayers {
			return nil, errors.New("it is gzipped too many times; unpack it")
		}
		r, compressed, err = textfile.Unpack(r)
	}
	if err != nil {
		return nil, err
	}
	head, err := r.Peek(headSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(head) == 0:
		return nil, errors.New("the file is empty; a profiler writes it when the program exits, so check that it was not killed")
	case bytes.HasPrefix(head, []byte(jfr.Magic)):
		return jfr.Read(r)
	}
	p, err := decodeProfile(head, r)
	return &jfr.Recording{Profile: p}, err
}

func decodeProfile(head []byte, r io.Reader) (*hotspots.Profile, error) {
	text := bytes.TrimSpace(charset.Decode(head[:len(head)&^1]))
	for start, problem := range notProfiles {
		if bytes.HasPrefix(head, []byte(start)) && (start != "<" || webPage.Match(head)) {
			return nil, errors.New(problem)
		}
	}
	const binaryWithin = 4096
	isPprof := bytes.ContainsFunc(text[:min(len(text), binaryWithin)], func(r rune) bool { return r < '\t' }) || legacyPprof.Match(text)
	switch {
	case isPprof || jsonStart.Match(text[len(preamble.Find(text)):]):
	case perfscript.Starts(text):
		return perfscript.Read(r)
	case perfReport.Match(text):
		return nil, errors.New("it is the summary that `perf report` prints; give the output of `perf script`")
	default:
		return collapsed.Read(r)
	}
	data, err := textfile.Read(textfile.Stdin, r)
	switch {
	case err != nil:
		return nil, err
	case isPprof:
		return pprof.Parse(data)
	}
	data = charset.Decode(data)
	return decodeJSON(textfile.Unfenced(blankPreamble(data)))
}

// blankPreamble leaves out what comes before JSON, but for its line ends, so that errors cite the right line.
func blankPreamble(text []byte) []byte {
	before := preamble.Find(text)
	lines := bytes.Count(before, []byte("\n"))
	text = text[len(before)-lines:]
	copy(text, bytes.Repeat([]byte("\n"), lines))
	return text
}

// jsonKeys maps keys that only one format has to its parser. The earliest in a file decides.
var jsonKeys = map[string]func([]byte) (*hotspots.Profile, error){
	"hitCount": cpuprofile.Parse, "timeDeltas": cpuprofile.Parse, "nodes": cpuprofile.Parse,
	"selfSize":    cpuprofile.ParseHeap,
	"traceEvents": cpuprofile.ParseTrace, "ph": cpuprofile.ParseTrace,
	"shared": speedscope.Parse, "weights": speedscope.Parse, "endValue": speedscope.Parse,

	"node_fields": refuse("a heap snapshot; give it to `perfnb heap`"),
	"stackTable":  refuse("a profile of Firefox or samply; open it in speedscope, and export that"),
	"root_frame":  refuse("pyinstrument's JSON; run it with -r speedscope"),
}

func refuse(reason string) func([]byte) (*hotspots.Profile, error) {
	return func([]byte) (*hotspots.Profile, error) { return nil, errors.New("it is " + reason) }
}

func decodeJSON(text []byte) (*hotspots.Profile, error) {
	// A trace's events hold V8's own keys, perhaps before any "ph".
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) && bytes.Contains(text, []byte(`"ph"`)) {
		return cpuprofile.ParseTrace(text)
	}
	for key := range textfile.Keys(text) {
		if parse := jsonKeys[key]; parse != nil {
			return parse(text)
		}
	}
	if _, err := textfile.JSON[json.RawMessage](text); err != nil {
		return nil, err
	}
	return nil, errors.New("it is JSON, but not a known profile; " + knownFormats)
}

var (
	// preamble matches comments, and the fence of a Markdown block.
	preamble    = regexp.MustCompile(`^(?:\s+|(?://|#).*\n|/\*(?s:.*?)\*/|` + "```" + `\w*\s)*`)
	jsonStart   = regexp.MustCompile(`^(?:\[\s*)?\{\s*["}]`)
	webPage     = regexp.MustCompile(`(?i)^<(?:\?xml|!doctype|html|svg)`)
	legacyPprof = regexp.MustCompile(`^(?:heap profile:|\w+ profile: total \d|--- (?:heapz|contentionz?|threadz|mutex)\b)`)
	perfReport  = regexp.MustCompile(`(?m)^# +(?:Overhead|Children) `)
)
