package source

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/ambit-gate/ambit/rawjson"
)

// Decode stores the document in the value that v points to, by its json tags.
// It reports every unknown key and wrong type, each with its line, and quotes
// no value, since one may be a secret.
//
// A scalar is read as its field's type asks: 8080 fills a string, "8" a number,
// yes a bool, "7d" a time.Duration and "16MiB" a [Size]. A key with no value is
// refused, unless its field is a map, so that it cannot pass for an omitted key.
// A type that decodes itself gets the plain JSON, and may return an [Error]
// that points within it.
func (f *File) Decode(v any) error {
	var c conformer
	data := c.value(nil, f.root, reflect.TypeOf(v).Elem(), "")
	if c.errs != nil {
		return f.Locate(errors.Join(c.errs...))
	}
	err := json.Unmarshal(data, v, json.RejectUnknownMembers(true), jsonv1.FormatDurationAsNano(true))
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if err = semantic.Err; err == nil {
			err = errors.New("the value has the wrong type")
		}
		err = At(semantic.JSONPointer, err)
	}
	return f.Locate(err)
}

// A conformer writes a tree as the JSON that a Go type expects, and collects
// what does not fit. The JSON decoder alone would stop at the first fault.
type conformer struct{ errs []error }

func (c *conformer) value(dst []byte, n *node, t reflect.Type, p jsontext.Pointer) []byte {
	optional := t.Kind() == reflect.Pointer
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	shape := shapeOf(t)
	var err error
	switch {
	case n.kind == blank && t.Kind() == reflect.Map && !shape.opaque:
		return append(dst, "{}"...)
	case n.kind == blank, n.kind == null && (optional || !shape.opaque):
		err = errors.New("no value is given; write one, or remove it")
		if t.Kind() == reflect.Slice && !shape.opaque {
			err = errors.New("no value is given; write a list ([] is an empty one), or remove the key")
		}
	case shape.opaque:
		return n.appendJSON(dst)
	case t.Kind() == reflect.Struct && n.kind == mapping:
		return c.structure(dst, n, shape, p)
	case t.Kind() == reflect.Map && n.kind == mapping, t.Kind() == reflect.Slice && n.kind == list:
		return n.appendChildren(dst, func(dst []byte, i int) []byte {
			return c.value(dst, n.children[i], t.Elem(), n.pointerTo(p, i))
		})
	default:
		dst, err = appendScalar(dst, n, t)
	}
	if err != nil {
		c.errs = append(c.errs, &Error{p, err})
	}
	return dst
}

func (c *conformer) structure(dst []byte, n *node, s *shape, p jsontext.Pointer) []byte {
	return n.appendChildren(dst, func(dst []byte, i int) []byte {
		child, at := n.children[i], n.pointerTo(p, i)
		if t, ok := s.fields[child.key]; ok {
			return c.value(dst, child, t, at)
		}
		if s.open {
			return child.appendJSON(dst)
		}
		c.errs = append(c.errs, &Error{at, Unknown("key", child.key, slices.Sorted(maps.Keys(s.fields)))})
		return dst
	})
}

func appendScalar(dst []byte, n *node, t reflect.Type) ([]byte, error) {
	zero := reflect.Zero(t)
	var want string
	switch {
	case t == reflect.TypeFor[time.Duration]():
		d, err := ParseDuration(n.text)
		return strconv.AppendInt(dst, int64(d), 10), err
	case t == reflect.TypeFor[Size]():
		size, err := parseSize(n.text)
		return strconv.AppendInt(dst, int64(size), 10), err
	case t.Kind() == reflect.String:
		if want = "text"; n.kind < list {
			return rawjson.AppendQuote(dst, n.text), nil
		}
	case t.Kind() == reflect.Bool:
		want = "true or false"
		switch strings.ToLower(n.text) {
		case "true", "yes", "on":
			return append(dst, "true"...), nil
		case "false", "no", "off":
			return append(dst, "false"...), nil
		}
	case zero.CanInt():
		want = "a whole number"
		if i, err := strconv.ParseInt(n.text, 10, t.Bits()); err == nil {
			return strconv.AppendInt(dst, i, 10), nil
		}
	case zero.CanUint(), zero.CanFloat():
		if want = "a number"; isNumber(n.text) {
			return append(dst, n.text...), nil
		}
	case t.Kind() == reflect.Slice:
		want = "a list, as in [a, b]"
	default:
		want = "a mapping of keys to values"
	}
	if n.kind == number && zero.CanInt() {
		return dst, errors.New("expected a whole number in plain digits, and within range")
	}
	return dst, fmt.Errorf("expected %s, found %s", want, n.kind)
}

// A shape is what decoding needs to know about a Go type.
type shape struct {
	opaque bool // it takes any JSON, or decodes itself
	open   bool // a struct that keeps unknown members
	fields map[string]reflect.Type
}

var shapes sync.Map // by reflect.Type, so bounded by the program's types

// Fields returns the keys that [File.Decode] takes for a struct, and the type of each.
func Fields(t reflect.Type) map[string]reflect.Type { return maps.Clone(shapeOf(t).fields) }

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{fields: map[string]reflect.Type{}}
	switch reflect.New(t).Interface().(type) {
	case json.Unmarshaler, json.UnmarshalerFrom, encoding.TextUnmarshaler, *any:
		s.opaque = true
	}
	if t.Kind() == reflect.Struct && !s.opaque {
		s.addFields(t)
	}
	shapes.Store(t, s)
	return s
}

func (s *shape) addFields(t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch embedded := field.Anonymous && name == "" || options == "embed"; {
		case embedded && inner.Kind() == reflect.Struct:
			s.addFields(inner)
		case embedded:
			s.open = true
		case name == "-" || !field.IsExported():
		case name == "":
			s.fields[field.Name] = field.Type
		default:
			s.fields[name] = field.Type
		}
	}
}
