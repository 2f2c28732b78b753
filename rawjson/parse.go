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

// deepLevels reaches the rules of a scope, and the fields of those.
const deepLevels = 8

const space = " \t\r\n"

// ErrTooDeep reports nesting past [MaxDepth].
var ErrTooDeep = fmt.Errorf("JSON is nested more than %d levels deep", MaxDepth)

// ErrTooMany reports more members or elements than the caller would take.
var ErrTooMany = errors.New("the JSON has too many members or elements")

// Parse reads one JSON object. It refuses a repeated name at any depth, invalid
// UTF-8, nesting past [MaxDepth], and anything after the object.
func Parse(data []byte) (Object, error) { return parse(data, reading{splitLevels, math.MaxInt, false}) }

// ParseUpTo is [Parse] for a stranger's text. It stops at limit members in the first three levels, which it holds apart.
func ParseUpTo(data []byte, limit int) (Object, error) {
	return parse(data, reading{splitLevels, limit, false})
}

// ParseDeep is [Parse] for a small document whose nested objects will all be read.
func ParseDeep(data []byte) (Object, error) {
	return parse(data, reading{deepLevels, math.MaxInt, false})
}

// ParseFlat is [Parse] for a small document whose nested objects may go unread. It appends the members to o.
func ParseFlat(o Object, data []byte) (Object, error) {
	s := newScanner(data)
	defer s.release()
	s.reading, s.members = reading{1, math.MaxInt, false}, 0
	s.begin(data)
	err := s.open('{', "object")
	for err == nil && s.dec.PeekKind() != '}' {
		var m Member
		m, err = s.member(1)
		o = append(o, m)
	}
	if err == nil {
		_, err = s.dec.ReadToken()
	}
	if err != nil {
		return nil, err
	}
	return o, s.end()
}

// ParseLoose is [Parse] for what servers send back, where text cut in the middle
// of a character is common and must still be relayed. It takes nesting of 10,000
// levels, which spares a large result a second pass.
func ParseLoose(data []byte) (Object, error) {
	return parse(data, reading{splitLevels, math.MaxInt, true})
}

// A reading splits so many levels, which may hold limit members between them.
type reading struct {
	levels, limit int
	loose         bool
}

func parse(data []byte, how reading) (Object, error) {
	s := newScanner(data)
	defer s.release()
	if len(data) >= minOutlined && s.outline.draw(data) {
		// An error must name its place in the document itself.
		if o, err := s.parse(s.outline.text, how); err == nil {
			return o, nil
		}
	}
	s.outline.cuts = s.outline.cuts[:0]
	return s.parse(data, how)
}

var looseText = []jsontext.Options{jsontext.AllowInvalidUTF8(true)}

func (s *scanner) parse(text []byte, how reading) (Object, error) {
	if s.reading, s.members = how, 0; how.loose {
		s.begin(text, looseText...)
	} else {
		s.begin(text)
	}
	o, err := s.object(how.levels)
	if err != nil {
		return nil, err
	}
	return o, s.end()
}

// Elements splits a JSON array. It leaves the strict checks to whoever parses an element.
func Elements(data []byte) ([]jsontext.Value, error) { return ElementsUpTo(data, math.MaxInt) }

// ElementsUpTo is [Elements], and stops at limit.
func ElementsUpTo(data []byte, limit int) ([]jsontext.Value, error) {
	return appendElements(nil, data, limit)
}

func appendElements(elements []jsontext.Value, data []byte, limit int) ([]jsontext.Value, error) {
	s := newScanner(data)
	defer s.release()
	s.begin(data, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err := s.open('[', "array"); err != nil {
		return nil, err
	}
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
	// The decoder reads the outline in place of data, if that has any cuts.
	outline outline
	reading
	// members counts those that were split.
	members int
	names   nameCache
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(data []byte) *scanner {
	s := scanners.Get().(*scanner)
	s.data = data
	return s
}

func (s *scanner) begin(text []byte, opts ...jsontext.Options) {
	// The decoder reads a bytes.Buffer in place, with no copy.
	s.buf, s.outline.passed = *bytes.NewBuffer(text), 0
	s.dec.Reset(&s.buf, opts...)
}

// offset is where the decoder stood in data, so many bytes of its own ago.
func (s *scanner) offset(back int) int { return s.outline.inDocument(int(s.dec.InputOffset()) - back) }

func (s *scanner) release() {
	if s.outline.cuts = s.outline.cuts[:0]; cap(s.outline.text) > maxKeptOutline {
		s.outline = outline{}
	}
	s.data, s.loose = nil, false
	s.begin(nil)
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
	if len(bytes.TrimLeft(s.data[s.offset(0):], space)) > 0 {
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
		m, err := s.member(levels)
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

func (s *scanner) member(levels int) (m Member, err error) {
	if s.members++; s.members > s.limit {
		return m, tooMany(s.limit)
	}
	name, err := s.dec.ReadValue()
	if err != nil {
		return m, err
	}
	if m.Name = s.names.unquote(name); levels == 1 || s.dec.PeekKind() != '{' {
		m.Value, err = s.value()
		return m, err
	}
	start := s.offset(0)
	start += bytes.IndexByte(s.data[start:], '{')
	m.split, err = s.object(levels - 1)
	end := s.offset(0)
	m.Value = s.data[start:end:end]
	return m, err
}

func (s *scanner) value() (jsontext.Value, error) {
	v, err := s.dec.ReadValue()
	if err != nil {
		return nil, err
	}
	if !s.loose && tooDeep(v, MaxDepth-s.dec.StackDepth()) {
		return nil, ErrTooDeep
	}
	start, end := s.offset(len(v)), s.offset(0)
	return s.data[start:end:end], nil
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

// endOfString returns where the valid string that opens at i closes.
func endOfString(v []byte, i int) int {
	for {
		if i += 1 + bytes.IndexByte(v[i+1:], '"'); !isEscaped(v, i) {
			return i
		}
	}
}

// isEscaped reports whether an odd number of backslashes comes before i, which is within a string or ends it.
func isEscaped(v []byte, i int) bool {
	plain := i - 1
	for v[plain] == '\\' {
		plain--
	}
	return (i-plain)%2 == 0
}
