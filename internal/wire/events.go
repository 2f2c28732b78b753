package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"
	"time"
)

// maxFieldSize bounds an event's id, type and retry fields.
const maxFieldSize = 4096

var eventBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, readBufferSize) }}

// An EventReader reads the messages of a stream of server-sent events.
type EventReader struct {
	// LastID is the id from which a cut stream resumes, and Retry the wait that the server asks for first.
	LastID string
	Retry  time.Duration

	in      *bufio.Reader
	started bool
	afterCR bool // a line feed that comes next belongs to the line before

	data    collector
	hasData bool
	foreign bool // the event's type is not "message"
	id      string
	hasID   bool
}

// NewEventReader returns a reader of events whose data is at most limit bytes.
func NewEventReader(r io.Reader, limit int) *EventReader {
	in := eventBuffers.Get().(*bufio.Reader)
	in.Reset(r)
	return &EventReader{in: in, data: collector{limit: limit}}
}

// Release gives the reader's buffer back. Next must not be called again.
func (r *EventReader) Release() {
	r.in.Reset(nil)
	eventBuffers.Put(r.in)
	r.in = nil
}

// Gathered is how much of the next message has been read.
func (r *EventReader) Gathered() int { return len(r.data.data) }

// Next returns the data of the next message event that has any, which the caller
// then owns. After a [*TooLargeError] the reader goes on with the following event.
func (r *EventReader) Next() ([]byte, error) {
	for {
		blankLine, readErr := r.readLine()
		if readErr == nil && !blankLine {
			continue
		}
		data, err := r.data.take()
		wanted := !r.foreign && (err != nil || len(bytes.TrimSpace(data)) > 0)
		if readErr == nil && r.hasID {
			r.LastID = r.id
		}
		r.hasData, r.foreign, r.hasID = false, false, false
		// Some servers end the stream in place of the last blank line.
		if wanted && (readErr == nil || errors.Is(readErr, io.EOF) && (err != nil || wellFormed(data))) {
			return data, err
		}
		if readErr != nil {
			return nil, readErr
		}
	}
}

// readLine reads one field. A data line goes to the collector piece by piece, so that its length costs no memory.
func (r *EventReader) readLine() (blankLine bool, err error) {
	var small [64]byte
	line := small[:0]
	inData := false
	for {
		chunk, ended, err := r.chunk()
		if !inData {
			n := min(len(chunk), max(0, len(byteOrderMark+"data: ")-len(line)))
			line, chunk = append(line, chunk[:n]...), chunk[n:]
			if len(chunk) > 0 || ended || err != nil {
				line, inData = r.startLine(line)
			}
		}
		if inData {
			r.data.add(chunk)
		} else {
			line = append(line, chunk[:min(len(chunk), maxFieldSize-len(line))]...)
		}
		if err != nil || inData && ended {
			return false, err
		}
		if ended {
			r.setField(line)
			return len(line) == 0, nil
		}
	}
}

// startLine looks at a line's first bytes, and takes them if they begin a data field.
func (r *EventReader) startLine(line []byte) (rest []byte, isData bool) {
	if !r.started {
		line, r.started = bytes.TrimPrefix(line, []byte(byteOrderMark)), true
	}
	name, value := cutField(line)
	if string(name) != "data" {
		return line, false
	}
	if r.hasData {
		r.data.add([]byte{'\n'})
	}
	r.hasData = true
	r.data.add(value)
	return nil, true
}

func cutField(line []byte) (name, value []byte) {
	name, value, _ = bytes.Cut(line, []byte(":"))
	return name, bytes.TrimPrefix(value, []byte(" "))
}

func (r *EventReader) setField(line []byte) {
	switch name, value := cutField(line); string(name) {
	case "event":
		r.foreign = len(value) > 0 && string(value) != "message"
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			r.id, r.hasID = string(value), true
		}
	case "retry":
		if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
			r.Retry = time.Duration(ms) * time.Millisecond
		}
	}
}

// chunk returns the buffered part of the current line, and whether the line ends there.
func (r *EventReader) chunk() (chunk []byte, ended bool, err error) {
	if _, err := r.in.Peek(1); err != nil {
		return nil, false, err
	}
	buffered, _ := r.in.Peek(r.in.Buffered())
	chunk, used := buffered, len(buffered)
	if r.afterCR && buffered[0] == '\n' {
		chunk, used = nil, 1
	}
	r.afterCR = false
	if i := bytes.IndexByte(chunk, '\n'); i >= 0 {
		chunk, used, ended = chunk[:i], i+1, true
	}
	if i := bytes.IndexByte(chunk, '\r'); i >= 0 {
		chunk, used, ended, r.afterCR = chunk[:i], i+1, true, true
	}
	_, err = r.in.Discard(used)
	return chunk, ended, err
}
