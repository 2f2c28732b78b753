package rawjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting of objects and arrays that Parse accepts.
const MaxDepth = 256

// splitLevels lets one pass reach a call's arguments: message, params, arguments.
const splitLevels = 3

// deepLevels reaches the rules of a scope in a token's block, and the fields of those.
const deepLevels = 8

// ErrTooDeep reports nesting past [MaxDepth].
var ErrTooDeep = fmt.Errorf("JSON is nested more than %d levels deep", MaxDepth)

// ErrTooMany reports more members or elements than the caller would take.
var ErrTooMany = errors.New("the JSON has too many members or elements")

// Parse reads one JSON object. It refuses a repeated name at any depth, invalid
// UTF-8, nesting past [MaxDepth], and anything after the object.
func Parse(data []byte) (Object, error) { return newScanner(data).parse(splitLevels, math.MaxInt) }

// ParseUpTo is [Parse] for a stranger's text. It stops at limit members in the first three levels, which it holds apart.
func ParseUpTo(data []byte, limit int) (Object, error) {
	return newScanner(data).parse(splitLevels, limit)
}

// ParseDeep is [Parse] for a small document whose nested objects will all be read.
func ParseDeep(data []byte) (Object, error) { return newScanner(data).parse(deepLevels, math.MaxInt) }

// ParseLoose is [Parse] for what servers send back, where text cut in the middle
// of a character is common and must still be relayed. It takes nesting of 10,000
// levels, which spares a large result a second pass.
func ParseLoose(data []byte) (Object, error) {
	s := newScanner(data, jsontext.AllowInvalidUTF8(true))
	s.anyDepth = true
	return s.parse(splitLevels, math.MaxInt)
}

func (s *scanner) parse(levels, limit int) (Object, error) {
	defer s.release()
	s.members, s.limit = 0, limit
	o, err := s.object(levels)
	if err != nil {
		return nil, err
	}
	return o, s.end()
}

// Elements splits a JSON array. It leaves the strict checks to whoever parses an element.
func Elements(data []byte) ([]jsontext.Value, error) { return ElementsUpTo(data, math.MaxInt) }

// ElementsUpTo is [Elements], and stops at limit.
func ElementsUpTo(data []byte, limit int) ([]jsontext.Value, error) {
	s := newScanner(data, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	defer s.release()
	if err := s.open('[', "array"); err != nil {
		return nil, err
	}
	var elements []jsontext.Value
	for s.dec.PeekKind() != ']' {
		if len(elements) == limit {
			return nil, tooMany(limit)
		}
		v, err := s.value()
		if err != nil {
			return nil, err
		}
		elements = append(elements, v)
	}
	if _, err := s.dec.ReadToken(); err != nil {
		return nil, err
	}
	return elements, s.end()
}

func tooMany(limit int) error { return fmt.Errorf("%w: the limit is %d", ErrTooMany, limit) }

type scanner struct {
	dec  jsontext.Decoder
	buf  bytes.Buffer
	data []byte
	// members counts those that were split, up to limit.
	members, limit int
	anyDepth       bool
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(data []byte, opts ...jsontext.Options) *scanner {
	s := scanners.Get().(*scanner)
	// The decoder reads a bytes.Buffer in place, with no copy.
	s.data, s.buf, s.anyDepth = data, *bytes.NewBuffer(data), false
	s.dec.Reset(&s.buf, opts...)
	return s
}

func (s *scanner) release() {
	s.data, s.buf = nil, bytes.Buffer{}
	s.dec.Reset(&s.buf)
	scanners.Put(s)
}

func (s *scanner) open(kind jsontext.Kind, what string) error {
	token, err := s.dec.ReadToken()
	if errors.Is(err, io.EOF) || err == nil && token.Kind() != kind {
		return fmt.Errorf("expected a JSON %s", what)
	}
	return err
}

func (s *scanner) end() error {
	if len(bytes.TrimLeft(s.data[s.dec.InputOffset():], " \t\r\n")) > 0 {
		return errors.New("unexpected text after the JSON value")
	}
	return nil
}

func (s *scanner) object(levels int) (Object, error) {
	if err := s.open('{', "object"); err != nil {
		return nil, err
	}
	// Members gather on the stack, so that an object takes one allocation of its own size.
	o := make(Object, 0, 8)
	for s.dec.PeekKind() != '}' {
		if s.members++; s.members > s.limit {
			return nil, tooMany(s.limit)
		}
		name, err := s.dec.ReadToken()
		if err != nil {
			return nil, err
		}
		m := Member{Name: name.String()}
		if levels > 1 && s.dec.PeekKind() == '{' {
			start := int(s.dec.InputOffset())
			start += bytes.IndexByte(s.data[start:], '{')
			m.split, err = s.object(levels - 1)
			end := int(s.dec.InputOffset())
			m.Value = s.data[start:end:end]
		} else {
			m.Value, err = s.value()
		}
		if err != nil {
			return nil, err
		}
		o = append(o, m)
	}
	_, err := s.dec.ReadToken()
	members := make(Object, len(o))
	copy(members, o)
	return members, err
}

func (s *scanner) value() (jsontext.Value, error) {
	v, err := s.dec.ReadValue()
	if err != nil {
		return nil, err
	}
	if !s.anyDepth && tooDeep(v, MaxDepth-s.dec.StackDepth()) {
		return nil, ErrTooDeep
	}
	end := int(s.dec.InputOffset())
	return s.data[end-len(v) : end : end], nil
}

// TooDeep reports whether a valid value is nested past [MaxDepth].
func TooDeep(v jsontext.Value) bool { return tooDeep(v, MaxDepth) }

// tooDeep goes over a valid value a second time only if it has enough brackets to matter.
func tooDeep(v jsontext.Value, room int) bool {
	if v[0] == '"' || len(v) <= 2*room || bytes.Count(v, []byte("{"))+bytes.Count(v, []byte("[")) <= room {
		return false
	}
	for i := 0; i < len(v); i++ {
		switch v[i] {
		case '{', '[':
			if room--; room < 0 {
				return true
			}
		case '}', ']':
			room++
		case '"':
			i = endOfString(v, i)
		}
	}
	return false
}

// endOfString returns where the valid string that opens at i closes: at the first quote after an even number of backslashes.
func endOfString(v []byte, i int) int {
	for {
		i += 1 + bytes.IndexByte(v[i+1:], '"')
		plain := i - 1
		for v[plain] == '\\' {
			plain--
		}
		if (i-plain)%2 == 1 {
			return i
		}
	}
}
