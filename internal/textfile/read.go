// Package textfile opens and decodes text files as people really save them:
// compressed, in any common encoding, and wrapped in a build tool's decoration.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/perfnb/perfnb/internal/charset"
)

// MaxSize is the most bytes that are read from one file, after decompression.
const MaxSize = 512 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB; split it into several files", MaxSize>>20)

// Read returns the bytes of a file, or of stdin if path is "-", decompressed if
// they are gzip. Its errors leave naming the file to the caller.
func Read(path string, stdin io.Reader) ([]byte, error) {
	if path == Stdin {
		return readAll(stdin, 0, MaxSize)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, WithoutPath(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, WithoutPath(err)
	}
	if info.Size() > MaxSize {
		return nil, errTooLarge
	}
	data, err := readAll(file, int(info.Size()), MaxSize)
	return data, WithoutPath(err)
}

// WithoutPath drops the path from an error, for a caller that names the file itself.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Unpack returns what r holds, and whether it had to be decompressed with gzip.
func Unpack(r io.Reader) (content *bufio.Reader, compressed bool, err error) {
	const size = 1 << 16
	content = bufio.NewReaderSize(r, size)
	// Whoever reads next meets any error again.
	if magic, _ := content.Peek(2); string(magic) != "\x1f\x8b" {
		return content, false, nil
	}
	unzipped, err := gzip.NewReader(content)
	return bufio.NewReaderSize(unzipped, size), true, err
}

// Interruptible returns a reader that fails once the context has ended.
func Interruptible(ctx context.Context, r io.Reader) io.Reader { return interruptible{ctx, r} }

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func readAll(source io.Reader, expected int, limit int64) ([]byte, error) {
	r, compressed, err := Unpack(source)
	var data []byte
	switch {
	case err != nil:
	case compressed || expected == 0:
		data, err = readStream(r, limit)
	default:
		sized := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
		_, err = sized.ReadFrom(io.LimitReader(r, limit+1))
		data = sized.Bytes()
	}
	switch {
	case errors.Is(err, errTooLarge) || int64(len(data)) > limit:
		return nil, errTooLarge
	case err != nil && compressed && !errors.Is(err, errNoRoom):
		return nil, fmt.Errorf("the gzip data is truncated or damaged (%w); copy the file again", err)
	case err != nil:
		return nil, err
	}
	return data, nil
}

// maxUnsized is how much of a stream is held in memory before its size is known.
const maxUnsized = 16 << 20

var errNoRoom = errors.New("a large stream must fit in the temporary folder, which TMPDIR chooses")

// readStream reads a stream of unknown size. A long one waits in a file that has no
// name, so that one past the limit is refused without having filled the memory.
func readStream(r io.Reader, limit int64) ([]byte, error) {
	r = io.LimitReader(r, limit+1)
	start, err := io.ReadAll(io.LimitReader(r, maxUnsized))
	if err != nil || len(start) < maxUnsized {
		return start, err
	}
	file, err := os.CreateTemp("", "perfnb-read-")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoRoom, WithoutPath(err))
	}
	defer file.Close()
	_ = os.Remove(file.Name()) // if that fails, a file is left in the temporary folder
	rest, err := io.Copy(file, r)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == file.Name() {
		return nil, fmt.Errorf("%w: %w", errNoRoom, failure.Err)
	}
	if err != nil {
		return nil, err
	}
	if maxUnsized+rest > limit {
		return nil, errTooLarge
	}
	data := make([]byte, maxUnsized+rest)
	_, err = file.ReadAt(data[copy(data, start):], 0)
	return data, err
}

// ReadSource reads a program's source, as UTF-8. Its errors name the file.
func ReadSource(path string) (string, error) {
	data, err := Read(path, strings.NewReader(""))
	if err == nil && len(data) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return string(charset.Decode(data)), nil
}
