package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/internal/charset"
)

// JSON decodes each of the JSON values in data: one, unless files were joined.
// It accepts the bare NaN and Infinity that C++ and Python write, as strings.
// Its errors give the line and the cause.
func JSON[T any](data []byte) ([]T, error) {
	text := quoteNonFinite(charset.Decode(data))
	decoder := json.NewDecoder(bytes.NewReader(text))
	var values []T
	for {
		var value T
		start := decoder.InputOffset()
		switch err := decoder.Decode(&value); {
		case err == nil:
			values = append(values, value)
		case !errors.Is(err, io.EOF):
			return nil, explain(err, text, start)
		case len(values) == 0:
			return nil, errors.New("the file is empty; check that the benchmarks ran")
		default:
			return values, nil
		}
	}
}

// OneJSON is like [JSON] for a file that may hold only one value.
func OneJSON[T any](data []byte) (value T, err error) {
	values, err := JSON[T](data)
	if err != nil {
		return value, err
	}
	if len(values) > 1 {
		return value, errors.New("it holds several JSON values; give each a file of its own")
	}
	return values[0], nil
}

var jsonKey = regexp.MustCompile(`"(\w+)"\s*:`)

// Keys yields the keys in JSON that are single words, in order and at any depth. The
// text need not be whole.
func Keys(text []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := jsonKey.FindSubmatchIndex(text); at != nil && yield(string(text[at[2]:at[3]])); at = jsonKey.FindSubmatchIndex(text) {
			text = text[at[1]:]
		}
	}
}

func explain(err error, text []byte, start int64) error {
	line := func(offset int64) int {
		return 1 + bytes.Count(text[:min(max(offset-1, 0), int64(len(text)))], []byte("\n"))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the JSON is truncated at line %d; let the run finish, or copy the whole file", line(int64(len(text))))
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		// Only Unmarshal gives an offset that counts from a known place.
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[start:], new(json.RawMessage))); ok {
			start += syntax.Offset
		}
		return fmt.Errorf("line %d: not valid JSON (%w); use the file as the tool wrote it", line(start), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: unexpected %s for %q; use the file as the tool wrote it", line(start+wrong.Offset), wrong.Value, wrong.Field)
	}
	// The decoder does not say where its own types fail. A text is seldom in a file for another reason.
	if wrong, ok := errors.AsType[valueError](err); ok && strings.HasPrefix(wrong.text, `"`) {
		return fmt.Errorf("line %d: %w", line(start+int64(bytes.Index(text[start:], []byte(wrong.text)))+1), err)
	}
	return err
}

// valueError refuses a value that is not of the kind that is wanted.
type valueError struct{ text, wanted string }

func (e valueError) Error() string {
	return fmt.Sprintf("%s is not %s; use the file as the tool wrote it", Excerpt(e.text), e.wanted)
}

func quoteNonFinite(text []byte) []byte {
	words := []string{"NaN", "-NaN", "Infinity", "-Infinity"}
	if !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
		return text
	}
	var quoted []byte
	copied, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range words {
				if bytes.HasPrefix(text[i:], []byte(word)) {
					quoted = strconv.AppendQuote(append(quoted, text[copied:i]...), word)
					copied = i + len(word)
					i = copied - 1
					break
				}
			}
		}
	}
	if quoted == nil {
		return text
	}
	return append(quoted, text[copied:]...)
}

// Float is a JSON number that may also be null or a string, such as JMH's
// "NaN" and "+INF". Whatever is not finite reads as NaN.
type Float float64

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Float) UnmarshalJSON(data []byte) error {
	text := string(bytes.Trim(data, `"`))
	value, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) && text != "null" && text != "-NaN" {
		return valueError{string(data), "a number"}
	}
	if err != nil || !Finite(value) {
		value = math.NaN()
	}
	*f = Float(value)
	return nil
}

// Int is a whole number in JSON, also as 4.0 or "4", which a script or a data frame may leave.
type Int int

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Int) UnmarshalJSON(data []byte) error {
	if whole, err := strconv.Atoi(string(data)); err == nil || string(data) == "null" {
		*n = Int(whole)
		return nil
	}
	value, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		return valueError{string(data), "a whole number"}
	}
	*n = Int(value)
	return nil
}

// Floats returns the numbers of a list, or nil if it has none.
func Floats(list []Float) (values []float64) {
	for _, f := range list {
		values = append(values, float64(f))
	}
	return values
}

// Value returns the number, or NaN if its key was absent.
func (f *Float) Value() float64 {
	if f == nil {
		return math.NaN()
	}
	return float64(*f)
}
