package source

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

type kind uint8

const (
	blank kind = iota // a key with nothing after it
	null
	boolean
	number
	text
	list
	mapping
)

func (k kind) String() string {
	return [...]string{"nothing", "null", "true or false", "a number", "text", "a list", "a mapping"}[k]
}

// A node is a value with its line. A mapping's value has the line of its key.
type node struct {
	kind     kind
	line     int
	key      string
	text     string // a scalar as it was written
	children []*node
	byKey    map[string]*node // only in a mapping too large to scan
}

const largeMapping = 8

func (n *node) member(key string) *node {
	if n.byKey != nil {
		return n.byKey[key]
	}
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return nil
}

// add puts a value in a mapping, and refuses a repeated key.
func (n *node) add(child *node) error {
	if first := n.member(child.key); first != nil {
		return errorAt(child.line, "the key %q is repeated; it is also on line %d", child.key, first.line)
	}
	n.children = append(n.children, child)
	if n.byKey != nil {
		n.byKey[child.key] = child
	} else if len(n.children) > largeMapping {
		n.byKey = map[string]*node{}
		for _, each := range n.children {
			n.byKey[each.key] = each
		}
	}
	return nil
}

// find returns the node at p, or the nearest enclosing one and false.
func (n *node) find(p jsontext.Pointer) (*node, bool) {
	for token := range p.Tokens() {
		var next *node
		if n.kind == mapping {
			next = n.member(token)
		} else if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(n.children) {
			next = n.children[i]
		}
		if next == nil {
			return n, false
		}
		n = next
	}
	return n, true
}

// pointerTo returns the pointer of child i, given that of n.
func (n *node) pointerTo(p jsontext.Pointer, i int) jsontext.Pointer {
	if n.kind == mapping {
		return p.AppendToken(n.children[i].key)
	}
	return Element(p, i)
}

func (n *node) appendJSON(dst []byte) []byte {
	switch n.kind {
	case blank, null:
		return append(dst, "null"...)
	case boolean:
		return strconv.AppendBool(dst, n.text[0] == 't' || n.text[0] == 'T')
	case number:
		return append(dst, n.text...)
	case text:
		return rawjson.AppendQuote(dst, n.text)
	}
	return n.appendChildren(dst, func(dst []byte, i int) []byte { return n.children[i].appendJSON(dst) })
}

// appendChildren writes a list or a mapping, leaving each value to appendValue.
func (n *node) appendChildren(dst []byte, appendValue func(dst []byte, i int) []byte) []byte {
	brackets := "[]"
	if n.kind == mapping {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == mapping {
			dst = append(rawjson.AppendQuote(dst, child.key), ':')
		}
		dst = appendValue(dst, i)
	}
	return append(dst, brackets[1])
}

// A lineError is a fault found before there is a tree to point into.
type lineError struct {
	line    int
	message string
}

func (e *lineError) Error() string { return e.message }

func errorAt(line int, format string, args ...any) error {
	return &lineError{line, fmt.Sprintf(format, args...)}
}

func checkDepth(line, depth int) error {
	if depth >= rawjson.MaxDepth {
		return errorAt(line, "values are nested more than %d levels deep", rawjson.MaxDepth)
	}
	return nil
}
