package fileschema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/grammar"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/scope"
)

func TestEveryKeyIsDescribed(t *testing.T) {
	var visit func(path string, s *schema)
	visit = func(path string, s *schema) {
		if s == nil {
			return
		}
		for key, property := range s.Properties {
			if visit(path+"."+key, property); property.Description == "" {
				t.Errorf("%s.%s has no description: add one to keys.yaml", path, key)
			}
		}
		for _, inner := range append(s.AnyOf, s.Items, s.AdditionalProperties) {
			visit(path, inner)
		}
		for name, definition := range s.Definitions {
			visit(name, definition)
		}
	}
	for _, kind := range Kinds() {
		s, err := For(kind)
		testkit.NoError(t, err)
		visit(kind, s)
	}
}

// The parser must read each key of its table as the kind of value that the table names.
func TestScopeKeysTakeWhatTheTableSays(t *testing.T) {
	right := map[string]string{
		"text": "/a", "texts": "[a@b.test]", "flag": "true", "number": "1.5", "count": "2", "duration": "1d", "value": "[1]",
		"values": "[1]", "rules": "{a: 1}", "alternatives": "[1]", "entries": "{a: {}}", "origin": "{tool: a, path: $}",
	}
	for format, keys := range map[string][]grammar.Key{"{%s}": grammar.Scope, "{tools: {t: {%s}}}": grammar.Entry, "{args: {a: {%s}}}": grammar.Rule} {
		for _, key := range keys {
			value, beside := right[key.Value], ", command: ls"
			switch {
			case key.Choices != nil:
				value = key.Choices[0]
			case key.Name == "url" || key.Name == "links":
				value = "[b.test]"
			}
			switch {
			case key.Name == "per":
				beside = ", max_calls: 1"
			case !strings.HasPrefix(format, "{args") || key.Name == "command":
				beside = ""
			case key.Name == "open":
				beside = ", fields: {}"
			}
			load := func(value string) error {
				_, err := scope.Load("scope", fmt.Appendf(nil, format, key.Name+": "+value+beside))
				return err
			}
			if err := load(value); err != nil {
				t.Error(err)
			}
			if load("null") == nil && key.Value != "value" {
				t.Errorf("%s takes null", key.Name)
			}
		}
	}
}
