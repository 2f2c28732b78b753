package scope

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/rawjson"
)

// maxListDepth is how deep lists may be nested in a value that a rule judges.
const maxListDepth = 16

// A rule is all that a scope says of one value. A nil or empty part is absent.
type rule struct {
	at       jsontext.Pointer
	optional bool

	// equals and the keys of oneOf are canonical values.
	equals          string
	oneOf           map[string]bool
	min, max, total *big.Rat
	texts           []textRule
	from            *origin
	fields          members
	open            bool
	anyOf           []*rule

	// totals and recalls say that it has a total or a from, at any depth.
	totals, recalls bool
}

// A textRule judges a string.
type textRule interface {
	// refuse returns what is wrong, worded to follow the argument's name, or "".
	refuse(text string, j *judge) string
	// possible reports whether any string could pass.
	possible() bool
}

// members are the rules for an object's members, such as a call's arguments.
type members []member

type member struct {
	name string
	rule *rule
}

func (ms members) find(name string) *rule {
	for _, m := range ms {
		if m.name == name {
			return m.rule
		}
	}
	return nil
}

// A fault is why a value fails.
type fault struct {
	code string // ArgumentOutOfScope if empty
	// names leads from the call's arguments to the value.
	names []string
	why   string
	at    jsontext.Pointer
}

func (r *rule) fault(format string, args ...any) *fault {
	return &fault{why: fmt.Sprintf(format, args...), at: r.at}
}

func (f *fault) under(name string) *fault {
	f.names = slices.Insert(f.names, 0, name)
	return f
}

// object judges the members that have rules, and refuses each other one unless mayPass says that it may.
func (j *judge) object(rules members, object rawjson.Object, at jsontext.Pointer, mayPass func(rawjson.Member) bool) *fault {
	for _, m := range object {
		if rules.find(m.Name) != nil {
			continue
		}
		if f := rules.lookalike(m.Name); f != nil {
			return f
		}
		if !mayPass(m) {
			return &fault{names: []string{m.Name}, why: "is not one that the scope allows", at: at}
		}
	}
	for _, m := range rules {
		if f := j.member(m.rule, object.Get(m.name)); f != nil {
			return f.under(m.name)
		}
	}
	return nil
}

// lookalike refuses a name that a tool which ignores letter case would take for one with a rule.
func (ms members) lookalike(name string) *fault {
	for _, m := range ms {
		if strings.EqualFold(m.name, name) {
			return m.rule.fault("differs from %q only by letter case", m.name).under(name)
		}
	}
	return nil
}

// member judges a value that may be missing.
func (j *judge) member(r *rule, v jsontext.Value) *fault {
	switch {
	case v != nil && !isEmptyList(v):
		return j.value(r, v)
	case r.mayBeMissing(), v != nil && r.equals == "[]":
		return nil
	case v != nil:
		return r.fault("must not be an empty list")
	}
	return r.fault("is required")
}

func (r *rule) mayBeMissing() bool {
	return r.optional || slices.ContainsFunc(r.anyOf, (*rule).mayBeMissing) && !r.judgesElements() && r.equals == ""
}

func (r *rule) judgesElements() bool {
	return r.oneOf != nil || r.min != nil || r.max != nil || r.total != nil || r.texts != nil || r.from != nil || r.fields != nil
}

func (j *judge) value(r *rule, v jsontext.Value) *fault {
	if r.equals != "" {
		if key, ok := exact.Key(v); !ok || key != r.equals {
			return r.fault("is not the value that the scope allows")
		}
	}
	if r.anyOf != nil {
		if f := j.alternatives(r, v); f != nil {
			return f
		}
	}
	if !r.judgesElements() {
		return nil
	}
	return j.elements(r, v, j.element)
}

// elements applies check to a value or, if it is a list, to everything in it.
func (j *judge) elements(r *rule, v jsontext.Value, check func(*rule, jsontext.Value) *fault) *fault {
	if v.Kind() != '[' {
		return check(r, v)
	}
	j.depth++
	defer func() { j.depth-- }()
	list, err := rawjson.Elements(v)
	if err != nil || len(list) == 0 || j.depth > maxListDepth {
		return r.fault("holds a list that is empty or nested too deeply")
	}
	for _, e := range list {
		if f := j.elements(r, e, check); f != nil {
			return f
		}
	}
	return nil
}

// alternatives passes a value that one rule passes whole, or a list in which each element finds one.
func (j *judge) alternatives(r *rule, v jsontext.Value) *fault {
	f := j.firstAlternative(r, v)
	if f != nil && v.Kind() == '[' {
		return j.elements(r, v, j.firstAlternative)
	}
	return f
}

func (j *judge) firstAlternative(r *rule, v jsontext.Value) *fault {
	reasons := make([]string, 0, len(r.anyOf))
	for _, alternative := range r.anyOf {
		before := len(j.charges)
		f := j.value(alternative, v)
		if f == nil {
			return nil
		}
		j.charges = j.charges[:before]
		if !slices.Contains(reasons, f.why) && len(reasons) < 3 && len(f.names) == 0 && alternative.anyOf == nil {
			reasons = append(reasons, f.why)
		}
	}
	if len(reasons) == 0 {
		return r.fault("passes none of its rules")
	}
	return r.fault("passes none of its rules: it %s", strings.Join(reasons, "; it "))
}

func (j *judge) element(r *rule, v jsontext.Value) *fault {
	if r.oneOf != nil {
		if key, ok := exact.Key(v); !ok || !r.oneOf[key] {
			return r.fault("is not one of the values that the scope allows")
		}
	}
	if r.min != nil || r.max != nil || r.total != nil {
		if f := j.number(r, v); f != nil {
			return f
		}
	}
	if r.texts != nil && !onlyShort(r.texts, v) {
		text, ok := rawjson.Text(v)
		if !ok {
			return r.fault("must be a string")
		}
		for _, t := range r.texts {
			if why := t.refuse(text, j); why != "" {
				return r.fault("%s", why)
			}
		}
	}
	if r.from != nil && !j.saw(r.from, v) {
		return r.fault("must be a value that %s returned in this task", r.from.tool)
	}
	if r.fields == nil {
		return nil
	}
	object, err := rawjson.Parse(v)
	if err != nil {
		return r.fault("must be an object")
	}
	return j.object(r.fields, object, r.at, func(rawjson.Member) bool { return r.open })
}

func (j *judge) number(r *rule, v jsontext.Value) *fault {
	n, err := exact.Number(v)
	switch {
	case err != nil:
		return r.fault("%s", err)
	case r.min != nil && exact.Compare(n, r.min) < 0:
		return r.fault("must be at least %s", phrase.Decimal(r.min))
	case r.max != nil && exact.Compare(n, r.max) > 0:
		return r.fault("must be at most %s", phrase.Decimal(r.max))
	case r.total != nil && n.Sign() < 0:
		return r.fault("must not be negative")
	case r.total != nil:
		j.charge(r, n)
	}
	return nil
}

// possible reports whether some object could pass.
func (ms members) possible() bool {
	return !slices.ContainsFunc(ms, func(m member) bool { return !m.rule.mayBeMissing() && !m.rule.possible() })
}

func (r *rule) possible() bool {
	return (r.oneOf == nil || len(r.oneOf) > 0) && r.fields.possible() &&
		(r.anyOf == nil || slices.ContainsFunc(r.anyOf, (*rule).possible)) &&
		!slices.ContainsFunc(r.texts, func(t textRule) bool { return !t.possible() })
}
