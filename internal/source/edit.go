package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/ambit-gate/ambit/rawjson"
)

// An Edit adds members to a mapping, or replaces those that hold plain text.
type Edit struct {
	// At is the mapping. Only its own key may be missing from the document.
	At jsontext.Pointer
	// Member is one "key: value" in block YAML, with no indentation of its own. It may have comments.
	Member string
}

// Apply returns a document with the edits made and every other byte as it was.
// It reads the result back, and fails if anything else would change in
// meaning, as it would through an alias.
func Apply(name string, data []byte, edits ...Edit) ([]byte, error) {
	file, err := Read(name, data)
	if err != nil {
		return nil, err
	}
	text, _ := Text(name, data)
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil || len(root.Content) == 0 {
		return nil, fmt.Errorf("%s cannot be edited in place; make the change by hand", name)
	}
	d := newDocument(string(text))
	want, _ := rawjson.Parse(file.JSON)
	var splices []splice
	for _, edit := range edits {
		member, err := Read(name, []byte(edit.Member))
		if err != nil {
			return nil, err
		}
		values, err := rawjson.Parse(member.JSON)
		if err != nil {
			return nil, err
		}
		path := slices.Collect(edit.At.Tokens())
		s, err := d.plan(root.Content[0], path, edit.Member, values[0])
		if err != nil {
			return nil, file.Locate(At(edit.At, err))
		}
		splices, want = append(splices, s), withMember(want, path, values[0])
	}
	edited := []byte(d.spliced(splices))
	var got rawjson.Object
	if result, err := Read(name, edited); err == nil {
		got, _ = rawjson.Parse(result.JSON)
	}
	if !bytes.Equal(got.Canonical(), want.Canonical()) {
		return nil, file.Locate(At(edits[0].At, errByHand))
	}
	return encodingOf(data).NewEncoder().Bytes(edited)
}

var errByHand = errors.New("this cannot be edited without changing something else, such as an alias; make the change by hand")

func withMember(o rawjson.Object, path []string, m rawjson.Member) rawjson.Object {
	if len(path) == 0 {
		return o.With(m.Name, m.Value)
	}
	return o.WithObject(path[0], withMember(o.Object(path[0]), path[1:], m))
}

func encodingOf(data []byte) encoding.Encoding {
	return cmp.Or(map[string]encoding.Encoding{
		"\xef\xbb": unicode.UTF8BOM,
		"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}[string(data[:min(2, len(data))])], encoding.Nop)
}

// A document is a file's text, by lines.
type document struct {
	text, newline string
	// starts holds the offset of each line, and then that of the end.
	starts []int
}

type splice struct {
	from, to int
	text     string
}

func newDocument(text string) *document {
	d := &document{text: text, newline: "\n", starts: []int{0}}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	for line := range strings.Lines(text) {
		d.starts = append(d.starts, d.starts[len(d.starts)-1]+len(line))
	}
	return d
}

func (d *document) offset(n *yaml.Node) int {
	at := d.starts[min(n.Line, len(d.starts))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.text[at:])
		at += size
	}
	return at
}

func (d *document) spliced(splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, s := range splices {
		out.WriteString(d.text[done:max(done, s.from)])
		out.WriteString(strings.ReplaceAll(s.text, "\n", d.newline))
		done = max(done, s.to)
	}
	return out.String() + d.text[done:]
}

func child(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

func (d *document) plan(mapping *yaml.Node, path []string, block string, m rawjson.Member) (splice, error) {
	if len(path) == 0 {
		if _, old := child(mapping, m.Name); old != nil {
			return d.replace(old, m)
		}
		return d.add(mapping, block, m)
	}
	key, value := child(mapping, path[0])
	switch {
	case value == nil && len(path) == 1:
		outer := rawjson.Member{Name: path[0], Value: rawjson.Object{m}.JSON()}
		return d.add(mapping, Scalar(path[0])+":\n"+indented(block, 2), outer)
	case value == nil:
		return splice{}, errByHand
	case len(path) == 1 && value.Kind == yaml.ScalarNode && value.Value == "":
		return d.after(key, key.Column+1, block), nil
	}
	return d.plan(value, path[1:], block, m)
}

// replace keeps the old value's quotes.
func (d *document) replace(old *yaml.Node, m rawjson.Member) (splice, error) {
	text, isText := rawjson.Text(m.Value)
	from := d.offset(old)
	at := strings.Index(d.text[from:], old.Value)
	if !isText || old.Kind != yaml.ScalarNode || old.Value == "" || at < 0 {
		return splice{}, errByHand
	}
	return splice{from + at, from + at + len(old.Value), text}, nil
}

func (d *document) add(mapping *yaml.Node, block string, m rawjson.Member) (splice, error) {
	if mapping.Kind != yaml.MappingNode {
		return splice{}, errByHand
	}
	if mapping.Style&yaml.FlowStyle == 0 {
		last := mapping.Content[len(mapping.Content)-2]
		return d.after(last, last.Column-1, block), nil
	}
	// Between braces, which may be those of a JSON file, the member goes first and as JSON.
	from := d.offset(mapping)
	from += strings.IndexByte(d.text[from:], '{') + 1
	text := string(rawjson.Quote(m.Name)) + ": " + string(m.Value)
	if len(mapping.Content) > 0 {
		text += ", "
	}
	return splice{from, from, text}, nil
}

// after puts a block below the last line that belongs to key.
func (d *document) after(key *yaml.Node, indent int, block string) splice {
	end := min(key.Line, len(d.starts)-1)
	for i := end; i+1 < len(d.starts); i++ {
		line := d.text[d.starts[i]:d.starts[i+1]]
		content := strings.TrimSpace(line)
		depth := len(line) - len(strings.TrimLeft(line, " "))
		if content == "" || content[0] == '#' && depth < key.Column {
			continue
		}
		// A list's items, and a closing bracket, may stand as far left as their key.
		if depth < key.Column && (depth < key.Column-1 || !strings.ContainsAny(content[:1], "-]}") || strings.HasPrefix(content, "---")) {
			break
		}
		end = i + 1
	}
	at := d.starts[end]
	if block = indented(block, indent); d.text[at-1] != '\n' {
		block = "\n" + block
	}
	return splice{at, at, block}
}

func indented(block string, by int) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimRight(block, "\n") + "\n") {
		if line != "\n" {
			out.WriteString(strings.Repeat(" ", by))
		}
		out.WriteString(line)
	}
	return out.String()
}
