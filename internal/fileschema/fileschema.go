// Package fileschema makes the JSON Schemas of Ambit's files from the code that reads them.
// A schema takes all that its reader does, and leaves checks of meaning to that reader.
package fileschema

import (
	_ "embed"
	"fmt"
	"reflect"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/tabletest"
)

type schema = jsonschema.Schema

//go:embed keys.yaml
var keysYAML []byte

// Kinds lists the files that have a schema.
func Kinds() []string { return []string{"config", "scope", "test"} }

// For returns the schema of one of [Kinds], in draft 7, which editors know best.
func For(kind string) (*jsonschema.Schema, error) {
	var g generator
	file, err := source.Read("keys.yaml", keysYAML)
	if err == nil {
		err = file.Decode(&g.docs)
	}
	if err != nil {
		return nil, err
	}
	var root *schema
	switch kind {
	case "config":
		root = g.of(reflect.TypeFor[config.Document]())
	case "test":
		root = g.of(reflect.TypeFor[tabletest.Table]())
	case "scope":
		root = scopeDefinitions()["scope"]
	default:
		return nil, fmt.Errorf("no file is of the kind %q", kind)
	}
	root.Schema, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", "Ambit "+kind, scopeDefinitions()
	return root, nil
}

func anyOf(choices ...*schema) *schema { return &schema{AnyOf: choices} }
func typed(types ...string) *schema    { return &schema{Types: types} }
func listOf(item *schema) *schema      { return &schema{Type: "array", Items: item} }
func ref(name string) *schema          { return &schema{Ref: "#/definitions/" + name} }

func closed(properties map[string]*schema, required ...string) *schema {
	return &schema{Type: "object", Properties: properties, Required: required, AdditionalProperties: &schema{Not: &schema{}}}
}

// spelt is text that matches an expression, or that holds a variable.
func spelt(expression string) *schema {
	return &schema{Type: "string", Pattern: `^(` + expression + `)$|\$\{`}
}

func enum(words ...string) *schema {
	s := &schema{}
	for _, word := range words {
		s.Enum = append(s.Enum, word)
	}
	return s
}

// choice offers the words for completion, and takes them in any letter case.
func choice(words ...string) *schema { return anyOf(enum(words...), spelt(anyCase(words...))) }

// anyCase spells both cases out, as the schema's dialect of expressions has no flags.
func anyCase(words ...string) string {
	var out strings.Builder
	for _, r := range strings.Join(words, "|") {
		if unicode.IsLetter(r) {
			fmt.Fprintf(&out, "[%c%c]", unicode.ToLower(r), unicode.ToUpper(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func duration() *schema {
	s := anyOf(spelt(` *(0|([0-9.]+(`+anyCase("ns", "us", "ms", "s", "m", "h", "d")+`|µs))+) *`), &schema{Enum: []any{0}})
	s.Examples = []any{"30s", "15m", "12h", "7d"}
	return s
}
