package audit

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/go-json-experiment/json"
)

// This file is for keeping a copy of a log elsewhere, such as in a database.

// Sync brings the log to the disk up to a position. A line that is copied
// before that can be lost in a crash, and its number then given to another.
func Sync(dir string, through Position) error {
	f, err := os.OpenFile(segmentPath(dir, through.Segment), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// CopiedLine returns a line that a copy keeps at the given position, or a [*LineError].
func CopiedLine(text []byte, at Position) (Line, error) {
	f, ok := parseFrame(text)
	line := Line{Text: text, Position: at, frame: f}
	if !ok {
		return line, line.fault(unreadable(text))
	}
	return line, nil
}

// HeadAt returns a checkpoint of the given line, to keep with a copy that ends there.
func HeadAt(key, line []byte) []byte {
	f, _ := parseFrame(line)
	return newSigner(key).signCheckpoint(checkpoint{link: f.link()})
}

// LogOf returns the id of the log that a checkpoint is of.
func LogOf(key, checkpoint []byte) (string, error) {
	c := newSigner(key).openCheckpoint(checkpoint)
	if c.log == "" {
		return "", errNotACheckpoint
	}
	return c.log, nil
}

// Expire counts the lines, from the first, that are older than cutoff. It returns a
// signed note that lets a copy start after them: see [Verifier.StartAfter].
func Expire(key []byte, lines [][]byte, cutoff time.Time) (n int, note []byte) {
	s := newSigner(key)
	var last link
	for i, line := range lines {
		f, authentic := s.open(line)
		if !authentic || f.is(typeCheckpoint) {
			continue
		}
		if !f.before(cutoff) {
			break
		}
		n, last = i+1, f.link()
	}
	if n == 0 {
		return 0, nil
	}
	return n, s.signCheckpoint(checkpoint{link: last, expired: true})
}

// before goes by the line's signed time: anyone can change a file's or a row's.
func (f *frame) before(cutoff time.Time) bool {
	var body struct {
		Time time.Time `json:"time"`
	}
	return json.Unmarshal(fmt.Appendf(nil, "{%s}", f.body), &body) == nil && body.Time.Before(cutoff)
}

// StartAfter has the chain begin after the lines that [Expire] let go. Call it before Line.
func (v *Verifier) StartAfter(file string, note []byte) {
	c := v.signer.openCheckpoint(note)
	if !c.expired {
		v.problem(Finding{Kind: Edited, File: file, Detail: "the note of what retention removed does not match its signature"})
		return
	}
	v.last = c.link
	v.note(Finding{Kind: eventExpired, File: file, Detail: fmt.Sprintf("retention removed the records up to number %d", c.seq)})
}

// ExpectHead is [Verifier.Expect] for what [HeadAt] gave, whose loss is damage.
func (v *Verifier) ExpectHead(file string, head []byte) {
	if c := v.signer.openCheckpoint(head); c.log != "" && !c.expired {
		v.expect(c.link, "the head of "+file)
	} else {
		v.problem(Finding{Kind: Missing, File: file, Detail: "the head is missing or altered, so records may have been cut off the end"})
	}
}

// Add makes r also the report of another log.
func (r *Report) Add(other *Report) {
	r.Logs, r.Records, r.Attempts = append(r.Logs, other.Log), r.Records+other.Records, r.Attempts+other.Attempts
	r.Problems, r.Notes = append(r.Problems, other.Problems...), append(r.Notes, other.Notes...)
	r.Unlisted += other.Unlisted + max(0, len(r.Problems)-maxFindings)
	r.Problems, r.Notes = r.Problems[:min(len(r.Problems), maxFindings)], r.Notes[max(0, len(r.Notes)-maxFindings):]
}
