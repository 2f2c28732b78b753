package wire

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/ambit-gate/ambit/rawjson"
)

// ParamHeaders says which of a tool's arguments are mirrored in Mcp-Param-* headers.
type ParamHeaders []paramHeader

type paramHeader struct {
	header string
	path   []string
}

// ParamHeadersOf reads the x-mcp-header marks of a tool's inputSchema. It passes over one that is no header name.
func ParamHeadersOf(schema jsontext.Value) ParamHeaders {
	if !bytes.Contains(schema, []byte("x-mcp-header")) {
		return nil
	}
	root, _ := rawjson.ParseLoose(schema)
	return appendParamHeaders(nil, root, nil)
}

func appendParamHeaders(p ParamHeaders, schema rawjson.Object, parent []string) ParamHeaders {
	for _, member := range schema.Object("properties") {
		property, path := member.Object(), append(slices.Clip(parent), member.Name)
		if name, _ := property.Text("x-mcp-header"); httpguts.ValidHeaderFieldName(name) {
			p = append(p, paramHeader{http.CanonicalHeaderKey(HeaderParamPrefix + name), path})
		}
		p = appendParamHeaders(p, property, path)
	}
	return p
}

// CheckParamHeaders refuses a call whose Mcp-Param-* headers differ from its arguments.
func CheckParamHeaders(h http.Header, m *Message, p ParamHeaders) error {
	for _, param := range p {
		text, mirrored := param.text(m)
		if !mirrored {
			if h[param.header] != nil {
				return fmt.Errorf("%w: the %s header mirrors no argument", ErrHeaderMismatch, param.header)
			}
			continue
		}
		if err := checkHeader(h, param.header, text, matcherFor(param.value(m))); err != nil {
			return err
		}
	}
	return nil
}

func (p paramHeader) value(m *Message) jsontext.Value {
	o := m.Params.Object("arguments")
	for _, name := range p.path[:len(p.path)-1] {
		o = o.Object(name)
	}
	return o.Get(p.path[len(p.path)-1])
}

func (p paramHeader) text(m *Message) (string, bool) { return mirrorText(p.value(m)) }

func matcherFor(v jsontext.Value) func(header, want string) bool {
	if v.Kind() == '0' {
		return sameInteger
	}
	return decodesTo
}

// mirrorText returns an argument as a header's text, if it is a string, an integer or a boolean.
func mirrorText(v jsontext.Value) (string, bool) {
	switch v.Kind() {
	case 't', 'f':
		return string(v), true
	case '0':
		return safeInteger(string(v))
	default:
		return rawjson.Text(v)
	}
}

// safeInteger spells a number as an integer. Only those that JavaScript holds exactly are mirrored.
func safeInteger(number string) (string, bool) {
	f, err := strconv.ParseFloat(number, 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) >= 1<<53 {
		return "", false
	}
	return strconv.FormatInt(int64(f), 10), true
}

func sameInteger(header, want string) bool {
	text, _ := decodeHeader(header)
	integer, ok := safeInteger(text)
	return ok && integer == want && jsontext.Value(text).IsValid()
}

// Properties returns the names of the arguments in a tool's inputSchema, and the default of each that has one.
func Properties(schema rawjson.Object) (names []string, defaults rawjson.Object) {
	for _, property := range schema.Object("properties") {
		names = append(names, property.Name)
		if value := property.Object().Get("default"); value != nil {
			defaults = append(defaults, rawjson.Member{Name: property.Name, Value: value})
		}
	}
	return names, defaults
}
