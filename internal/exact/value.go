// Package exact compares JSON values as scopes do: numbers by their decimal value, never through float64.
package exact

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

// Key returns a string that is the same for equal JSON values, and for no
// others. It fails on a number that is past the limits.
func Key(v jsontext.Value) (string, bool) {
	// One decoder reads the whole value, so that nesting costs nothing extra.
	if kind := v.Kind(); kind == '{' || kind == '[' {
		key, ok := appendKey(nil, jsontext.NewDecoder(strings.NewReader(string(v))))
		return string(key), ok
	}
	if v.Kind() == '"' && !slices.Contains(v, '\\') {
		return string(v), true
	}
	key, ok := appendScalar(make([]byte, 0, 64), v)
	return string(key), ok
}

func appendScalar(key []byte, v jsontext.Value) ([]byte, bool) {
	switch v.Kind() {
	case '0':
		return appendNumber(key, v)
	case '"':
		if slices.Contains(v, '\\') {
			text, ok := rawjson.Text(v)
			return rawjson.AppendQuote(key, text), ok
		}
	}
	return append(key, v...), true
}

func appendKey(key []byte, dec *jsontext.Decoder) (_ []byte, ok bool) {
	kind := dec.PeekKind()
	if kind != '{' && kind != '[' {
		v, err := dec.ReadValue()
		if err != nil {
			return key, false
		}
		return appendScalar(key, v)
	}
	if _, err := dec.ReadToken(); err != nil {
		return key, false
	}
	// Items are written in place and moved only if out of order, or each level would copy all that it holds.
	key = append(key, byte(kind))
	first := len(key)
	var members [][]byte
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		if len(key) > first {
			key = append(key, ',')
		}
		start := len(key)
		if key, ok = appendKey(key, dec); ok && kind == '{' {
			key, ok = appendKey(append(key, ':'), dec)
			members = append(members, key[start:])
		}
		if !ok {
			return key, false
		}
	}
	if !slices.IsSortedFunc(members, bytes.Compare) {
		slices.SortFunc(members, bytes.Compare)
		copy(key[first:], bytes.Join(members, []byte(",")))
	}
	end, err := dec.ReadToken()
	return append(key, byte(end.Kind())), err == nil
}

// Equal reports whether two JSON values are equal, as `equals` compares them. A missing one equals nothing.
func Equal(a, b jsontext.Value) bool {
	if a == nil || b == nil || a.Kind() != b.Kind() {
		return false
	}
	keyA, okA := Key(a)
	keyB, okB := Key(b)
	return okA && okB && keyA == keyB
}
