package audit

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Last returns the newest n attempts that keep accepts, oldest first, and the
// position of the log's end. It reads backwards, and no further than it must.
// With a [*LineError] it still returns all that it could read.
func Last(dir string, n int, keep func(*Entry) bool) (entries []*Entry, end Position, err error) {
	numbers, err := listSegments(dir)
	if err != nil {
		return nil, end, err
	}
	return LastOf(func(yield func(Line, error) bool) {
		var log string
		for raw, err := range newestFirst(dir, numbers) {
			line, ok := Line{}, true
			if err == nil {
				line, ok, err = raw.parse(log)
			}
			if log = line.Position.Log; ok && !yield(line, err) {
				return
			}
		}
	}, n, keep)
}

// LastOf is [Last] for a log that is kept anywhere, given its lines from the newest back.
func LastOf(backward iter.Seq2[Line, error], n int, keep func(*Entry) bool) (entries []*Entry, end Position, err error) {
	outcomes := map[string]*Line{} // of the calls that were under way at this point of the log
	var firstErr error
	for line, err := range backward {
		if err != nil && !IsLineError(err) {
			return nil, end, err
		}
		if firstErr = cmp.Or(firstErr, err); err != nil {
			continue
		}
		end = cmp.Or(end, line.Position)
		if len(entries) >= n {
			break
		}
		switch id := string(line.frame.id()); {
		case line.frame.is(typeOutcome):
			outcomes[id] = line.kept()
		case line.frame.is(typeDecision):
			e, err := line.entry()
			if outcome := outcomes[id]; err == nil && outcome != nil && e.open() {
				err = outcome.finish(e)
			}
			delete(outcomes, id)
			if firstErr = cmp.Or(firstErr, err); e != nil && keep(e) {
				entries = append(entries, e)
			}
		}
	}
	slices.Reverse(entries)
	return entries, end, firstErr
}

const (
	pollInterval  = 200 * time.Millisecond
	maxUnfinished = 1024
)

// Follow yields attempts as they are recorded after a position, until ctx ends.
// A call that is still running after a moment is yielded as [StatusUnknown], and
// again when it ends. Any error but a [*LineError] ends the sequence.
func Follow(ctx context.Context, dir string, from Position) iter.Seq2[*Entry, error] {
	// Every poll meets an unreadable line again, until a good one follows it.
	var reported LineError
	return FollowOf(ctx, func(yield func(Line, error) bool) {
		for line, err := range Lines(dir, from) {
			if bad, ok := errors.AsType[*LineError](err); ok {
				if cmp.Or(cmp.Compare(bad.File, reported.File), cmp.Compare(bad.Offset, reported.Offset)) <= 0 {
					continue
				}
				reported = *bad
			} else if err == nil {
				from = line.Position
			}
			if !yield(line, err) {
				return
			}
		}
	})
}

// FollowOf is [Follow] for logs that are kept anywhere. Each reading of news must give the lines that have come since the last.
func FollowOf(ctx context.Context, news iter.Seq2[Line, error]) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		unfinished, _ := simplelru.NewLRU[string, Entry](maxUnfinished, nil)
		f := follower{news: news, unfinished: unfinished, yield: yield}
		ticker := time.NewTicker(pollInterval)
		defer ticker.Stop()
		for f.poll(ctx) {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
		}
	}
}

type follower struct {
	news       iter.Seq2[Line, error]
	pending    merger
	unfinished *simplelru.LRU[string, Entry]
	yield      func(*Entry, error) bool
}

// poll reads what is new, and reports whether to go on.
func (f *follower) poll(ctx context.Context) bool {
	lastPoll := f.pending.read
	for line, err := range f.news {
		if err == nil {
			if e, ok := f.unfinished.Peek(string(line.frame.id())); ok && line.frame.is(typeOutcome) {
				f.unfinished.Remove(e.ID)
				if err = line.finish(&e); err == nil && !f.yield(&e, nil) {
					return false
				}
			} else {
				err = f.pending.add(&line)
			}
		}
		if err != nil && (!f.yield(nil, err) || !IsLineError(err)) || !f.release(f.pending.read-window) || ctx.Err() != nil {
			return false
		}
	}
	return f.release(lastPoll)
}

func (f *follower) release(overdue int64) bool {
	for e := range f.pending.ready(overdue) {
		if e.open() {
			f.unfinished.Add(e.ID, *e)
		}
		if !f.yield(e, nil) {
			return false
		}
	}
	return true
}
