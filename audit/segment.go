package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func segmentName(number int) string { return fmt.Sprintf("%08d.jsonl", number) }

func segmentPath(dir string, number int) string { return filepath.Join(dir, segmentName(number)) }

// listSegments returns the segments' numbers, oldest first. A missing directory has none.
func listSegments(dir string) ([]int, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	for _, file := range files {
		n, err := strconv.Atoi(strings.TrimSuffix(file.Name(), ".jsonl"))
		if err == nil && n > 0 && file.Name() == segmentName(n) {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// A rawLine is a line of a segment, with its newline if it has one.
type rawLine struct {
	text    []byte
	segment int
	start   int64
}

func (l rawLine) end() int64 { return l.start + int64(len(l.text)) }

func (l rawLine) terminated() bool { return bytes.HasSuffix(l.text, []byte("\n")) }

// openSegment opens a segment to read. It returns no file if retention has just removed it.
func openSegment(dir string, number int) (*os.File, int64, error) {
	f, err := os.Open(segmentPath(dir, number))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, 0, errors.Join(err, f.Close())
	}
	return f, size, nil
}

// newestFirst reads the given segments from the end, and no further than is asked for.
func newestFirst(dir string, numbers []int) iter.Seq2[rawLine, error] {
	return func(yield func(rawLine, error) bool) {
		for _, number := range slices.Backward(numbers) {
			f, size, err := openSegment(dir, number)
			more := true
			if f != nil {
				more, err = readBackward(f, size, func(start int64, text []byte) bool {
					return yield(rawLine{text, number, start}, nil)
				})
				_ = f.Close()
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

// readBackward visits the lines that come before end. An overlong line comes in pieces.
func readBackward(f io.ReaderAt, end int64, visit func(start int64, text []byte) bool) (more bool, err error) {
	var buf []byte // the unvisited bytes from offset at on
	chunk := 2 << 10
	for at := end; at > 0 || len(buf) > 0; {
		start := bytes.LastIndexByte(buf[:max(0, len(buf)-1)], '\n') + 1
		if start == 0 && at > 0 && len(buf) < maxLine {
			n := min(at, int64(max(chunk, len(buf))))
			at, chunk = at-n, min(2*chunk, 64<<10)
			buf = append(make([]byte, n, int(n)+len(buf)), buf...)
			if _, err := f.ReadAt(buf[:n], at); err != nil {
				return false, err
			}
			continue
		}
		if !visit(at+int64(start), buf[start:]) {
			return false, nil
		}
		buf = buf[:start]
	}
	return true, nil
}

// maxSearched bounds the search for the end of the chain in a log that was
// damaged, or written under another key.
const maxSearched = 1000

// lastSigned returns the newest line of the segments that the key vouches for, or nil.
func lastSigned(dir string, numbers []int, s *signer) (*frame, error) {
	searched := 0
	for line, err := range newestFirst(dir, numbers) {
		if err != nil {
			return nil, err
		}
		if f, authentic := s.open(line.text); authentic && !f.is(typeCheckpoint) {
			return &f, nil
		}
		if searched++; searched == maxSearched {
			break
		}
	}
	return nil, nil
}
