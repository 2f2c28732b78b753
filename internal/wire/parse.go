package wire

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

const byteOrderMark = "\xef\xbb\xbf"

// MaxMembers bounds the members of a request, its params and their objects, such as
// the arguments. Each takes many times its text in memory; those nested deeper do not.
const MaxMembers = 100_000

var envelopeKeys = []string{"jsonrpc", "id", "method", "params", "result", "error"}

// ErrSyntax marks an error about text that is not JSON at all ([CodeParse]).
// Any other error of [Parse] is about JSON that is no message ([CodeInvalidRequest]).
var ErrSyntax = errors.New("invalid JSON")

// IsBatch reports whether data is a JSON array.
func IsBatch(data []byte) bool { return jsontext.Value(data).Kind() == '[' }

// Parse reads a client's message strictly, so that no other reader could take
// it to mean something else. With an error it still returns a Message, which
// holds the id and method where they can be told.
func Parse(data []byte) (*Message, error) {
	o, err := rawjson.ParseUpTo(data, MaxMembers)
	if err != nil {
		return unreadable(data, err)
	}
	m, err := fromObject(o, rawjson.Member.Object)
	switch {
	case err != nil:
	case !isVersion2(o.Get("jsonrpc")):
		err = errors.New(`"jsonrpc" must be "2.0"`)
	case !m.IsResponse() && o.Get("id").Kind() == 'n':
		err = errors.New(`"id" must be a string or an integer`)
	case !m.IsResponse() && (m.Result != nil || m.Error != nil), m.Result != nil && m.Error != nil:
		err = errors.New(`a message has only one of "method", "result" and "error"`)
	default:
		err = m.Extra.CheckCase(envelopeKeys...)
	}
	return m, err
}

// ParseReply reads a server's message as leniently as clients do: invalid UTF-8
// and repeated names inside a result are relayed as they came. Errors are as for [Parse].
func ParseReply(data []byte) (*Message, error) {
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	members := rawjson.Member.Object
	o, err := rawjson.ParseLoose(data)
	if err != nil && errors.Is(err, jsontext.ErrDuplicateName) {
		members = func(m rawjson.Member) rawjson.Object {
			o, _ := lastOfEachName(m.Value)
			return o
		}
		o, err = lastOfEachName(data)
	}
	if err != nil {
		return unreadable(data, err)
	}
	m, err := fromObject(o, members)
	// A client that ignores letter case must not find a second envelope among the extras.
	m.Extra = slices.DeleteFunc(m.Extra, func(extra rawjson.Member) bool {
		return slices.ContainsFunc(envelopeKeys, func(key string) bool { return strings.EqualFold(key, extra.Name) })
	})
	if m.Error != nil {
		m.Result = nil
	}
	return m, err
}

func fromObject(o rawjson.Object, members func(rawjson.Member) rawjson.Object) (*Message, error) {
	m := new(Message)
	var err error
	object := func(member rawjson.Member) rawjson.Object {
		value := members(member)
		if value == nil && member.Value.Kind() != 'n' {
			err = fmt.Errorf("%q must be an object", member.Name)
		}
		return value
	}
	for _, member := range o {
		switch member.Name {
		case "jsonrpc":
		case "id":
			if validID(member.Value) {
				m.ID = member.Value
			} else if member.Value.Kind() != 'n' {
				err = errors.New(`"id" must be a string or an integer`)
			}
		case "method":
			if m.Method, _ = rawjson.Text(member.Value); m.Method == "" && member.Value.Kind() != 'n' {
				err = errors.New(`"method" must be a string that is not empty`)
			}
		case "params":
			m.Params = object(member)
		case "result":
			m.Result = object(member)
		case "error":
			m.Error = object(member)
		default:
			m.Extra = append(m.Extra, member)
		}
	}
	if err == nil && m.IsResponse() && m.Error == nil && m.Result == nil {
		if o.Get("result") == nil {
			return m, errors.New(`a message needs a "method", a "result" or an "error"`)
		}
		m.Result = rawjson.Object{}
	}
	return m, err
}

func isVersion2(v jsontext.Value) bool {
	if string(v) == `"2.0"` {
		return true
	}
	text, _ := rawjson.Text(v)
	return text == "2.0"
}

func validID(v jsontext.Value) bool {
	return v.Kind() == '"' || v.Kind() == '0' && !bytes.ContainsAny(v, ".eE")
}

func unreadable(data []byte, err error) (*Message, error) {
	if !wellFormed(data) {
		err = fmt.Errorf("%w: %w", ErrSyntax, err)
	}
	return salvage(data, data[max(0, len(data)-edgeSize):]), err
}

func wellFormed(data jsontext.Value) bool {
	return data.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// lastOfEachName splits one level of an object in which names repeat. The last
// value wins, as it does in the official clients.
func lastOfEachName(data []byte) (rawjson.Object, error) {
	if jsontext.Value(data).Kind() != '{' || !wellFormed(data) {
		return nil, errors.New("expected a JSON object")
	}
	o, at := rawjson.Object{}, map[string]int{}
	for member := range leadingMembers(data) {
		if i, seen := at[member.Name]; seen {
			o[i] = member
			continue
		}
		at[member.Name] = len(o)
		o = append(o, member)
	}
	return o, nil
}
