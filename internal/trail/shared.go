package trail

import (
	"container/heap"
	"context"
	"iter"
	"slices"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
)

// This file reads a shared trail's lines themselves, which are what is verified, and not their index.

// A log's first page is small, because a merge holds one of every log.
const (
	firstPage = 8
	fullPage  = 512
)

// rows reads a shared log's rows that come after a number or, going backward, before it.
func (x *Index) rows(ctx context.Context, log string, from int64, backward bool) iter.Seq2[store.Row, error] {
	return func(yield func(store.Row, error) bool) {
		for from, size := from, firstPage; ; size = min(4*size, fullPage) {
			page, err := x.db.Rows(ctx, log, from, backward, size)
			if err != nil {
				yield(store.Row{}, err)
				return
			}
			for _, row := range page {
				if from = row.Seq; !yield(row, nil) {
					return
				}
			}
			if len(page) < size {
				return
			}
		}
	}
}

func (x *Index) lines(ctx context.Context, log string, from int64, backward bool) iter.Seq2[audit.Line, error] {
	return func(yield func(audit.Line, error) bool) {
		for row, err := range x.rows(ctx, log, from, backward) {
			var line audit.Line
			if err == nil {
				line, err = audit.CopiedLine(row.Text, audit.Position{Log: log, Seq: uint64(row.Seq)})
			}
			if !yield(line, err) {
				return
			}
		}
	}
}

// Entries is [audit.Entries] for a shared trail: every replica's attempts, in order of time.
func (x *Index) Entries(ctx context.Context) iter.Seq2[*audit.Entry, error] {
	return func(yield func(*audit.Entry, error) bool) {
		logs, err := x.db.Logs(ctx, false)
		if err != nil {
			yield(nil, err)
			return
		}
		var waiting readers
		// advance queues a log's next entry, and reports whether to go on.
		advance := func(r *reader) bool {
			for e, err, ok := r.next(); ok; e, err, ok = r.next() {
				if r.entry = e; err == nil {
					heap.Push(&waiting, r)
					break
				}
				if !yield(nil, err) || !audit.IsLineError(err) {
					return false
				}
			}
			return true
		}
		for _, log := range logs {
			next, stop := iter.Pull2(audit.EntriesOf(func(from audit.Position) iter.Seq2[audit.Line, error] {
				return x.lines(ctx, log.ID, int64(from.Seq), false)
			}, audit.Position{}))
			defer stop()
			if !advance(&reader{next: next}) {
				return
			}
		}
		for len(waiting) > 0 {
			if r := heap.Pop(&waiting).(*reader); !yield(r.entry, nil) || !advance(r) {
				return
			}
		}
	}
}

type reader struct {
	entry *audit.Entry
	next  func() (*audit.Entry, error, bool)
}

// readers is a heap, with the oldest entry on top.
type readers []*reader

func (h *readers) Len() int           { return len(*h) }
func (h *readers) Less(i, j int) bool { return (*h)[i].entry.Time.Before((*h)[j].entry.Time) }
func (h *readers) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *readers) Push(r any)         { *h = append(*h, r.(*reader)) }
func (h *readers) Pop() (r any) {
	r, *h = (*h)[len(*h)-1], (*h)[:len(*h)-1]
	return r
}

// Tail is [audit.Last] for a shared trail, and also returns the [audit.Follow] that goes on from there.
func (x *Index) Tail(ctx context.Context, n int, keep func(*audit.Entry) bool) (entries []*audit.Entry, later iter.Seq2[*audit.Entry, error], skipped error) {
	ends, err := x.db.Positions(ctx)
	if err != nil {
		return nil, nil, err
	}
	for log, end := range ends {
		last, _, err := audit.LastOf(x.lines(ctx, log, int64(end.Seq)+1, true), n, keep)
		if err != nil && !audit.IsLineError(err) {
			return nil, nil, err
		} else if err != nil {
			skipped = err
		}
		entries = append(entries, last...)
		slices.SortStableFunc(entries, func(a, b *audit.Entry) int { return a.Time.Compare(b.Time) })
		entries = entries[max(0, len(entries)-n):]
	}
	return entries, audit.FollowOf(ctx, x.news(ctx, ends)), skipped
}

// news yields, each time it is read, the lines that have come since the last.
func (x *Index) news(ctx context.Context, read map[string]audit.Position) iter.Seq2[audit.Line, error] {
	return func(yield func(audit.Line, error) bool) {
		ends, err := x.db.Positions(ctx)
		if err != nil && ctx.Err() == nil {
			yield(audit.Line{}, err)
		}
		for log, end := range ends {
			if end.Seq <= read[log].Seq {
				continue
			}
			for line, err := range x.lines(ctx, log, int64(read[log].Seq), false) {
				if read[log] = line.Position; ctx.Err() != nil || !yield(line, err) {
					return
				}
			}
		}
	}
}
