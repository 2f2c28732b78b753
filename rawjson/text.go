package rawjson

import (
	"bytes"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Text returns the string that a valid JSON value holds, if it is one.
func Text(v jsontext.Value) (string, bool) {
	if len(v) < 2 || v[0] != '"' {
		return "", false
	}
	if v[len(v)-1] == '"' && bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1]), true
	}
	text, err := jsontext.AppendUnquote(nil, v)
	return string(text), err == nil
}

// Texts returns a string, or the strings in a list, and whether v is a list of nothing but strings.
func Texts(v jsontext.Value) (texts []string, onlyStrings bool) {
	if text, ok := Text(v); ok {
		return []string{text}, false
	} else if v.Kind() != '[' {
		return nil, false
	}
	elements, err := appendElements(make([]jsontext.Value, 0, 8), v, math.MaxInt)
	texts = make([]string, 0, len(elements))
	for _, element := range elements {
		if text, ok := Text(element); ok {
			texts = append(texts, text)
		}
	}
	return slices.Clip(texts), err == nil && len(texts) == len(elements)
}

// A nameCache spares the names that come in every message an allocation each.
type nameCache [256]string

const maxCachedName = 48

func (c *nameCache) unquote(quoted jsontext.Value) string {
	inner := quoted[1 : len(quoted)-1]
	known := &c[byte(len(inner))*7+quoted[1]*31+quoted[len(inner)]*3+quoted[len(quoted)/2]]
	if *known == string(inner) {
		return *known
	}
	// Its only error is for invalid UTF-8, which it replaces.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, maxCachedName), quoted)
	name := string(text)
	if len(name) <= maxCachedName && name == string(inner) {
		*known = name
	}
	return name
}

// Quote returns s as a JSON string.
func Quote(s string) jsontext.Value { return AppendQuote(make([]byte, 0, len(s)+2), s) }

// AppendQuote appends s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendQuote(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}

// Array returns the JSON array of the given valid values.
func Array(elements ...jsontext.Value) jsontext.Value {
	size := len("[]")
	for _, e := range elements {
		size += len(e) + len(",")
	}
	out := append(make([]byte, 0, size), '[')
	for i, e := range elements {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, e...)
	}
	return append(out, ']')
}
