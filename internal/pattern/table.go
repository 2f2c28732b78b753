package pattern

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Table finds the value whose key fits a name best: the exact name first,
// then the pattern with the most literal characters. A nil Table is empty.
type Table[T any] struct {
	exact map[string]T
	wild  []entry[T] // most literal characters first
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
		literals := utf8.RuneCountInString(key) - strings.Count(key, wildcard)
		t.wild = append(t.wild, entry[T]{key, literals, entries[key]})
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

// LookupURI is [Table.Lookup] for a resource: a URI with a dot segment fits
// only a key that spells it out (see [HasDotSegment]).
func (t *Table[T]) LookupURI(uri string) (value T, ok bool) {
	if t != nil && HasDotSegment(uri) {
		value, ok = t.exact[uri]
		return value, ok
	}
	return t.Lookup(uri)
}
