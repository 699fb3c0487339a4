// Package parse does everyday work on text, in an amount that a commit can raise by a known share.
package parse

import (
	"encoding/json"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// extra is how many more times in a hundred the first kind of work is done.
const extra = 0

// Sink keeps the results.
var Sink any

var (
	document = []byte(`{"name": "perfnb", "sizes": [1, 20, 300], "quick": true}`)
	word     = regexp.MustCompile(`^[a-z]+\[[0-9]+\]$`)
	kinds    = []func() bool{
		func() bool { return json.Valid(document) },
		func() bool { _, err := strconv.ParseFloat("31415.926535e-4", 64); return err == nil },
		func() bool { _, err := time.Parse(time.RFC1123, "Mon, 02 Jan 2006 15:04:05 UTC"); return err == nil },
		func() bool { _, err := url.Parse("https://example.com/a/b?c=d"); return err == nil },
		func() bool { _, err := netip.ParseAddr("2001:db8::8a2e:370:7334"); return err == nil },
		func() bool { return word.MatchString("sizes[300]") },
		func() bool { return len(strings.Fields("the quick brown fox jumps")) == 5 },
		func() bool { return path.Clean("/a/b/../c/./d") == "/a/c/d" },
	}
)

// Parse does a kind of work a hundred times.
func Parse(kind int) {
	times := 100
	if kind == 0 {
		times += extra
	}
	for range times {
		Sink = kinds[kind]()
	}
}
