package audit

import (
	"errors"
	"iter"
)

const (
	// window is how many bytes of the log may pass while an attempt waits for its outcome.
	window = 2 << 20
	// maxLate bounds, in bytes, the outcomes that are held for slower calls than that.
	maxLate = 64 << 20
)

// Entries reads every attempt after a position, in the order of the decisions and
// in bounded memory. Any error but a [*LineError] ends the sequence.
func Entries(dir string, from Position) iter.Seq2[*Entry, error] {
	return EntriesOf(func(from Position) iter.Seq2[Line, error] { return Lines(dir, from) }, from)
}

// EntriesOf is [Entries] for a log that is kept anywhere, given what reads its lines after a position.
func EntriesOf(lines func(Position) iter.Seq2[Line, error], from Position) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		var pending merger
		var late map[string]*Line
		for line, err := range lines(from) {
			if err == nil {
				err = pending.add(&line)
			}
			if err != nil && (!yield(nil, err) || !IsLineError(err)) {
				return
			}
			for e := range pending.ready(pending.read - window) {
				if e.open() && late == nil {
					if late, err = lateOutcomes(lines(e.Position)); err != nil {
						yield(nil, err)
						return
					}
				}
				if outcome := late[e.ID]; e.open() && outcome != nil {
					if err := outcome.finish(e); err != nil && !yield(nil, err) {
						return
					}
				}
				if !yield(e, nil) {
					return
				}
			}
		}
		for e := range pending.ready(pending.read) {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// IsLineError reports whether err is a [*LineError], after which reading goes on.
func IsLineError(err error) bool {
	_, ok := errors.AsType[*LineError](err)
	return ok
}

// A merger holds decisions in order until their outcomes come.
type merger struct {
	queue []waiting
	open  map[string]*Entry
	// read counts the bytes of all lines so far.
	read int64
}

type waiting struct {
	entry *Entry
	since int64
}

func (m *merger) add(line *Line) error {
	m.read += int64(len(line.Text))
	switch {
	case line.frame.is(typeDecision):
		e, err := line.entry()
		if err != nil {
			return err
		}
		m.queue = append(m.queue, waiting{e, m.read})
		if e.open() {
			if m.open == nil {
				m.open = map[string]*Entry{}
			}
			m.open[e.ID] = e
		}
	case line.frame.is(typeOutcome):
		if e := m.open[string(line.frame.id())]; e != nil {
			return line.finish(e)
		}
	}
	return nil
}

// ready takes entries from the front while they are finished, or were read by the given count.
func (m *merger) ready(overdue int64) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for len(m.queue) > 0 && (!m.queue[0].entry.open() || m.queue[0].since <= overdue) {
			e := m.queue[0].entry
			m.queue[0], m.queue = waiting{}, m.queue[1:]
			delete(m.open, e.ID)
			if !yield(e) {
				return
			}
		}
	}
}

// lateOutcomes skims the rest of the log for outcomes that lie far from their
// decisions. Without it, a slow call on a busy gateway would read as unfinished.
func lateOutcomes(rest iter.Seq2[Line, error]) (map[string]*Line, error) {
	late, size := map[string]*Line{}, 0
	// The ids of the last quarter to half of a window.
	recent, older, read := map[string]bool{}, map[string]bool{}, 0
	for line, err := range rest {
		if IsLineError(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		for read += len(line.Text); read > window/4; read -= window / 4 {
			clear(older)
			recent, older = older, recent
		}
		switch id := line.frame.id(); {
		case line.frame.is(typeDecision):
			recent[string(id)] = true
		case line.frame.is(typeOutcome) && !recent[string(id)] && !older[string(id)] && size < maxLate:
			late[string(id)], size = line.kept(), size+len(line.Text)
		}
	}
	return late, nil
}
