package main

import (
	"fmt"
	"strings"
	"unicode"
)

// splitWords splits text at white space that is outside ' and " quotes. No other
// character is special, so $, * and a regular expression's \ stay as written.
func splitWords(text string) ([]string, error) {
	var (
		words  []string
		word   strings.Builder
		inWord bool
		quote  rune
	)
	for _, c := range text + " " {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote, inWord = c, true
		case quote != 0 || !unicode.IsSpace(c):
			word.WriteRune(c)
			inWord = true
		case inWord:
			words, inWord = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("a %c is not closed", quote)
	}
	return words, nil
}
