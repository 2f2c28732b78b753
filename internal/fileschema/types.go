package fileschema

import (
	"reflect"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/tabletest"
	"github.com/ambit-gate/ambit/internal/upstream"
)

// A generator describes Go types as [source.File.Decode] fills them.
type generator struct {
	// docs describes each key, by the name of its struct.
	docs map[string]map[string]string
}

func scalar() *schema { return typed("string", "number", "boolean") }

func (g *generator) of(t reflect.Type) *schema {
	switch t {
	case reflect.TypeFor[time.Duration]():
		return duration()
	case reflect.TypeFor[source.Size]():
		return anyOf(typed("number"), spelt(` *[0-9.]+ *([kKmMgG][iI]?)?[bB]? *`))
	case reflect.TypeFor[jsontext.Value]():
		return &schema{}
	case reflect.TypeFor[config.AgentGate]():
		return choice(string(config.AgentGateEnforce), string(config.AgentGateAudit), string(config.AgentGateOff))
	case reflect.TypeFor[config.Outage]():
		return choice(string(config.OutageEmpty), string(config.OutageUnfiltered))
	case reflect.TypeFor[upstream.Credential]():
		agent := scalar()
		agent.Description = "The agent that the server acts as."
		return anyOf(choice("none", string(upstream.CredentialForward), string(upstream.CredentialExchange)),
			closed(map[string]*schema{"delegate": agent}, "delegate"))
	}
	switch t.Kind() {
	case reflect.Pointer:
		return g.of(t.Elem())
	case reflect.Struct:
		return g.structure(t)
	case reflect.Map:
		return tableOf(g.of(t.Elem()))
	case reflect.Slice:
		return listOf(g.of(t.Elem()))
	case reflect.String:
		return scalar()
	case reflect.Bool:
		return anyOf(typed("boolean"), spelt(anyCase("true", "false", "yes", "no", "on", "off")))
	case reflect.Float32, reflect.Float64:
		return anyOf(typed("number"), spelt(`[-+0-9.eE]+`))
	}
	return anyOf(typed("integer"), spelt(`[-+]?[0-9]+`))
}

// tableOf takes a key with no value for an empty table.
func tableOf(value *schema) *schema {
	return &schema{Types: []string{"object", "null"}, AdditionalProperties: value}
}

func (g *generator) structure(t reflect.Type) *schema {
	properties := map[string]*schema{}
	for key, field := range source.Fields(t) {
		if properties[key] = g.special(t.Name() + "." + key); properties[key] == nil {
			properties[key] = g.of(field)
		}
		properties[key].Description = g.docs[t.Name()][key]
	}
	required := map[string][]string{
		"Declared": {"action", "target", "risk"}, "Issuer": {"url"}, "Supplier": {"url"}, "Alerts": {"url"},
		"Table": {"cases"}, "Case": {"calls"}, "Call": {"expect"},
	}
	return closed(properties, required[t.Name()]...)
}

// special describes the keys that take more, or less, than their Go type says. It returns nil for others.
func (g *generator) special(key string) *schema {
	// A config may add actions and categories of its own.
	suggested := func(words []string) *schema { return anyOf(enum(words...), scalar()) }
	switch key {
	case "Role.scope", "Agent.scope", "Table.task", "Case.task", "Narrowing.scope":
		return anyOf(typed("string"), ref("scope"))
	case "Declared.risk", "Agent.max_risk":
		return choice(builtin().Risks()...)
	case "Declared.action":
		return suggested(builtin().Actions())
	case "Agent.actions":
		return listOf(suggested(builtin().Actions()))
	case "Agent.categories":
		return listOf(suggested(builtin().Categories()))
	case "Role.allow", "Role.except":
		return tableOf(listOf(suggested(builtin().Words())))
	case "Alerts.events":
		return listOf(choice(config.EventOutOfScope, config.EventToolChanged, config.EventApprovalPending))
	case "Table.claims", "Case.claims", "Call.args":
		return typed("object")
	case "Call.expect":
		return anyOf(choice(append(tabletest.Decisions(), tabletest.Codes()...)...), g.of(reflect.TypeFor[tabletest.Expectation]()))
	case "Expectation.decision":
		return choice(tabletest.Decisions()...)
	case "Expectation.layer":
		return choice(tabletest.Layers()...)
	case "Expectation.code":
		return choice(tabletest.Codes()...)
	}
	return nil
}
