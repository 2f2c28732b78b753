package wire

import (
	"bytes"
	"errors"
	"io"
	"strconv"
)

const lengthField = "Content-Length:"

// EndOfHead returns where an HTTP/1 head's empty line ends, or -1. None ends within data[:searched].
func EndOfHead(data []byte, searched int) int {
	for at := searched; ; {
		i := bytes.IndexByte(data[at:], '\n')
		if at += i + 1; i < 0 {
			return -1
		}
		if bytes.HasSuffix(data[:at], []byte("\n\r\n")) || bytes.HasSuffix(data[:at], []byte("\n\n")) {
			return at
		}
	}
}

// A LastHead knows the last HTTP/1 head on a connection again. The next one
// mostly has the same bytes but for its Content-Length, and need not be parsed.
type LastHead struct {
	// text is the head without the digits, which stood at cut.
	text []byte
	cut  int
}

// Keep replaces the head. One with no single, plain Content-Length is never known again.
func (l *LastHead) Keep(head []byte) {
	l.text, l.cut = l.text[:0], 0
	at, start, end := 0, 0, 0
	for line := range bytes.Lines(head) {
		if len(line) > len(lengthField) && bytes.EqualFold(line[:len(lengthField)], []byte(lengthField)) {
			if start > 0 {
				return
			}
			start = at + len(line) - len(bytes.TrimLeft(line[len(lengthField):], " "))
			end = start + digits(head[start:])
		}
		at += len(line)
	}
	if end > start {
		l.text, l.cut = append(append(l.text, head[:start]...), head[end:]...), start
	}
}

// Match returns the size of the head that data begins with, and its Content-Length. The size is 0 for any other head.
func (l *LastHead) Match(data []byte) (size int, length int64) {
	rest, ok := bytes.CutPrefix(data, l.text[:l.cut])
	if !ok || l.cut == 0 {
		return 0, 0
	}
	n := digits(rest)
	length, err := strconv.ParseInt(string(rest[:n]), 10, 64)
	if err != nil || !bytes.HasPrefix(rest[n:], l.text[l.cut:]) {
		return 0, 0
	}
	return len(l.text) + n, length
}

func digits(data []byte) (n int) {
	for n < len(data) && '0' <= data[n] && data[n] <= '9' {
		n++
	}
	return n
}

// A SizedBody ends after so many bytes, and not before.
type SizedBody struct{ io.LimitedReader }

func (b *SizedBody) Read(p []byte) (int, error) {
	n, err := b.LimitedReader.Read(p)
	switch {
	case b.N == 0:
		err = io.EOF
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Close leaves the connection alone.
func (b *SizedBody) Close() error { return nil }
