package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
)

var errNotAnAttempt = errors.New("not an attempt as `ambit audit export` prints it")

// Exported reads attempts back from JSON Lines that [Entry.MarshalJSON] wrote,
// all but their durations. Any error but a [*LineError], which cites name, ends the sequence.
func Exported(name string, r io.Reader) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 64<<10), 2*maxLine)
		lines.Split(splitLines)
		for offset := int64(0); lines.Scan(); offset += int64(len(lines.Bytes())) {
			line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
			if len(line) == 0 {
				continue
			}
			e, err := decodeExported(line)
			if err != nil {
				e, err = nil, &LineError{name, offset, errNotAnAttempt}
			}
			if !yield(e, err) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}

func decodeExported(line []byte) (e *Entry, err error) {
	body, opens := bytes.CutPrefix(line, []byte("{"))
	body, closes := bytes.CutSuffix(body, []byte("}"))
	if !opens || !closes {
		return nil, errNotAnAttempt
	}
	e = new(Entry)
	if err := decodeBody(body, &e.Record, &e.Outcome); err != nil {
		return nil, err
	}
	if e.Decision != Allow && e.Decision != Deny && e.Decision != Ask {
		return nil, errNotAnAttempt
	}
	if e.Outcome.Status = cmp.Or(e.Outcome.Status, StatusUnknown); e.Outcome.Status == StatusRefused {
		e.Outcome.Layer, e.Outcome.Code, e.Layer, e.Code = e.Layer, e.Code, "", ""
	}
	return e, nil
}
