// Package exact compares JSON values as scopes do: numbers by their decimal value, never through float64.
package exact

import (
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
	var items []string
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		item, ok := appendKey(nil, dec)
		if ok && kind == '{' {
			item, ok = appendKey(append(item, ':'), dec)
		}
		if !ok {
			return key, false
		}
		items = append(items, string(item))
	}
	if kind == '{' {
		slices.Sort(items)
	}
	end, err := dec.ReadToken()
	key = append(append(key, byte(kind)), strings.Join(items, ",")...)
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
