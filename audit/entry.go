package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// An Entry is one attempt and how it ended.
type Entry struct {
	Record
	// Outcome.Status is [StatusDenied] for a denial, and [StatusUnknown] where the log has no outcome.
	Outcome Outcome
	// Position is just after the attempt's decision, for reading on from there.
	Position Position
}

// Denied reports whether the gate or the tool server refused the call.
func (e *Entry) Denied() bool { return e.Decision == Deny || e.Outcome.Status == StatusRefused }

// Continues reports whether e is the next round of a call that the server answered by asking for more input.
func (e *Entry) Continues(last *Entry) bool {
	return last.Outcome.Status == StatusContinued && last.Outcome.Detail == "" &&
		last.Tool == e.Tool && bytes.Equal(last.Arguments.Canonical(), e.Arguments.Canonical())
}

// Verdict returns the layer and code that ended the call: the tool server's if it refused, or else the gate's.
func (e *Entry) Verdict() (layer, code string) {
	return cmp.Or(e.Outcome.Layer, e.Layer), cmp.Or(e.Outcome.Code, e.Code)
}

// MarshalJSON gives one flat object, whose layer and code are the [Entry.Verdict].
func (e Entry) MarshalJSON() ([]byte, error) {
	e.Layer, e.Code = e.Verdict()
	b := appendRecord([]byte("{"), &e.Record)
	b = appendText(b, "outcome", e.Outcome.Status)
	b = appendOptional(b, "detail", e.Outcome.Detail)
	if e.Outcome.Duration > 0 {
		b = jsontext.AppendFloat(appendName(b, "duration_ms"), float64(e.Outcome.Duration.Microseconds())/1000, 64)
	}
	return append(appendRaw(b, "result", e.Outcome.Result), '}'), nil
}

// An Event is what one line says of an attempt. A decision has a Record, an
// outcome has an Outcome, and a notice about the log itself has neither.
type Event struct {
	ID      string
	Record  *Record
	Outcome *Outcome
}

// ParseLine decodes the Text of a [Line], for an index that applies outcomes as they come.
func ParseLine(text []byte) (Event, error) {
	f, ok := parseFrame(text)
	switch {
	case !ok:
		return Event{}, unreadable(text)
	case f.is(typeDecision):
		var r Record
		if err := decodeRecord(f.body, &r); err != nil {
			return Event{}, err
		}
		return Event{ID: r.ID, Record: &r}, nil
	case f.is(typeOutcome):
		o, err := decodeOutcome(f.body)
		if err != nil {
			return Event{}, err
		}
		return Event{ID: string(f.id()), Outcome: &o}, nil
	}
	return Event{}, nil
}

var errNotALine = errors.New("not a line of an audit log")

func unreadable(text []byte) error {
	if bytes.HasPrefix(text, []byte(versionField)) && !bytes.HasPrefix(text, []byte(versionField+"1,")) && bytes.Contains(text, []byte(macField)) {
		return errors.New("written in another version of the log's format; a newer Ambit may read it")
	}
	return errNotALine
}

// entry decodes a decision, which has as yet no outcome.
func (l *Line) entry() (*Entry, error) {
	e := &Entry{Outcome: Outcome{Status: StatusUnknown}, Position: l.Position}
	if err := decodeRecord(l.frame.body, &e.Record); err != nil {
		return nil, l.fault(err)
	}
	if e.Decision == Deny {
		e.Outcome.Status = StatusDenied
	}
	return e, nil
}

// finish gives e the outcome on this line.
func (l *Line) finish(e *Entry) error {
	o, err := decodeOutcome(l.frame.body)
	if err != nil {
		return l.fault(err)
	}
	e.Outcome = o
	return nil
}

func (l *Line) fault(err error) error {
	if p := l.Position; p.Segment == 0 {
		return &LineError{fmt.Sprintf("log %s:%d", p.Log, p.Seq), -1, err}
	}
	return &LineError{segmentName(l.Position.Segment), l.start, err}
}

// kept returns what finish needs of the line, in memory of its own.
func (l *Line) kept() *Line {
	return &Line{frame: frame{body: bytes.Clone(l.frame.body)}, Position: l.Position, start: l.start}
}

func (e *Entry) open() bool { return e.Outcome.Status == StatusUnknown }
