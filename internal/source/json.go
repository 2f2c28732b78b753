package source

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonReader builds the tree of a JSON text that is known to be valid.
type jsonReader struct {
	*jsontext.Decoder
	data   []byte
	offset int64
	line   int
}

func parseJSON(data []byte) (*node, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	return (&jsonReader{Decoder: decoder, data: data, line: 1}).value(0)
}

func (r *jsonReader) value(depth int) (*node, error) {
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	r.line += bytes.Count(r.data[r.offset:r.InputOffset()], []byte("\n"))
	r.offset = r.InputOffset()
	n := &node{line: r.line, text: token.String()}
	switch token.Kind() {
	case 'n':
		n.kind = null
	case 't', 'f':
		n.kind = boolean
	case '0':
		n.kind = number
	case '"':
		n.kind = text
	case '[':
		n.kind = list
	default:
		n.kind = mapping
	}
	if n.kind < list {
		return n, nil
	}
	if err := checkDepth(n.line, depth); err != nil {
		return nil, err
	}
	for r.PeekKind() != ']' && r.PeekKind() != '}' {
		if err := r.child(n, depth+1); err != nil {
			return nil, err
		}
	}
	_, err = r.ReadToken()
	return n, err
}

func (r *jsonReader) child(parent *node, depth int) error {
	first, err := r.value(depth)
	if err != nil {
		return err
	}
	if parent.kind == list {
		parent.children = append(parent.children, first)
		return nil
	}
	value, err := r.value(depth)
	if err != nil {
		return err
	}
	value.key, value.line = first.text, first.line
	return parent.add(value)
}
