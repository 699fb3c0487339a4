// Package ansi removes a terminal's escape codes. The usual library for this
// builds width tables when it is loaded, which every command and Go cell would
// wait for.
package ansi

import "regexp"

// escape matches ECMA-48's control sequences and operating system commands, and
// the choice of a character set.
var escape = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-~])`)

// Strip returns text without its escape codes.
func Strip(text string) string { return escape.ReplaceAllString(text, "") }
