package audit

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

// Bodies are decoded member by member, at two thirds of the cost of reflection: a replay reads millions.

func decodeRecord(body []byte, r *Record) error {
	var none Outcome
	return decodeBody(body, r, &none)
}

// decodeBody reads a decision and, where the same object holds it, its outcome.
func decodeBody(body []byte, r *Record, o *Outcome) error {
	return eachMember(body, func(name []byte, d *jsontext.Decoder) error {
		if field := r.textField(name); field != nil {
			return readText(d, field)
		}
		switch string(name) {
		case "chain":
			return readTexts(d, &r.Chain)
		case "asserted":
			return readTexts(d, &r.Asserted)
		case "roles":
			return readTexts(d, &r.Roles)
		case "defaulted":
			return readTexts(d, &r.Defaulted)
		case "bases":
			return readTexts(d, &r.Bases)
		case "redacted":
			return readTexts(d, &r.Redacted)
		case "altered":
			return readTexts(d, &r.Altered)
		case "would":
			return json.UnmarshalDecode(d, &r.Would)
		case "steps":
			return json.UnmarshalDecode(d, &r.Steps)
		case "time":
			v, err := d.ReadValue()
			return cmp.Or(err, r.Time.UnmarshalJSON(v))
		case "claims":
			return readRaw(d, &r.Claims)
		case "arguments":
			v, err := d.ReadValue()
			if err == nil {
				r.Arguments, err = rawjson.Parse(slices.Clone(v))
			}
			return err
		}
		return o.read(name, d)
	})
}

func (r *Record) textField(name []byte) *string {
	switch string(name) {
	case "id":
		return &r.ID
	case "door":
		return &r.Door
	case "method":
		return &r.Method
	case "principal":
		return &r.Principal
	case "task":
		return &r.Task
	case "session":
		return &r.Session
	case "kind":
		return &r.Kind
	case "tool":
		return &r.Tool
	case "upstream":
		return &r.Upstream
	case "cwd":
		return &r.Cwd
	case "root":
		return &r.Root
	case "arguments_digest":
		return &r.ArgumentsDigest
	case "decision":
		return &r.Decision
	case "layer":
		return &r.Layer
	case "code":
		return &r.Code
	case "rule":
		return &r.Rule
	case "reason":
		return &r.Reason
	case "agent":
		return &r.Agent
	case "argument":
		return &r.Argument
	case "approval":
		return &r.Approval
	}
	return nil
}

func decodeOutcome(body []byte) (o Outcome, err error) {
	err = eachMember(body, o.read)
	return o, err
}

func (o *Outcome) read(name []byte, d *jsontext.Decoder) error {
	switch string(name) {
	case "outcome":
		return readText(d, &o.Status)
	case "layer":
		return readText(d, &o.Layer)
	case "code":
		return readText(d, &o.Code)
	case "detail":
		return readText(d, &o.Detail)
	case "result":
		return readRaw(d, &o.Result)
	case "duration_ns":
		v, err := d.ReadValue()
		n, notANumber := strconv.ParseInt(string(v), 10, 64)
		o.Duration = time.Duration(n)
		return cmp.Or(err, notANumber)
	}
	return d.SkipValue()
}

type bodyDecoder struct {
	jsontext.Decoder
	buf bytes.Buffer
}

var bodyDecoders = sync.Pool{New: func() any { return new(bodyDecoder) }}

// eachMember calls read, which must consume the value, for each member of a body.
func eachMember(body []byte, read func(name []byte, d *jsontext.Decoder) error) error {
	d := bodyDecoders.Get().(*bodyDecoder)
	defer bodyDecoders.Put(d)
	d.buf.Reset()
	d.buf.Write(append(append(append(d.buf.AvailableBuffer(), '{'), body...), '}'))
	d.Reset(&d.buf, jsontext.AllowDuplicateNames(true))
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != '}' {
		var name jsontext.Value
		if name, err = d.ReadValue(); err == nil {
			err = read(name[1:len(name)-1], &d.Decoder)
		}
	}
	return err
}

func readText(d *jsontext.Decoder, into *string) error {
	token, err := d.ReadToken()
	if err != nil || token.Kind() != '"' {
		return cmp.Or(err, errNotALine)
	}
	*into = token.String()
	return nil
}

func readTexts(d *jsontext.Decoder, into *[]string) error {
	if token, err := d.ReadToken(); err != nil || token.Kind() != '[' {
		return cmp.Or(err, errNotALine)
	}
	for d.PeekKind() != ']' {
		*into = append(*into, "")
		if err := readText(d, &(*into)[len(*into)-1]); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

func readRaw(d *jsontext.Decoder, into *jsontext.Value) error {
	v, err := d.ReadValue()
	*into = slices.Clone(v)
	return err
}
