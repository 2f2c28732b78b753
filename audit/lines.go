package audit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

// A Position is a place between two lines of a log, and can be stored as JSON.
// The zero Position is the start.
type Position struct {
	// Log and Seq name the line that comes just before.
	Log string `json:"log"`
	Seq uint64 `json:"seq"`

	Segment int   `json:"segment"`
	Offset  int64 `json:"offset"`
}

// A Line is one signed line, as it would be copied elsewhere and given to a [Verifier] there.
type Line struct {
	// Text has no newline, and is valid until the next line is read.
	Text []byte
	// Position is just after the line, so its Log and Seq are the line's own.
	Position Position

	frame frame
	start int64
}

// A LineError is a line that cannot be read. Reading goes on after it.
type LineError struct {
	File   string
	Offset int64 // negative for a line that is not in a file
	Err    error
}

func (e *LineError) Error() string {
	if e.Offset < 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s, byte %d: %v", e.File, e.Offset, e.Err)
}

func (e *LineError) Unwrap() error { return e.Err }

// Lines reads the log in order, from a position to the present end. Like every
// reader it needs no key, and so vouches for nothing: [Verify] does that. Any
// error but a [*LineError] ends the sequence.
func Lines(dir string, from Position) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		offset, err := resumeOffset(dir, from)
		if err != nil {
			yield(Line{}, err)
			return
		}
		log, moved := from.Log, offset != from.Offset
		first := from.Segment
		if moved {
			first = 0
		}
		for raw, err := range oldestFirst(dir, first, offset) {
			if err != nil {
				yield(Line{}, err)
				return
			}
			line, ok, err := raw.parse(log)
			if !ok || moved && err == nil && line.Position.Log == from.Log && line.Position.Seq <= from.Seq {
				continue
			}
			if err == nil {
				log = line.Position.Log
			}
			if !yield(line, err) {
				return
			}
		}
	}
}

// parse reports false for a line that is still being written. It reuses log if that is the line's.
func (l rawLine) parse(log string) (line Line, ok bool, err error) {
	f, ok := parseFrame(l.text)
	if !ok && l.terminated() {
		return Line{}, true, &LineError{segmentName(l.segment), l.start, unreadable(l.text)}
	}
	if log != string(f.log) {
		log = string(f.log)
	}
	text := bytes.TrimSuffix(l.text, []byte("\n"))
	after := Position{log, f.seq, l.segment, l.start + int64(len(text)) + 1}
	return Line{Text: text, Position: after, frame: f, start: l.start}, ok, nil
}

// resumeOffset returns p's offset if its line still ends there. Otherwise the log
// was cut, edited or replaced, and only the line's number can say what is new.
func resumeOffset(dir string, p Position) (offset int64, err error) {
	if p.Offset <= 0 {
		return 0, nil
	}
	if _, err := LineAt(dir, p); errors.Is(err, ErrGone) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return p.Offset, nil
}

// oldestFirst reads the segments from an offset in the given one. It lists them
// anew for each, as writers rotate and expire them meanwhile.
func oldestFirst(dir string, segment int, offset int64) iter.Seq2[rawLine, error] {
	return func(yield func(rawLine, error) bool) {
		buf := make([]byte, 64<<10)
		for number, offset := segment, offset; ; number, offset = number+1, 0 {
			// Listing comes before reading: a segment is complete once a later one exists.
			numbers, err := listSegments(dir)
			i, found := slices.BinarySearch(numbers, number)
			more := i < len(numbers)-1
			if err == nil && i < len(numbers) {
				if !found {
					number, offset = numbers[i], 0
				}
				var stopped bool
				if stopped, err = readForward(dir, number, offset, buf, yield); stopped {
					return
				}
			}
			if err != nil {
				yield(rawLine{}, err)
			}
			if err != nil || !more {
				return
			}
		}
	}
}

func readForward(dir string, number int, offset int64, buf []byte, yield func(rawLine, error) bool) (stopped bool, err error) {
	f, size, err := openSegment(dir, number)
	if f == nil {
		return false, err
	}
	defer f.Close()
	lines := bufio.NewScanner(io.NewSectionReader(f, offset, max(0, size-offset)))
	lines.Buffer(buf, 2*maxLine)
	lines.Split(splitLines)
	for lines.Scan() {
		line := rawLine{lines.Bytes(), number, offset}
		if offset = line.end(); !yield(line, nil) {
			return true, nil
		}
	}
	return false, lines.Err()
}

// splitLines keeps each newline, and gives an overlong line in pieces.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i+1], nil
	}
	if len(data) >= maxLine || atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}
