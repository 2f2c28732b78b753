package wire

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

// A Message is a JSON-RPC request, notification or response. It shares memory
// with the bytes it was parsed from.
type Message struct {
	ID                    jsontext.Value
	Method                string
	Params, Result, Error rawjson.Object
	// Extra holds the top-level members that JSON-RPC does not define.
	Extra rawjson.Object
}

// Result returns a successful response. A nil result is an empty one.
func Result(id jsontext.Value, result rawjson.Object) *Message {
	if result == nil {
		result = rawjson.Object{}
	}
	return &Message{ID: id, Result: result}
}

// Error returns an error response. The id and data may be nil.
func Error(id jsontext.Value, code int, message string, data jsontext.Value) *Message {
	e := rawjson.Object{
		{Name: "code", Value: strconv.AppendInt(nil, int64(code), 10)},
		{Name: "message", Value: rawjson.Quote(message)},
	}
	if data != nil {
		e = e.With("data", data)
	}
	return &Message{ID: id, Error: e}
}

// IsRequest reports whether m expects a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsNotification reports whether m has a method and expects no response.
func (m *Message) IsNotification() bool { return m.Method != "" && m.ID == nil }

// IsResponse reports whether m is a result or an error.
func (m *Message) IsResponse() bool { return m.Method == "" }

// Meta returns the _meta of m's params or result, or nil.
func (m *Message) Meta() rawjson.Object {
	if m.IsResponse() {
		return m.Result.Object("_meta")
	}
	return m.Params.Object("_meta")
}

// WithMeta returns a copy of m whose params or result has that _meta, or none if it is empty.
func (m *Message) WithMeta(meta rawjson.Object) *Message {
	out := *m
	body := &out.Params
	if m.IsResponse() {
		body = &out.Result
	}
	if len(meta) == 0 {
		*body = body.Without("_meta")
	} else {
		*body = body.WithObject("_meta", meta)
	}
	return &out
}

// WithoutAmbitKeys returns a _meta less its dev.ambit/ keys, in any letter case.
func WithoutAmbitKeys(meta rawjson.Object) rawjson.Object {
	ours := func(m rawjson.Member) bool {
		return len(m.Name) >= len(MetaAmbitPrefix) && strings.EqualFold(m.Name[:len(MetaAmbitPrefix)], MetaAmbitPrefix)
	}
	if !slices.ContainsFunc(meta, ours) {
		return meta
	}
	return slices.DeleteFunc(slices.Clone(meta), ours)
}

// WithoutAmbitKeys returns m itself, or a copy whose _meta has lost its dev.ambit/ keys.
func (m *Message) WithoutAmbitKeys() *Message {
	meta := m.Meta()
	if kept := WithoutAmbitKeys(meta); len(kept) != len(meta) {
		return m.WithMeta(kept)
	}
	return m
}

// ErrorCode returns the code of an error response, and 0 for any other message.
func (m *Message) ErrorCode() int {
	if m.Error == nil {
		return 0
	}
	code, _ := strconv.Atoi(string(m.Error.Get("code")))
	return code
}

// Size is enough room for m as JSON with its framing, if no name needs an escape.
func (m *Message) Size() int {
	const envelope = 80
	return envelope + len(m.ID) + len(m.Method) + m.Params.Size() + m.Result.Size() + m.Error.Size() + m.Extra.Size()
}

// Append appends m as JSON, always on one line.
func (m *Message) Append(dst []byte) []byte {
	start := len(dst)
	dst = append(slices.Grow(dst, m.Size()), `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		dst = append(append(dst, `,"id":`...), m.ID...)
	} else if m.IsResponse() {
		dst = append(dst, `,"id":null`...)
	}
	switch {
	case !m.IsResponse():
		dst = rawjson.AppendQuote(append(dst, `,"method":`...), m.Method)
		if m.Params != nil {
			dst = m.Params.Append(append(dst, `,"params":`...))
		}
	case m.Error != nil:
		dst = m.Error.Append(append(dst, `,"error":`...))
	default:
		dst = m.Result.Append(append(dst, `,"result":`...))
	}
	for _, extra := range m.Extra {
		dst = append(append(rawjson.AppendQuote(append(dst, ','), extra.Name), ':'), extra.Value...)
	}
	blank(dst[start:], '\n')
	blank(dst[start:], '\r')
	return append(dst, '}')
}

// Pieces is [Message.Append], but the largest member of long params or a long result
// is not copied: it comes between two more pieces.
func (m *Message) Pieces(dst []byte) (appended, largest, rest []byte) {
	if m.Size() < spareStep || m.Error != nil {
		return m.Append(dst), nil, nil
	}
	holed := *m
	body := &holed.Params
	if m.IsResponse() {
		body = &holed.Result
	}
	if len(*body) == 0 {
		return m.Append(dst), nil, nil
	}
	member := slices.MaxFunc(*body, func(a, b rawjson.Member) int { return len(a.Value) - len(b.Value) })
	if bytes.IndexByte(member.Value, '\n') >= 0 || bytes.IndexByte(member.Value, '\r') >= 0 {
		// A bridge to stdio might take a line of it for a message.
		return m.Append(dst), nil, nil
	}
	// No valid JSON holds this byte.
	*body = body.With(member.Name, []byte{0})
	text := holed.Append(dst)
	hole := len(dst) + bytes.IndexByte(text[len(dst):], 0)
	return text[:hole], member.Value, text[hole+1:]
}

// blank turns each c into a space. In valid JSON a raw line break is only ever white space.
func blank(json []byte, c byte) {
	for i := bytes.IndexByte(json, c); i >= 0; i = bytes.IndexByte(json, c) {
		json[i] = ' '
		json = json[i+1:]
	}
}

// AppendEvent appends m as one server-sent event.
func AppendEvent(dst []byte, m *Message) []byte {
	dst = append(slices.Grow(dst, m.Size()), "event: message\ndata: "...)
	return append(m.Append(dst), "\n\n"...)
}
