package learn

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

var yes = jsontext.Value("true")

func rule(key string, value jsontext.Value) rawjson.Object {
	return rawjson.Object{{Name: key, Value: value}}
}

func anything() rawjson.Object { return rule("any", yes) }

func texts(list []string) jsontext.Value {
	values := make([]jsontext.Value, len(list))
	for i, text := range list {
		values[i] = rawjson.Quote(text)
	}
	return rawjson.Array(values...)
}

// exactly allows the samples' values and no others. The elements of a list
// take one_of, since equals would compare the whole list.
func exactly(samples []sample) rawjson.Object {
	var values []jsontext.Value
	var lists []rawjson.Object
	seen := map[string]bool{}
	for _, s := range samples {
		key := keyOf(s.value)
		switch {
		case seen[key]:
		case s.value.Kind() == '[':
			lists = append(lists, rule("equals", s.value))
		default:
			values = append(values, s.value)
		}
		seen[key] = true
	}
	if len(values) == 1 && len(lists) == 0 && !slices.ContainsFunc(samples, func(s sample) bool { return s.inList }) {
		return rule("equals", values[0])
	}
	if len(values) > 0 {
		lists = append(lists, rule("one_of", rawjson.Array(values...)))
	}
	return anyOf(lists...)
}

// anyOf passes what one of the rules does.
func anyOf(rules ...rawjson.Object) rawjson.Object {
	switch len(rules) {
	case 0:
		return rule("one_of", rawjson.Array())
	case 1:
		return rules[0]
	}
	var alternatives []jsontext.Value
	for _, r := range rules {
		if inner, err := rawjson.Elements(r.Get("any_of")); err == nil {
			alternatives = append(alternatives, inner...)
		} else {
			alternatives = append(alternatives, r.JSON())
		}
	}
	return rule("any_of", rawjson.Array(alternatives...))
}

// shortest writes a lone equals as its bare value, where a scope reads it so.
func shortest(r rawjson.Object) jsontext.Value {
	if v := r.Get("equals"); len(r) == 1 && v != nil && v.Kind() != '{' && v.Kind() != '[' && v.Kind() != 'n' {
		return v
	}
	return r.JSON()
}

// passes reports whether a rule is valid and, with no history, lets each sample through.
func passes(r rawjson.Object, samples ...sample) bool {
	const name = "v"
	s, err := scope.Parse(rule("allow", texts([]string{name})).WithObject("args", rule(name, r.JSON())).JSON())
	return err == nil && !slices.ContainsFunc(samples, func(v sample) bool {
		c := scope.Call{Name: name, Args: rule(name, v.value)}
		if v.call != nil && v.call.Local != nil {
			local := v.call.Local
			c.Disk, c.Root, c.Cwd, c.Bases = local.Disk, local.Root, local.Cwd, local.Bases
		}
		verdict, err := s.Check(&c, nil)
		return err != nil || verdict.Refusal != nil
	})
}
