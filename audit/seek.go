package audit

import "errors"

// ErrGone reports that a line is no longer where it was: retention removed it, or the log was changed.
var ErrGone = errors.New("the line is no longer in the audit log")

// LineAt returns the Text of the [Line] that had this position, for an index that keeps only positions.
func LineAt(dir string, p Position) (text []byte, err error) {
	f, size, err := openSegment(dir, p.Segment)
	if f != nil {
		defer f.Close()
		_, err = readBackward(f, min(p.Offset, size), func(_ int64, found []byte) bool {
			if line, ok := parseFrame(found); ok && line.seq == p.Seq && string(line.log) == p.Log {
				text = found
			}
			return false
		})
	}
	if text == nil && err == nil {
		err = ErrGone
	}
	return text, err
}
