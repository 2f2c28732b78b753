package learn

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/rawjson"
)

// A document is YAML in the making: one rule a line, with its reason beside it.
// Whatever came from a call is written so that it can only be read as text.
type document struct{ bytes.Buffer }

const (
	commentColumn = 56
	maxRuleWidth  = 100
)

func (d *document) line(depth int, text, comment string) {
	text = strings.Repeat("  ", depth) + text
	if comment != "" && text != "" {
		text += strings.Repeat(" ", max(2, commentColumn-len(text)))
	}
	if comment != "" {
		text += "# " + terminal.Safe(comment)
	}
	d.WriteString(text + "\n")
}

// rule writes an argument's rule, with a line for each key and alternative if it is long.
func (d *document) rule(depth int, name string, r rawjson.Object, why string) {
	if text := source.Scalar(name) + ": " + flow(shortest(r)); len(text) <= maxRuleWidth {
		d.line(depth, text, why)
		return
	}
	d.line(depth, source.Scalar(name)+":", why)
	for _, m := range r {
		items, _ := rawjson.Elements(m.Value)
		if text := m.Name + ": " + flow(m.Value); len(items) < 2 || len(text) <= maxRuleWidth && m.Name != "any_of" {
			d.line(depth+1, text, "")
			continue
		}
		d.line(depth+1, m.Name+":", "")
		for _, item := range items {
			d.line(depth+2, "- "+flow(item), "")
		}
	}
}

// flow writes a JSON value on one line. Numbers keep their digits.
func flow(v jsontext.Value) string {
	var parts []string
	switch v.Kind() {
	case '"':
		text, _ := rawjson.Text(v)
		return source.Scalar(text)
	case '[':
		elements, _ := rawjson.Elements(v)
		for _, element := range elements {
			parts = append(parts, flow(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case '{':
		object, _ := rawjson.Parse(v)
		for _, m := range object {
			parts = append(parts, source.Scalar(m.Name)+": "+flow(m.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return string(v)
}
