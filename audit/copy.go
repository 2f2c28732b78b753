package audit

import (
	"bytes"
	"io"
	"os"
)

// Copy hands add each of the log's files as they stood at one moment, so that the
// copy verifies. Writers are held up only while the files are opened.
func (l *Log) Copy(add func(name string, size int64, content io.Reader) error) error {
	type segment struct {
		number int
		size   int64
		file   *os.File
	}
	var (
		head     []byte
		segments []segment
	)
	defer func() {
		for _, s := range segments {
			_ = s.file.Close()
		}
	}()
	err := l.withFiles(func() (err error) {
		if head, err = io.ReadAll(io.NewSectionReader(l.writer.head, 0, headSize)); err != nil {
			return err
		}
		numbers, err := listSegments(l.writer.dir)
		for _, number := range numbers {
			f, size, err := openSegment(l.writer.dir, number)
			if err != nil {
				return err
			} else if f != nil {
				segments = append(segments, segment{number, size, f})
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, s := range segments {
		if err := add(segmentName(s.number), s.size, io.NewSectionReader(s.file, 0, s.size)); err != nil {
			return err
		}
	}
	return add(headName, int64(len(head)), bytes.NewReader(head))
}
