package fileschema

import (
	"github.com/ambit-gate/ambit/internal/commandset"
	"github.com/ambit-gate/ambit/internal/grammar"
	"github.com/ambit-gate/ambit/policy"
)

// scopeDefinitions describes a scope by the table of keys that its parser holds it to.
func scopeDefinitions() map[string]*schema {
	entry, rule := mapping(grammar.Entry), mapping(grammar.Rule)
	entry.Type, entry.Types = "", []string{"object", "null"}
	// A bare scalar stands for equals.
	rule.Type, rule.Types, rule.MinProperties = "", []string{"object", "string", "number", "boolean"}, new(1)
	return map[string]*schema{"scope": mapping(grammar.Scope), "entry": entry, "rule": rule}
}

func mapping(keys []grammar.Key, required ...string) *schema {
	properties := map[string]*schema{}
	for _, key := range keys {
		properties[key.Name] = valueOf(key)
		properties[key.Name].Description = key.Doc
	}
	return closed(properties, required...)
}

func valueOf(key grammar.Key) *schema {
	switch key.Value {
	case "text":
		return typed("string")
	case "texts":
		item := typed("string")
		switch key.Name {
		case "allow", "deny":
			item = anyOf(enum(builtin().Words()...), item)
		case "command":
			var sets []string
			for _, set := range commandset.All() {
				sets = append(sets, set.Name)
			}
			item = anyOf(enum(sets...), item)
		}
		return &schema{Types: []string{"array", "string"}, Items: item}
	case "flag":
		return typed("boolean")
	case "number":
		return typed("number")
	case "count":
		return &schema{Type: "integer", Minimum: new(0.0)}
	case "duration":
		return duration()
	case "choice":
		return choice(key.Choices...)
	case "values":
		return typed("array")
	case "rules":
		return &schema{Type: "object", AdditionalProperties: ref("rule")}
	case "alternatives":
		return listOf(ref("rule"))
	case "entries":
		return &schema{Types: []string{"object", "array"}, AdditionalProperties: ref("entry"), MaxItems: new(0)}
	case "origin":
		return mapping(grammar.Origin, "tool", "path")
	}
	return &schema{}
}

func builtin() *policy.Vocabulary {
	vocabulary, _ := policy.NewVocabulary(nil) // Only extra actions can be at fault.
	return vocabulary
}
