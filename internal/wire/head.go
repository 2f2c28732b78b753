package wire

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	lengthField = "Content-Length"
	// maxKnownLines and maxKnownHead bound what a connection keeps, whatever its peer sends.
	maxKnownLines = 64
	maxKnownHead  = 16 << 10
)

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

// A LastHead knows the last HTTP/1 head on a connection again. The next one mostly has
// the same lines but for a few values, such as a length, a token or a trace's id, and need not be parsed.
type LastHead struct {
	lines  []headLine
	header http.Header
}

type headLine struct {
	text string
	// field is set if the value may differ next time. It then starts at valueAt.
	field   string
	valueAt int
}

// framing is the fields whose values net/http's parser acts on, but for the length.
var framing = []string{"Connection", "Expect", "Host", "Pragma", "Trailer", "Transfer-Encoding"}

// Keep replaces the head, which net/http read as header. One with no single, plain Content-Length is never known again.
func (l *LastHead) Keep(head string, header http.Header) {
	l.Forget()
	l.header = header
	lengths := 0
	for text := range strings.Lines(head) {
		line := headLine{text: text}
		name, _, isField := strings.Cut(text, ":")
		field := http.CanonicalHeaderKey(name)
		switch {
		case text[0] == ' ' || text[0] == '\t' || len(l.lines) == maxKnownLines:
			l.Forget()
			return
		case len(l.lines) == 0 || !isField:
		case field == lengthField:
			lengths++
			fallthrough
		case len(header[field]) == 1 && !slices.Contains(framing, field):
			line.field, line.valueAt = field, len(name)+len(":")
		}
		l.lines = append(l.lines, line)
	}
	if lengths != 1 {
		l.Forget()
	}
}

// Forget leaves no head known.
func (l *LastHead) Forget() {
	clear(l.lines)
	l.lines, l.header = l.lines[:0], nil
}

// Match returns the size of the head that data begins with, its Content-Length, and its
// header, which others share and whose own Content-Length is stale. The size is 0 for any other head.
func (l *LastHead) Match(data []byte) (size int, length int64, header http.Header) {
	header = l.header
	shared := true
	for i := range l.lines {
		line, rest := &l.lines[i], data[size:]
		if line.field != lengthField && begins(rest, line.text) {
			size += len(line.text)
			continue
		}
		end, ok := bytes.IndexByte(rest, '\n')+1, false
		switch {
		case line.field == "" || end <= line.valueAt || size+end > maxKnownHead || !begins(rest, line.text[:line.valueAt]):
		case line.field == lengthField:
			n, err := strconv.ParseUint(valueOf(string(rest[line.valueAt:end])), 10, 63)
			length, ok = int64(n), err == nil
		default:
			if shared {
				header, shared = maps.Clone(header), false
			}
			line.text = string(rest[:end])
			value := valueOf(line.text[line.valueAt:])
			header[line.field], ok = []string{value}, httpguts.ValidHeaderFieldValue(value)
		}
		if !ok {
			l.Forget()
			return 0, 0, nil
		}
		size += end
	}
	l.header = header
	return size, length, header
}

func begins(data []byte, with string) bool {
	return len(data) >= len(with) && string(data[:len(with)]) == with
}

// valueOf takes what follows a field's colon, up to and with its line's end.
func valueOf(text string) string {
	return strings.Trim(strings.TrimSuffix(text[:len(text)-1], "\r"), " \t")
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
