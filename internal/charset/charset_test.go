package charset

import "testing"

func TestDecode(t *testing.T) {
	for _, data := range []string{
		"1 µs\n2\n", "\xef\xbb\xbf1 µs\r\n2\r", "1 \xb5s\r\n2\r\n",
		"\xff\xfe1\x00 \x00\xb5\x00s\x00\n\x002\x00\n\x00", "\xfe\xff\x001\x00 \x00\xb5\x00s\x00\n\x002\x00\n",
	} {
		if got := string(Decode([]byte(data))); got != "1 µs\n2\n" {
			t.Errorf("%q became %q", data, got)
		}
	}
}
