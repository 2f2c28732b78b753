package scope

import (
	"errors"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

// These limits keep exact arithmetic cheap, and leave room for every float64 and 256-bit integer.
const (
	maxNumberLength = 200
	maxExponent     = 400
)

var (
	errNotNumber  = errors.New("must be a number")
	errHugeNumber = errors.New("must be a number of at most 200 digits, with an exponent within ±400")
)

// decimal reads a JSON number exactly.
func decimal(v jsontext.Value) (*apd.Decimal, error) {
	if v.Kind() != '0' {
		return nil, errNotNumber
	}
	if len(v) > maxNumberLength {
		return nil, errHugeNumber
	}
	d, _, err := apd.NewFromString(string(v))
	if err != nil || d.Exponent > maxExponent || d.Exponent < -maxExponent {
		return nil, errHugeNumber
	}
	return d, nil
}

// Canonical returns a string that is the same for equal JSON values, and for no
// others. It fails on a number that is past the limits.
func Canonical(v jsontext.Value) (string, bool) {
	// One decoder reads the whole value, so that nesting costs nothing extra.
	if kind := v.Kind(); kind == '{' || kind == '[' {
		key, ok := appendCanonical(nil, jsontext.NewDecoder(strings.NewReader(string(v))))
		return string(key), ok
	}
	key, ok := appendScalar(make([]byte, 0, 64), v)
	return string(key), ok
}

func appendScalar(key []byte, v jsontext.Value) ([]byte, bool) {
	switch v.Kind() {
	case '0':
		d, err := decimal(v)
		if err != nil {
			return key, false
		}
		if d.IsZero() {
			return append(key, '0'), true
		}
		d.Reduce(d)
		return d.Append(key, 'e'), true
	case '"':
		if slices.Contains(v, '\\') {
			text, ok := rawjson.Text(v)
			return rawjson.AppendQuote(key, text), ok
		}
	}
	return append(key, v...), true
}

func appendCanonical(key []byte, dec *jsontext.Decoder) (_ []byte, ok bool) {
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
		item, ok := appendCanonical(nil, dec)
		if ok && kind == '{' {
			item, ok = appendCanonical(append(item, ':'), dec)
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

// SameValue reports whether two JSON values are equal, as `equals` compares them. A missing one equals nothing.
func SameValue(a, b jsontext.Value) bool {
	if a == nil || b == nil || a.Kind() != b.Kind() {
		return false
	}
	keyA, okA := Canonical(a)
	keyB, okB := Canonical(b)
	return okA && okB && keyA == keyB
}
