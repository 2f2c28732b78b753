package check

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// A schema is a part of a tool's input schema. Where it is unsure it excludes nothing, as the empty one does.
type schema struct{ keys, root rawjson.Object }

// schemaOf is empty for a tool whose clients are shown different arguments.
func schemaOf(tool *inspect.Entry) schema {
	root := tool.Fields.Object("inputSchema")
	for _, form := range tool.Forms {
		if !slices.Equal(form.Properties(), tool.Properties()) {
			return schema{}
		}
	}
	return schema{root: root}.inner(root)
}

// inner follows one local reference, and sees through "this or null".
func (s schema) inner(keys rawjson.Object) schema {
	branches, _ := rawjson.Elements(keys.Get("anyOf"))
	var others []rawjson.Object
	for _, branch := range branches {
		if o, _ := rawjson.Parse(branch); string(o.Get("type")) != `"null"` {
			others = append(others, o)
		}
	}
	if len(others) == 1 && keys.Get("properties") == nil {
		keys = others[0]
	}
	if ref, _ := keys.Text("$ref"); strings.HasPrefix(ref, "#/") {
		keys = s.root
		for token := range jsontext.Pointer(ref[1:]).Tokens() {
			keys = keys.Object(token)
		}
	}
	return schema{keys, s.root}
}

func (s schema) property(name string) schema {
	return s.inner(s.keys.Object("properties").Object(name))
}

func (s schema) names() (names []string) {
	for _, property := range s.keys.Object("properties") {
		names = append(names, property.Name)
	}
	return names
}

// complete reports whether names lists every member that is meant to be sent.
func (s schema) complete() bool {
	more := s.keys.Get("additionalProperties")
	if more != nil && more.Kind() != 'f' || more == nil && s.keys.Get("properties") == nil {
		return false
	}
	return !slices.ContainsFunc([]string{"patternProperties", "allOf", "anyOf", "oneOf", "if", "$ref"}, func(key string) bool { return s.keys.Get(key) != nil })
}

func (s schema) lacks(name string) bool { return s.complete() && !slices.Contains(s.names(), name) }

// texts reads a key that holds a string, or a list of them.
func (s schema) texts(key string) (texts []string) {
	texts, _ = rawjson.Texts(s.keys.Get(key))
	return texts
}

// element is what a rule judges: each item of a list, or else the value itself.
func (s schema) element() schema {
	types := filter(s.texts("type"), func(t string) bool { return t != "null" })
	if !slices.Contains(types, "array") {
		return s
	}
	if item := s.inner(s.keys.Object("items")); len(types) == 1 && !slices.Contains(item.texts("type"), "array") {
		return item
	}
	return schema{}
}

func (s schema) takesType(name string) bool {
	types := s.texts("type")
	return types == nil || slices.Contains(types, name) || name == "number" && slices.Contains(types, "integer")
}

func (s schema) choices() []jsontext.Value {
	if value := s.keys.Get("const"); value != nil {
		return []jsontext.Value{value}
	}
	values, _ := rawjson.Elements(s.keys.Get("enum"))
	return values
}

func (s schema) takes(v jsontext.Value) bool {
	choices := s.choices()
	return s.takesType(typeOf(v)) && (len(choices) == 0 || slices.ContainsFunc(choices, func(choice jsontext.Value) bool { return exact.Equal(choice, v) }))
}

func typeOf(v jsontext.Value) string {
	return map[jsontext.Kind]string{'"': "string", '0': "number", 't': "boolean", 'f': "boolean", 'n': "null", '{': "object", '[': "array"}[v.Kind()]
}

// excludes says why the schema takes no value that the rule lets pass, or returns "". It quotes no value of the rule's.
func (s schema) excludes(r scope.Rule) string {
	values, whole := r.Values()
	if !whole {
		s = s.element()
	}
	takesInstead := "the tool takes type " + strings.Join(s.texts("type"), " or ")
	switch types := r.Types(); {
	case len(types) > 0 && !s.element().takesType(types[0]):
		return "the rule is for type " + types[0] + ", and " + takesInstead
	case all(values, func(v jsontext.Value) bool { return !s.takesType(typeOf(v)) }):
		return "the rule's value is of type " + typeOf(values[0]) + ", and " + takesInstead
	case all(values, func(v jsontext.Value) bool { return !s.takes(v) }), all(s.choices(), func(v jsontext.Value) bool { return !r.MayPass(v) }):
		var choices []string
		for _, choice := range s.choices() {
			choices = append(choices, string(choice))
		}
		return "the tool takes only " + some(choices)
	}
	return ""
}
