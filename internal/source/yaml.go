package source

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// Aliases may add this much to a document, counting each value as its length
// plus valueCost: about a million short values.
const (
	maxAliased = 64 << 20
	valueCost  = 64
)

func parseYAML(data []byte) (*node, error) {
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var root *node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, explainSyntax(err, data)
		}
		for _, content := range document.Content {
			n, err := new(yamlReader).value(content, 0)
			switch {
			case err != nil:
				return nil, err
			case n.kind == blank: // a stray "---"
			case root != nil:
				return nil, errorAt(document.Line, `a second document starts here; remove the "---" and keep one`)
			default:
				root = n
			}
		}
	}
	if root == nil {
		return nil, errors.New("the file is empty")
	}
	return root, nil
}

// yamlReader builds the tree of a YAML document. It gives scalars their types
// itself, since YAML's own rules turn 0123 into 83 and round long numbers.
type yamlReader struct {
	aliasLine int // of the outermost alias being copied, or 0
	aliased   int
}

func (r *yamlReader) value(y *yaml.Node, depth int) (*node, error) {
	if r.aliasLine != 0 {
		if r.aliased += valueCost + len(y.Value); r.aliased > maxAliased {
			return nil, errorAt(r.aliasLine, "aliases expand to more than %d MiB", maxAliased>>20)
		}
	}
	if y.Style&yaml.TaggedStyle != 0 && (y.Tag != "!!str" || y.Kind != yaml.ScalarNode) {
		return nil, errorAt(y.Line, "tags other than !!str are not read; quote text that starts with !")
	}
	switch y.Kind {
	case yaml.ScalarNode:
		return scalar(y), checkUnquoted(y)
	case yaml.AliasNode:
		if r.aliasLine == 0 {
			r.aliasLine = y.Line
			defer func() { r.aliasLine = 0 }()
		}
		return r.value(y.Alias, depth)
	}
	if err := checkDepth(y.Line, depth); err != nil {
		return nil, err
	}
	if y.Kind == yaml.MappingNode {
		return r.mapping(y, depth)
	}
	n := &node{kind: list, line: y.Line}
	for _, element := range y.Content {
		child, err := r.value(element, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	return n, nil
}

func (r *yamlReader) mapping(y *yaml.Node, depth int) (*node, error) {
	n := &node{kind: mapping, line: y.Line}
	var merged *node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, err := r.value(y.Content[i], depth+1)
		if err != nil {
			return nil, err
		}
		if key.kind == blank || key.kind >= list {
			return nil, errorAt(key.line, "a key must be text, not %s", key.kind)
		}
		value, err := r.value(y.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		value.key, value.line = key.text, y.Content[i].Line
		switch {
		case key.text != "<<" || y.Content[i].Style != 0:
			if err := n.add(value); err != nil {
				return nil, err
			}
		case merged != nil:
			return nil, errorAt(value.line, "the key << is repeated; merge several mappings with <<: [*a, *b]")
		default:
			merged = value
		}
	}
	if merged == nil {
		return n, nil
	}
	return n, merge(n, merged)
}

// merge adds the keys that n lacks from a mapping, or from a list of them.
func merge(n, from *node) error {
	sources := []*node{from}
	if from.kind == list {
		sources = from.children
	}
	for _, source := range sources {
		if source.kind != mapping {
			return errorAt(from.line, "<< merges mappings, not %s", source.kind)
		}
		for _, child := range source.children {
			if n.member(child.key) != nil {
				continue
			}
			if err := n.add(child); err != nil {
				return err
			}
		}
	}
	return nil
}

func scalar(y *yaml.Node) *node {
	n := &node{kind: text, line: y.Line, text: y.Value}
	if y.Style != 0 { // quoted, a block, or !!str
		return n
	}
	switch y.Value {
	case "":
		n.kind = blank
	case "~", "null", "Null", "NULL":
		n.kind = null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		n.kind = boolean
	default:
		if isNumber(y.Value) {
			n.kind = number
		}
	}
	return n
}

// isNumber reports whether s is a number as JSON writes it.
func isNumber(s string) bool {
	return s != "" && (s[0] == '-' || '0' <= s[0] && s[0] <= '9') && jsontext.Value(s).IsValid()
}
