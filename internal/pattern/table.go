package pattern

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Table finds the value whose key fits a name best: the exact name first,
// then the pattern with the most literal characters. A nil Table is empty.
type Table[T any] struct {
	exact map[string]T
	wild  []entry[T] // most literal characters first

	// looseExact holds the exact keys as loose URIs, once one is looked up.
	looseExact map[string]bool
	loosen     sync.Once
}

type entry[T any] struct {
	pattern  string
	literals int
	value    T
}

// A TieError reports two patterns that fit some name equally well.
type TieError struct{ A, B string }

func (e *TieError) Error() string {
	return fmt.Sprintf("patterns %q and %q fit some names equally well; make one more specific", e.A, e.B)
}

// NewTable builds a table from names and patterns. Its only error is a [*TieError].
func NewTable[T any](entries map[string]T) (*Table[T], error) {
	t := &Table[T]{exact: make(map[string]T, len(entries))}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if IsLiteral(key) {
			t.exact[key] = entries[key]
			continue
		}
		t.wild = append(t.wild, entry[T]{key, literals(key), entries[key]})
	}
	slices.SortStableFunc(t.wild, func(a, b entry[T]) int { return cmp.Compare(b.literals, a.literals) })
	for i, a := range t.wild {
		for _, b := range t.wild[i+1:] {
			if b.literals != a.literals {
				break
			}
			if Overlap(a.pattern, b.pattern) {
				return nil, &TieError{a.pattern, b.pattern}
			}
		}
	}
	return t, nil
}

// Lookup returns the value whose key fits the name best.
func (t *Table[T]) Lookup(name string) (T, bool) {
	_, value, ok := t.Find(name)
	return value, ok
}

// Find is [Table.Lookup] that also returns the key.
func (t *Table[T]) Find(name string) (key string, value T, ok bool) {
	if t == nil {
		return "", value, false
	}
	if value, ok := t.exact[name]; ok {
		return name, value, true
	}
	for i := range t.wild {
		if e := &t.wild[i]; Match(e.pattern, name) {
			return e.pattern, e.value, true
		}
	}
	return "", value, false
}

// LookupURI is [Table.Lookup] for a resource. No wildcard fits a URI with a dot
// segment (see [HasDotSegment]), or another spelling of what a closer key covers.
func (t *Table[T]) LookupURI(uri string) (value T, ok bool) {
	key, found, ok := t.Find(uri)
	if ok && key != uri && (HasDotSegment(uri) || t.hasCloserKey(key, uri)) {
		return value, false
	}
	return found, ok
}

func (t *Table[T]) hasCloserKey(key, uri string) bool {
	t.loosen.Do(func() {
		t.looseExact = make(map[string]bool, len(t.exact))
		for name := range t.exact {
			t.looseExact[looseURI(name)] = true
		}
	})
	// A key such as crm://list* is written for crm://list?page=2, and crm://list is no closer.
	closer := func(reading string) bool { return t.looseExact[reading] && literals(reading) > literals(looseURI(key)) }
	least := literals(key)
	return slices.ContainsFunc(looseReadings(uri), closer) ||
		slices.ContainsFunc(t.wild, func(e entry[T]) bool { return e.literals > least && MayMean(e.pattern, uri) })
}

func literals(pattern string) int {
	return utf8.RuneCountInString(pattern) - strings.Count(pattern, wildcard)
}
