// Package charset turns the bytes of users' files into UTF-8.
package charset

import (
	"bytes"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader follows a byte-order mark and removes it. It leaves unmarked input,
// which may be binary, as it is.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Marked reports whether data starts with a byte-order mark.
func Marked(data []byte) bool {
	return slices.ContainsFunc([]string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) })
}

// Decode returns data as UTF-8 with "\n" line ends. It follows a byte-order mark,
// and takes unmarked text that is not UTF-8 as Windows-1252, which covers Latin-1.
// It never changes data, and copies it only if it must.
func Decode(data []byte) []byte {
	if !utf8.Valid(data) {
		data, _, _ = transform.Bytes(unicode.BOMOverride(charmap.Windows1252.NewDecoder()), data) // it replaces what is invalid
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return data
}
