package learn

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/rawjson"
)

// An argument is what was learned of one argument, or of one member of an object.
type argument struct {
	name string
	learned
}

// argumentsOf learns the arguments that the calls carried, and then those that only the schema has.
func (d *draft) argumentsOf(t *tool) []argument {
	schemas := d.Schemas[t.name].Object("properties")
	// An argument that equals its default counts as left out.
	var defaults rawjson.Object
	calls := make([]sample, len(t.calls))
	for i, c := range t.calls {
		given := c.Arguments.Without(c.Incidental...)
		for _, m := range c.Defaults {
			given, defaults = given.Without(m.Name), defaults.With(m.Name, m.Value)
		}
		calls[i] = sample{value: given.JSON(), call: c}
	}
	arguments := d.members(calls, 0)
	for _, schema := range schemas {
		i := slices.IndexFunc(arguments, func(a argument) bool { return strings.EqualFold(a.name, schema.Name) })
		if i < 0 {
			a, ok := d.unused(t, schema)
			if !ok {
				continue
			}
			i, arguments = len(arguments), append(arguments, a)
		}
		arguments[i].admitDefault(schema.Object().Get("default"))
	}
	// The records know some defaults even where the schema is not at hand.
	for _, m := range defaults {
		if i := slices.IndexFunc(arguments, func(a argument) bool { return a.name == m.Name }); i >= 0 {
			arguments[i].admitDefault(m.Value)
		}
	}
	return arguments
}

// unused returns a rule for an argument that no run gave, if there is a harmless way to give it.
func (d *draft) unused(t *tool, schema rawjson.Member) (_ argument, ok bool) {
	a := argument{name: schema.Name}
	var current []sample
	for _, c := range t.calls {
		if v := c.current.Get(a.name); v != nil && v.Kind() != '{' && v.Kind() != '[' && !isHiddenValue(a.name, v, true) {
			current = append(current, sample{value: v, call: c})
		}
	}
	switch {
	case isHidden(a.name, true) || slices.Contains(t.calls[0].Incidental, a.name):
		return a, false
	case isProseName(a.name, t) && t.category != execute && takes(schema.Object(), "string"):
		a.learned = d.prose(t, nil)
	case len(current) > 0 && len(t.calls) == 1:
		a.learned = learned{rule: exactly(current), why: "not used; it may only repeat what the record holds"}
	case takes(schema.Object(), "array"):
		a.learned = learned{rule: rule("one_of", rawjson.Array()), why: "not used; it may only be empty"}
	default:
		return a, false
	}
	a.makeOptional()
	return a, true
}

// takes reports whether a JSON Schema, or one of its alternatives, is of a type and lists no values.
func takes(schema rawjson.Object, kind string) bool {
	alternatives, _ := rawjson.Elements(schema.Get("anyOf"))
	kinds, _ := rawjson.Elements(schema.Get("type"))
	is := func(v jsontext.Value) bool { return exact.Equal(v, rawjson.Quote(kind)) }
	return schema.Get("enum") == nil && (is(schema.Get("type")) || slices.ContainsFunc(kinds, is)) ||
		slices.ContainsFunc(alternatives, func(v jsontext.Value) bool {
			alternative, _ := rawjson.Parse(v)
			return takes(alternative, kind)
		})
}

// members learns a rule for each member of some objects. One that they all had stays required.
func (d *draft) members(objects []sample, depth int) []argument {
	var order []string
	given := map[string][]sample{}
	for _, o := range objects {
		object, _ := rawjson.Parse(o.value)
		for _, m := range object {
			if given[m.Name] == nil {
				order = append(order, m.Name)
			}
			redacted := o.redacted || depth == 0 && slices.Contains(o.call.redacted, m.Name)
			given[m.Name] = append(given[m.Name], sample{value: m.Value, call: o.call, redacted: redacted})
		}
	}
	arguments := make([]argument, len(order))
	for i, name := range order {
		samples := slices.DeleteFunc(given[name], func(s sample) bool { return isEmptyList(s.value) })
		a := argument{name, d.values(name, samples, depth)}
		if a.incidental || len(samples) < len(objects) || slices.ContainsFunc(samples, func(s sample) bool { return isEmpty(s.value) }) {
			a.makeOptional()
		}
		arguments[i] = a
	}
	return arguments
}

func (a *argument) makeOptional() {
	if a.rule.Get("any") == nil {
		a.rule = a.rule.With("optional", yes)
	}
}

// admitDefault lets an argument that may be left out be spelt out as its default, which is the same thing.
func (a *argument) admitDefault(value jsontext.Value) {
	if value == nil || a.rule.Get("optional") == nil || isHiddenValue(a.name, value, true) || passes(a.rule, sample{value: value}) {
		return
	}
	rest := a.rule.Without("optional")
	pinned, err := rawjson.Elements(rest.Get("one_of"))
	switch {
	case len(rest) == 1 && err == nil && value.Kind() != '[':
		a.rule = rule("one_of", rawjson.Array(append(pinned, value)...))
	case rest.Get("equals") != nil && rest.Get("equals").Kind() != '[' && value.Kind() != '[':
		a.rule = rule("one_of", rawjson.Array(rest.Get("equals"), value))
	default:
		a.rule = anyOf(rest, rule("equals", value))
	}
	a.makeOptional()
}

func isEmpty(v jsontext.Value) bool { return v.Kind() == 'n' || string(v) == `""` || isEmptyList(v) }

func isEmptyList(v jsontext.Value) bool { return v.Kind() == '[' && keyOf(v) == "[]" }
