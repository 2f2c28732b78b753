package audit

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/zeebo/blake3"
)

// Limits on what one record keeps, in bytes or elements.
const (
	maxName      = 1 << 10 // an id, a name or a rule
	maxText      = 4 << 10 // a string in the arguments, a reason, a URI or a directory
	maxArgument  = 16 << 10
	maxArguments = 64 << 10
	// minArgument is kept of each argument even past maxArguments, so that bulk
	// in one cannot push a path or a recipient out of the record.
	minArgument = 512
	maxMembers  = 256 // arguments, and roles
	maxSteps    = 64  // steps, hops, and denials that audit mode held back
	maxResult   = 1 << 20
)

// Redacting returns a sink that hands records and outcomes to sink as a [Log]
// would write them: secrets replaced and long values cut. Its digests are
// comparable only with each other. A Log redacts by itself, and is returned as it is.
func Redacting(sink Sink) Sink {
	switch sink.(type) {
	case *Log, *redactingSink:
		return sink
	}
	return &redactingSink{sink, newRedactor([]byte(rand.Text()))}
}

type redactingSink struct {
	next     Sink
	redactor *redactor
}

func (s *redactingSink) Record(r *Record) error {
	clean := s.redactor.record(r)
	return s.next.Record(&clean)
}

func (s *redactingSink) Finish(id string, o Outcome) error {
	return s.next.Finish(id, s.redactor.outcome(o))
}

type redactor struct{ hashers sync.Pool }

func newRedactor(key []byte) *redactor {
	var own [32]byte
	blake3.DeriveKey("ambit audit: cut values", key, own[:])
	return &redactor{sync.Pool{New: func() any {
		h, _ := blake3.NewKeyed(own[:]) // It fails only for a key of another size.
		return h
	}}}
}

// digest stands in for data. It is keyed, or a short secret inside a known text
// could be guessed from it. HMAC-SHA256 would be a sixth of a large call's cost.
func (r *redactor) digest(data []byte) string {
	h := r.hashers.Get().(*blake3.Hasher)
	defer r.hashers.Put(h)
	h.Reset()
	_, _ = h.Write(data)
	return fmt.Sprintf(secret.CutMark+"%d bytes, keyed-blake3:%x]", len(data), h.Sum(nil)[:macLength/2])
}

// A redaction is the work on one record or outcome.
type redaction struct {
	*redactor
	maxString int
	// changed is set by every replacement, and taken by whoever reports it.
	changed bool
	// openings counts the strings that were cut after their first words. terse leaves those out.
	openings int
	terse    bool
	// secrets are the values that were replaced. A reason may quote one without what gave it away.
	secrets []string
}

func (x *redaction) takeChanged() bool {
	changed := x.changed
	x.changed = false
	return changed
}

// record returns a redacted copy, and changes nothing that in points to.
func (r *redactor) record(in *Record) Record {
	x, out := redaction{redactor: r, maxString: maxText}, *in
	if out.Time.IsZero() {
		out.Time = time.Now()
	}
	out.Redacted, out.Altered, out.ArgumentsDigest = nil, nil, ""
	report := func(fact string) {
		if x.takeChanged() {
			out.Altered = append(out.Altered, fact)
		}
	}
	if len(in.Arguments) > maxMembers {
		out.Arguments, out.ArgumentsDigest = in.Arguments[:maxMembers], r.digest(in.Arguments.JSON())
		out.Altered = append(out.Altered, "arguments")
	}
	out.Arguments, out.Redacted = x.arguments(out.Arguments)
	out.Defaulted = x.names(in.Defaulted, maxMembers)
	report("defaulted")
	out.Claims = x.document(in.Claims, maxArgument)
	report("claims")
	out.Chain = x.names(in.Chain, maxSteps)
	report("chain")
	out.Asserted = x.names(in.Asserted, maxSteps)
	report("asserted")
	out.Roles = x.names(in.Roles, maxMembers)
	report("roles")
	out.Principal = x.name(in.Principal, maxName)
	report("principal")
	out.Tool = x.name(in.Tool, maxText)
	report("tool")
	out.Cwd = x.name(in.Cwd, maxText)
	report("cwd")
	out.Root = x.name(in.Root, maxText)
	report("root")
	out.Bases = x.names(in.Bases, maxSteps)
	report("bases")

	x.labels(&out.ID, &out.Door, &out.Method, &out.Task, &out.Session, &out.Kind, &out.Upstream,
		&out.Decision, &out.Layer, &out.Code, &out.Rule, &out.Agent, &out.Argument, &out.Approval)
	out.Reason = x.prose(in.Reason)
	out.Would = slices.Clone(in.Would[:min(len(in.Would), maxSteps)])
	for i := range out.Would {
		w := &out.Would[i]
		x.labels(&w.Layer, &w.Code, &w.Rule, &w.Agent, &w.Argument)
		w.Reason = x.prose(w.Reason)
	}
	out.Steps = slices.Clone(in.Steps[:min(len(in.Steps), maxSteps)])
	for i := range out.Steps {
		s := &out.Steps[i]
		x.labels(&s.Layer, &s.Subject, &s.Rule)
		s.Detail = x.prose(s.Detail)
	}
	return out
}

func (r *redactor) outcome(o Outcome) Outcome {
	x := redaction{redactor: r, maxString: maxResult / 4}
	o.Result = x.document(o.Result, maxResult)
	x.labels(&o.Status, &o.Layer, &o.Code)
	o.Detail = x.prose(o.Detail)
	return o
}

// arguments returns the redacted arguments, and the names of those that changed.
func (x *redaction) arguments(in rawjson.Object) (out rawjson.Object, changed []string) {
	if len(in) == 0 {
		return in, nil
	}
	out = make(rawjson.Object, len(in))
	room, labelled := maxArguments, labelsSecret(in)
	for i, m := range in {
		// An object built by hand may repeat a name, which no reader would accept.
		name := x.key(m.Name, out[:i].Get(m.Name) != nil)
		value := x.member(m, labelled, min(max(room, minArgument), maxArgument), 0)
		out[i], room = rawjson.Member{Name: name, Value: value}, room-len(value)
		if x.takeChanged() {
			changed = append(changed, name)
		}
	}
	return out, changed
}

func (x *redaction) document(v jsontext.Value, room int) jsontext.Value {
	if len(v) == 0 {
		return nil
	}
	return x.value(v, room, 0)
}

func (x *redaction) name(s string, limit int) string {
	if s == "" {
		return s
	}
	if len(s) > limit {
		x.changed = true
		return x.digest([]byte(s))
	}
	clean := strings.ToValidUTF8(secret.ScrubName(s), "\uFFFD")
	x.changed = x.changed || clean != s
	return clean
}

func (x *redaction) labels(fields ...*string) {
	for _, field := range fields {
		*field = x.name(*field, maxName)
	}
}

func (x *redaction) names(list []string, limit int) []string {
	x.changed = x.changed || len(list) > limit
	list = list[:min(len(list), limit)]
	shared := true
	for i, name := range list {
		if clean := x.name(name, maxName); clean != name {
			if shared {
				list, shared = slices.Clone(list), false
			}
			list[i] = clean
		}
	}
	return list
}

// prose redacts a sentence of Ambit's or of a server's.
func (x *redaction) prose(s string) string {
	if len(s) > maxText {
		return x.digest([]byte(s))
	}
	found := secret.Find(s)
	for _, quoted := range x.secrets {
		for at := 0; ; {
			i := strings.Index(s[at:], quoted)
			if i < 0 {
				break
			}
			at += i + len(quoted)
			found = append(found, secret.Span{Start: at - len(quoted), End: at})
		}
	}
	return secret.Blank(s, found)
}
