// Package source reads YAML or JSON as people save it, and remembers the line
// of every value so that errors and denials can cite it.
//
// Call [Read], then [File.Decode]. A validator returns an [Error] that points at
// a value, and [File.Locate] turns the pointer into a file and line.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the length in bytes of the largest file that is read.
const MaxSize = 32 << 20

// A File is one parsed document, or a part of one.
type File struct {
	Name string
	// JSON is the document with aliases and merge keys resolved. Members keep
	// their order and numbers their digits. An unquoted scalar is a number only
	// if JSON would write it so (0123 and +49 are text), and a boolean only if
	// it is true or false (no, on and off are text).
	JSON jsontext.Value

	root *node
	base jsontext.Pointer // of root, within the whole document
}

// Read parses one YAML or JSON document. It refuses what would silently lose
// something: a repeated key, a second document, a tag, an empty file.
func Read(name string, data []byte) (*File, error) {
	text, err := Text(name, data)
	if err != nil {
		return nil, err
	}
	parse := parseYAML
	// YAML parsers refuse some JSON, such as an escaped emoji or a leading tab.
	if jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		parse = parseJSON
	}
	root, err := parse(text)
	if at, ok := errors.AsType[*lineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", name, at.line, at.message)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &File{Name: name, JSON: root.appendJSON(nil), root: root}, nil
}

// Text returns a file's content as UTF-8 with no byte-order mark.
func Text(name string, data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: the file is larger than %d MiB", name, MaxSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: this line is not UTF-8 text; save the file as UTF-8", name, number)
		}
	}
	return text, nil
}

// Position returns "name:line" for the value at p or, if there is none, for the
// nearest value that encloses it.
func (f *File) Position(p jsontext.Pointer) string {
	return f.Name + ":" + strconv.Itoa(f.Line(p))
}

// Line is the line of [File.Position].
func (f *File) Line(p jsontext.Pointer) int {
	n, _ := f.root.find(p)
	return n.line
}

// Sub returns the value at p as a file of its own whose positions are still
// those of f, or nil if there is no such value.
func (f *File) Sub(p jsontext.Pointer) *File {
	n, ok := f.root.find(p)
	if !ok {
		return nil
	}
	return &File{Name: f.Name, JSON: n.appendJSON(nil), root: n, base: f.base + p}
}

// Keys returns the keys of the mapping at p in the order of the file.
func (f *File) Keys(p jsontext.Pointer) []string {
	n, ok := f.root.find(p)
	if !ok || n.kind != mapping {
		return nil
	}
	keys := make([]string, len(n.children))
	for i, child := range n.children {
		keys[i] = child.key
	}
	return keys
}

// Rewrite replaces each string value, but no key, with what change returns for
// it. Where change fails the value stays, and the error is reported as [Error].
func (f *File) Rewrite(change func(p jsontext.Pointer, text string) (string, error)) error {
	var errs []error
	var visit func(n *node, p jsontext.Pointer)
	visit = func(n *node, p jsontext.Pointer) {
		for i, child := range n.children {
			visit(child, n.pointerTo(p, i))
		}
		if n.kind != text {
			return
		}
		if changed, err := change(p, n.text); err != nil {
			errs = append(errs, &Error{p, err})
		} else {
			n.text = changed
		}
	}
	visit(f.root, "")
	f.JSON = f.root.appendJSON(nil)
	return errors.Join(errs...)
}
