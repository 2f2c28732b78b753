package hook

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// An editor adds to a JSON file in the file's own indentation and line ends. It keeps the first error.
type editor struct {
	doc             *hujson.Value
	indent, newline string
	err             error
}

func newEditor(doc *hujson.Value, text []byte) *editor {
	e := &editor{doc: doc, newline: "\n"}
	if bytes.Contains(text, []byte("\r\n")) {
		e.newline = "\r\n"
	}
	for line := range bytes.Lines(text) {
		if rest := bytes.TrimLeft(line, " \t"); e.indent == "" && bytes.HasPrefix(rest, []byte(`"`)) {
			e.indent = string(line[:len(line)-len(rest)])
		}
	}
	e.indent = cmp.Or(e.indent, "  ")
	return e
}

// add appends a value to the list at a pointer or, given a name, to the object there.
func (e *editor) add(at, name, value string) {
	if e.err != nil {
		return
	}
	outer := strings.Repeat(e.indent, strings.Count(at, "/"))
	text := jsontext.Value(value)
	if e.err = text.Indent(jsontext.WithIndentPrefix(outer+e.indent), jsontext.WithIndent(e.indent)); e.err != nil {
		return
	}
	var added hujson.Value
	if added, e.err = hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(e.newline))); e.err != nil {
		return
	}
	// Comments before the closing bracket stay with what they followed.
	open := func(closing *hujson.Extra) hujson.Extra {
		comments := string(bytes.TrimRight(*closing, " \t\r\n"))
		*closing = hujson.Extra(e.newline + outer)
		return hujson.Extra(comments + e.newline + outer + e.indent)
	}
	container := e.doc.Find(at).Value
	if object, ok := container.(*hujson.Object); ok && name != "" {
		key := hujson.Value{BeforeExtra: open(&object.AfterExtra), Value: hujson.String(name)}
		added.BeforeExtra = hujson.Extra(" ")
		object.Members = append(object.Members, hujson.ObjectMember{Name: key, Value: added})
	} else if list, ok := container.(*hujson.Array); ok && name == "" {
		added.BeforeExtra = open(&list.AfterExtra)
		list.Elements = append(list.Elements, added)
	} else {
		e.err = fmt.Errorf("%s is not of the kind that the host expects", at)
	}
}
