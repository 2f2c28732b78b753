package wire

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/rawjson"
)

// edgeSize is how much of each end of an oversize message is searched for its id.
const edgeSize = 1024

// ErrTooLarge matches every [TooLargeError].
var ErrTooLarge = errors.New("message too large")

// A TooLargeError reports a message that was skipped. The stream goes on after it.
type TooLargeError struct {
	Limit int
	// ID and Method are the message's own, where they stood near one of its ends.
	ID     jsontext.Value
	Method string
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("message is larger than the limit of %d bytes", e.Limit)
}

// Unwrap returns [ErrTooLarge].
func (e *TooLargeError) Unwrap() error { return ErrTooLarge }

// trailingID matches an id that only members with plain strings separate from the closing brace.
var trailingID = pattern.Lazy(`,\s*"id"\s*:\s*("(?:[^"\\]|\\.)*"|-?\d+)\s*(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*}\s*$`)

// salvage finds the id and method of a message that cannot be read whole.
func salvage(head, tail []byte) *Message {
	m := new(Message)
	if head = bytes.TrimPrefix(head, []byte(byteOrderMark)); jsontext.Value(head).Kind() != '{' {
		return m
	}
	for member := range leadingMembers(head) {
		switch member.Name {
		case "id":
			m.ID = member.Value
		case "method":
			m.Method, _ = rawjson.Text(member.Value)
		}
	}
	if m.ID == nil {
		if match := trailingID().FindSubmatch(tail); match != nil {
			m.ID = match[1]
		}
	}
	if m.ID = slices.Clone(m.ID); !m.ID.IsValid() || !validID(m.ID) {
		m.ID = nil
	}
	return m
}

// leadingMembers yields an object's members up to the first that is broken or cut off.
func leadingMembers(data []byte) iter.Seq[rawjson.Member] {
	return func(yield func(rawjson.Member) bool) {
		dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		if _, err := dec.ReadToken(); err != nil {
			return
		}
		for dec.PeekKind() == '"' {
			token, err := dec.ReadToken()
			if err != nil {
				return
			}
			name := token.String()
			value, err := dec.ReadValue()
			end := int(dec.InputOffset())
			// A number that ends with the data may have lost digits.
			if err != nil || end == len(data) || !yield(rawjson.Member{Name: name, Value: data[end-len(value) : end : end]}) {
				return
			}
		}
	}
}

// A collector gathers one message. Past the limit it keeps only the two ends.
type collector struct {
	limit int
	data  []byte
	tail  []byte // not nil once the limit is passed
}

func (c *collector) add(chunk []byte) {
	if c.tail == nil {
		if need := len(c.data) + len(chunk); need <= c.limit {
			if need > cap(c.data) {
				// Doubling copies a long message far less often than append's own growth.
				c.data = slices.Grow(c.data, min(max(need+1, 2*len(c.data)), c.limit)-len(c.data))
			}
			c.data = append(c.data, chunk...)
			return
		}
		c.tail = append([]byte{}, c.data[max(0, len(c.data)-edgeSize):]...)
		c.data = slices.Clone(c.data[:min(len(c.data), edgeSize)])
	}
	c.data = append(c.data, chunk[:min(len(chunk), edgeSize-len(c.data))]...)
	c.tail = append(c.tail, chunk[max(0, len(chunk)-edgeSize):]...)
	c.tail = slices.Delete(c.tail, 0, max(0, len(c.tail)-edgeSize))
}

// take returns what was gathered, which the caller then owns, and starts afresh.
func (c *collector) take() ([]byte, error) {
	data, tail := c.data, c.tail
	c.data, c.tail = nil, nil
	if tail == nil {
		return data, nil
	}
	m := salvage(data, tail)
	return nil, &TooLargeError{Limit: c.limit, ID: m.ID, Method: m.Method}
}
