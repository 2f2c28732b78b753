// Package rawjson reads a JSON object strictly, once, and keeps every value as
// the bytes that it came in. What a decision read is then what is sent on:
// unknown members, their order and the digits of numbers all survive.
package rawjson

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is the members of a JSON object, in their order. It shares memory
// with the bytes it was parsed from, and no method changes it. A nil Object is
// an absent one, and reads as empty.
type Object []Member

// A Member is one name and its value.
type Member struct {
	Name  string
	Value jsontext.Value

	// split is Value's own members, where Parse has already found them.
	split Object
}

// Object returns the value's members, or nil if it is not an object.
func (m Member) Object() Object {
	if m.split != nil || m.Value.Kind() != '{' {
		return m.split
	}
	o, _ := Parse(m.Value)
	return o
}

func (o Object) index(name string) int {
	for i := range o {
		if o[i].Name == name {
			return i
		}
	}
	return -1
}

// Get returns the named value, or nil.
func (o Object) Get(name string) jsontext.Value {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// Object returns the named member's members, or nil if it is not an object.
func (o Object) Object(name string) Object {
	if i := o.index(name); i >= 0 {
		return o[i].Object()
	}
	return nil
}

// Text returns the named member if it is a string.
func (o Object) Text(name string) (string, bool) { return Text(o.Get(name)) }

// True reports whether the named member is the literal true.
func (o Object) True(name string) bool { return o.Get(name).Kind() == 't' }

// With returns a copy in which name has the given value, which must be valid JSON.
func (o Object) With(name string, value jsontext.Value) Object {
	return o.with(Member{Name: name, Value: value})
}

// WithObject is [Object.With] for a value that is an object.
func (o Object) WithObject(name string, value Object) Object {
	return o.with(Member{Name: name, Value: value.JSON(), split: value})
}

func (o Object) with(m Member) Object {
	out := append(make(Object, 0, len(o)+1), o...)
	if i := o.index(m.Name); i >= 0 {
		out[i] = m
		return out
	}
	return append(out, m)
}

// Without returns the object less the named members.
func (o Object) Without(names ...string) Object {
	named := func(m Member) bool { return slices.Contains(names, m.Name) }
	if !slices.ContainsFunc(o, named) {
		return o
	}
	return slices.DeleteFunc(slices.Clone(o), named)
}

// CheckCase refuses a member whose name differs from one of names by letter
// case alone. Some decoders ignore case, and would act on a value that the
// reader of names never saw.
func (o Object) CheckCase(names ...string) error {
	for _, m := range o {
		for _, name := range names {
			if m.Name != name && strings.EqualFold(m.Name, name) && !slices.Contains(names, m.Name) {
				return fmt.Errorf("key %q differs from %q only by letter case", m.Name, name)
			}
		}
	}
	return nil
}

// Append appends the object as JSON.
func (o Object) Append(dst []byte) []byte {
	dst = append(dst, '{')
	for i, m := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(AppendQuote(dst, m.Name), ':'), m.Value...)
	}
	return append(dst, '}')
}

// Size is the length of the object as JSON, if no name needs an escape.
func (o Object) Size() int {
	size := len("{}")
	for _, m := range o {
		size += len(m.Name) + len(m.Value) + len(`"":,`)
	}
	return size
}

// JSON returns the object as JSON.
func (o Object) JSON() jsontext.Value { return o.Append(make([]byte, 0, o.Size())) }

// MarshalJSON lets an Object stand in a struct that is encoded.
func (o Object) MarshalJSON() ([]byte, error) { return o.JSON(), nil }

// UnmarshalJSON lets an Object stand in a struct that is decoded.
func (o *Object) UnmarshalJSON(data []byte) (err error) {
	if jsontext.Value(data).Kind() == 'n' {
		*o = nil
		return nil
	}
	*o, err = Parse(slices.Clone(data))
	return err
}

// Canonical returns the object with its members sorted at every depth, no
// spaces, and one spelling of each string. Numbers keep their digits.
func (o Object) Canonical() jsontext.Value {
	v := o.JSON()
	// It cannot fail: an Object holds only valid values.
	_ = v.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false), jsontext.AllowInvalidUTF8(true))
	return v
}
