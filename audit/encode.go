package audit

import (
	"strconv"
	"time"

	"github.com/ambit-gate/ambit/rawjson"
)

// Bodies are encoded by hand because every call pays for two of them. A test
// holds the result equal to what the struct tags give.

func appendRecord(b []byte, r *Record) []byte {
	b = appendOpening(b, r.ID, r.Time)
	b = appendOptional(b, "door", r.Door)
	b = appendOptional(b, "method", r.Method)
	b = appendText(b, "principal", r.Principal)
	b = appendArray(appendName(b, "chain"), r.Chain, rawjson.AppendQuote)
	b = appendList(b, "asserted", r.Asserted, rawjson.AppendQuote)
	b = appendList(b, "roles", r.Roles, rawjson.AppendQuote)
	b = appendRaw(b, "claims", r.Claims)
	b = appendOptional(b, "task", r.Task)
	b = appendOptional(b, "session", r.Session)
	b = appendOptional(b, "kind", r.Kind)
	b = appendText(b, "tool", r.Tool)
	b = appendOptional(b, "upstream", r.Upstream)
	if r.Arguments != nil {
		b = r.Arguments.Append(appendName(b, "arguments"))
	}
	b = appendList(b, "defaulted", r.Defaulted, rawjson.AppendQuote)
	b = appendOptional(b, "cwd", r.Cwd)
	b = appendOptional(b, "root", r.Root)
	b = appendList(b, "bases", r.Bases, rawjson.AppendQuote)
	b = appendList(b, "redacted", r.Redacted, rawjson.AppendQuote)
	b = appendList(b, "altered", r.Altered, rawjson.AppendQuote)
	b = appendOptional(b, "arguments_digest", r.ArgumentsDigest)
	b = appendText(b, "decision", r.Decision)
	b = appendText(b, "layer", r.Layer)
	b = appendText(b, "code", r.Code)
	b = appendText(b, "rule", r.Rule)
	b = appendOptional(b, "reason", r.Reason)
	b = appendOptional(b, "agent", r.Agent)
	b = appendOptional(b, "argument", r.Argument)
	b = appendOptional(b, "approval", r.Approval)
	b = appendList(b, "would", r.Would, appendWould)
	return appendList(b, "steps", r.Steps, appendStep)
}

func appendWould(b []byte, w Would) []byte {
	b = appendOptional(append(b, '{'), "layer", w.Layer)
	b = appendOptional(b, "code", w.Code)
	b = appendOptional(b, "rule", w.Rule)
	b = appendOptional(b, "reason", w.Reason)
	b = appendOptional(b, "agent", w.Agent)
	return append(appendOptional(b, "argument", w.Argument), '}')
}

func appendStep(b []byte, s Step) []byte {
	b = appendOptional(append(b, '{'), "layer", s.Layer)
	b = appendOptional(b, "subject", s.Subject)
	b = strconv.AppendBool(appendName(b, "passed"), s.Passed)
	b = appendOptional(b, "rule", s.Rule)
	return append(appendOptional(b, "detail", s.Detail), '}')
}

func appendOutcome(b []byte, id string, now time.Time, o *Outcome) []byte {
	b = appendOpening(b, id, now)
	b = appendText(b, "outcome", o.Status)
	b = appendOptional(b, "layer", o.Layer)
	b = appendOptional(b, "code", o.Code)
	b = appendOptional(b, "detail", o.Detail)
	b = strconv.AppendInt(appendName(b, "duration_ns"), int64(o.Duration), 10)
	return appendRaw(b, "result", o.Result)
}

func appendOpening(b []byte, id string, t time.Time) []byte {
	b = rawjson.AppendQuote(append(b, `"id":`...), id)
	return append(t.UTC().AppendFormat(append(b, `,"time":"`...), time.RFC3339Nano), '"')
}

func appendName(b []byte, name string) []byte {
	if b[len(b)-1] != '{' {
		b = append(b, ',')
	}
	return append(append(append(b, '"'), name...), `":`...)
}

func appendText(b []byte, name, text string) []byte {
	return rawjson.AppendQuote(appendName(b, name), text)
}

func appendOptional(b []byte, name, text string) []byte {
	if text == "" {
		return b
	}
	return appendText(b, name, text)
}

func appendRaw(b []byte, name string, value []byte) []byte {
	if len(value) == 0 {
		return b
	}
	return append(appendName(b, name), value...)
}

func appendList[T any](b []byte, name string, list []T, appendOne func([]byte, T) []byte) []byte {
	if len(list) == 0 {
		return b
	}
	return appendArray(appendName(b, name), list, appendOne)
}

func appendArray[T any](b []byte, list []T, appendOne func([]byte, T) []byte) []byte {
	b = append(b, '[')
	for i, element := range list {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendOne(b, element)
	}
	return append(b, ']')
}
