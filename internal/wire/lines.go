package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

const readBufferSize = 32 << 10

// A LineReader reads the stdio transport: one message a line.
type LineReader struct {
	in   *bufio.Reader
	line collector
}

// NewLineReader returns a reader of lines of at most limit bytes.
func NewLineReader(r io.Reader, limit int) *LineReader {
	return &LineReader{in: bufio.NewReaderSize(r, readBufferSize), line: collector{limit: limit}}
}

// Next returns the next line that is not blank, which the caller then owns.
// After a [*TooLargeError] the reader goes on with the following line.
func (r *LineReader) Next() ([]byte, error) {
	for {
		chunk, readErr := r.in.ReadSlice('\n')
		if errors.Is(readErr, bufio.ErrBufferFull) {
			r.line.add(chunk)
			continue
		}
		r.line.add(bytes.TrimRight(chunk, "\r\n"))
		line, err := r.line.take()
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
		switch {
		case err != nil:
			return nil, err
		case len(line) > 0:
			return line, nil
		case readErr != nil:
			return nil, readErr
		}
	}
}
