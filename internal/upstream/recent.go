package upstream

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	// headSize is how far into a message a list's entries are looked for. A shorter message is simply parsed.
	headSize = 1024
	// startSize is how much of a page's entries tells them from another page's.
	startSize = 128
)

// recentLists holds the last list of each kind that a server sent, on whichever link.
// A server is asked every time, but mostly sends the same bytes to everyone,
// and those need not be parsed or kept again.
type recentLists [len(listKinds)]struct {
	atomic.Pointer[Listing]
	// making lets many first lists at once share one listing.
	making sync.Mutex
}

// parseReply is [wire.ParseReply], but compares the entries of a recent list where that would parse them.
func (r *recentLists) parseReply(data []byte) (*wire.Message, error) {
	if m := r.recognize(data); m != nil {
		return m, nil
	}
	return wire.ParseReply(data)
}

// recognize returns a recent list's response, which shares no memory with data, or nil.
func (r *recentLists) recognize(data []byte) *wire.Message {
	for i := 0; i < len(r) && len(data) > headSize; i++ {
		if listing := r[i].Load(); listing != nil {
			if m := listing.recognize(data, listKinds[i].entries); m != nil && m.IsResponse() {
				return m
			}
		}
	}
	return nil
}

// recognize returns the message if its result has the very entries of one of the listing's pages, and otherwise nil.
func (l *Listing) recognize(data []byte, key string) *wire.Message {
	head := data[:headSize]
	_, afterKey, _ := bytes.Cut(head, []byte(`"`+key+`"`))
	at := len(head) - len(bytes.TrimLeft(afterKey, ": "))
	entries := l.byStart[string(start(data[at:]))]
	if entries == nil || !bytes.HasPrefix(data[at:], entries) {
		return nil
	}
	// The rest is parsed around an empty array, which must turn out to be the result's own member.
	rest := slices.Concat(data[:at], []byte("[]"), data[at+len(entries):])
	m, err := wire.ParseReply(rest)
	if standIn := m.Result.Get(key); err != nil || standIn == nil || &standIn[0] != &rest[at] {
		return nil
	}
	m.Result = m.Result.With(key, entries)
	return m
}

func start(entries []byte) []byte { return entries[:min(len(entries), startSize)] }

func entriesByStart(pages []rawjson.Object, key string) map[string]jsontext.Value {
	byStart := map[string]jsontext.Value{}
	for _, page := range pages {
		if entries := page.Get(key); entries.Kind() == '[' {
			byStart[string(start(entries))] = entries
		}
	}
	return byStart
}

// listingOf returns the listing that the pages make. If it can, that is the one that
// the server sent last, or else the one that their link had before.
func (p *Pool) listingOf(kind int, pages []rawjson.Object, before *Listing) *Listing {
	recent := &p.recent[kind]
	for _, known := range [...]*Listing{recent.Load(), before} {
		if known.madeOf(pages) {
			return known
		}
	}
	recent.making.Lock()
	defer recent.making.Unlock()
	if !recent.Load().madeOf(pages) {
		recent.Store(newListing(listKinds[kind], pages, p.log))
	}
	return recent.Load()
}

func (l *Listing) madeOf(pages []rawjson.Object) bool {
	return l != nil && slices.EqualFunc(l.pages, pages, sameMembers)
}

func sameMembers(a, b rawjson.Object) bool {
	return slices.EqualFunc(a, b, func(a, b rawjson.Member) bool { return a.Name == b.Name && bytes.Equal(a.Value, b.Value) })
}
