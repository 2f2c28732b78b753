package scope

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

// MayPass reports whether the value could pass, given the right files and earlier results.
func (r Rule) MayPass(v jsontext.Value) bool { return r.rule.relaxed(true).passes(v) }

// LetsIn reports whether a text that no tool has returned passes. Which files a command names is left aside.
func (r Rule) LetsIn(text string) bool { return r.rule.relaxed(false).passes(rawjson.Quote(text)) }

func (r *rule) passes(v jsontext.Value) bool {
	j := &judge{locator: locator{call: &Call{}}, scope: &Scope{}}
	return j.value(r, v) == nil
}

// relaxed returns a copy that needs no disk and no history. What depends on them passes if hopeful.
func (r *rule) relaxed(hopeful bool) *rule {
	c := &rule{at: r.at, optional: r.optional, equals: r.equals, oneOf: r.oneOf, min: r.min, max: r.max, open: r.open}
	if r.total != nil && (r.max == nil || r.total.Cmp(r.max) < 0) {
		c.max = r.total
	}
	if r.from != nil && !hopeful {
		c.oneOf = map[string]bool{}
	}
	for _, t := range r.texts {
		if _, onDisk := t.(*pathRule); onDisk && hopeful {
			t = lengthRule(maxPathLength)
		} else if command, ok := t.(*commandRule); ok {
			anywhere := *command
			anywhere.paths, anywhere.readOnly = nil, nil
			t = &anywhere
		}
		c.texts = append(c.texts, t)
	}
	c.fields, c.anyOf = slices.Clone(r.fields), slices.Clone(r.anyOf)
	for i := range c.fields {
		c.fields[i].rule = c.fields[i].rule.relaxed(hopeful)
	}
	for i := range c.anyOf {
		c.anyOf[i] = c.anyOf[i].relaxed(hopeful)
	}
	return c
}

// Values returns the only values that equals or one_of let pass, and whether
// they stand for the whole value, and not for each element of a list.
func (r Rule) Values() (values []jsontext.Value, whole bool) {
	if r.rule.equals != "" {
		return []jsontext.Value{jsontext.Value(r.rule.equals)}, true
	}
	for _, key := range slices.Sorted(maps.Keys(r.rule.oneOf)) {
		values = append(values, jsontext.Value(key))
	}
	return values, false
}

// Types lists the JSON types that the rule demands of a value, or of each element of a list.
func (r Rule) Types() (types []string) {
	if r.rule.min != nil || r.rule.max != nil || r.rule.total != nil {
		types = append(types, "number")
	}
	if r.rule.texts != nil {
		types = append(types, "string")
	}
	if r.rule.fields != nil {
		types = append(types, "object")
	}
	return types
}

// Never says why no value can pass the rule, or returns "".
func (r Rule) Never() string {
	values, _ := r.Values()
	switch types := r.Types(); {
	case !r.rule.possible():
		return "a list of what it allows is empty"
	case len(types) > 1:
		return "it must be both of type " + types[0] + " and of type " + types[1]
	case r.rule.total != nil && r.rule.min != nil && r.rule.min.Cmp(r.rule.total) > 0:
		return "min is above total"
	case values != nil && !slices.ContainsFunc(values, r.MayPass):
		return "the values that it allows fail its other rules"
	case r.rule.anyOf != nil && !slices.ContainsFunc(r.rule.anyOf, func(a *rule) bool { return Rule{rule: a}.Never() == "" }):
		return "none of its alternatives can pass"
	}
	return ""
}
