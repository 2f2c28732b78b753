package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/testkit"
)

// A yamlExample is a config, scope or table in the manual or under examples/.
type yamlExample struct{ name, kind, text string }

func yamlExamples(t *testing.T) (examples []yamlExample) {
	block := regexp.MustCompile("(?ms)^ *```yaml (config|scope|test)\n(.*?)^ *```")
	for _, glob := range []string{"../README.md", "../docs/*.md", "../examples/*/*.yaml", "../internal/preset/*.yaml"} {
		names, _ := filepath.Glob(glob)
		for _, name := range names {
			data, err := os.ReadFile(name)
			testkit.NoError(t, err)
			text, kind := strings.ReplaceAll(string(data), "\r\n", "\n"), "scope"
			if filepath.Ext(name) == ".md" {
				for i, match := range block.FindAllStringSubmatch(text, -1) {
					examples = append(examples, yamlExample{fmt.Sprintf("%s#%d", filepath.Base(name), i+1), match[1], match[2]})
				}
				continue
			}
			if strings.HasSuffix(name, "_test.yaml") {
				kind = "test"
			} else if strings.Contains(text, "\nroles:") {
				kind = "config"
			}
			examples = append(examples, yamlExample{name, kind, text})
		}
	}
	if len(examples) == 0 {
		t.Fatal("no example was found")
	}
	return examples
}

func TestSchemaTakesWhatLoadsAndNoMisspeltKey(t *testing.T) {
	t.Parallel()
	p, schemas := newProject(t, nil), map[string]*jsonschema.Resolved{}
	for _, kind := range []string{"config", "scope", "test"} {
		var schema jsonschema.Schema
		err := json.Unmarshal([]byte(p.ambit("schema", kind)), &schema)
		if err == nil {
			schemas[kind], err = schema.Resolve(nil)
		}
		testkit.NoError(t, err)
	}
	validate := func(e yamlExample) error {
		var document any
		file, err := source.Read(e.name, []byte(e.text))
		if err == nil {
			err = json.Unmarshal(file.JSON, &document)
		}
		testkit.NoError(t, err)
		return schemas[e.kind].Validate(document)
	}
	for _, e := range append(yamlExamples(t),
		yamlExample{"variables", "config", `{listen: 8080, max_chain: "${N}", agent_gate: "${GATE:-off}", roster: {filter: "${ON}"}, tasks: {max_ttl: "${TTL}"}}`},
		yamlExample{"spellings", "config", "principals:\nroster: {filter: no}\nlimits: {message_size: 16 MB}\naudit: {retain: 1d12h}\ntools: {x: {action: refund, target: t, risk: LOW}}"},
		yamlExample{"bare", "scope", "{mode: Strict, allow: READ, tools: {a: null, b: {args: {n: 5, m: {any_of: [x, {max: 1}]}}}}}"},
	) {
		if err := validate(e); err != nil {
			t.Errorf("%s: %v", e.name, err)
		}
	}
	for kind, texts := range map[string][]string{
		"config": {
			"rolse: {}", "agents: {a: {max_risk: lwo}}", "agents: {a: {tool: []}}", "agents: {a: {scope: {alow: [READ]}}}", "max_chain: many",
			"upstreams: {u: {tools: {t: {action: view, target: t}}}}", "upstreams: {u: {credential: froward}}", "tasks: {max_ttl: 30}", "agents: {a: {categories: null}}",
		},
		"scope": {"denny: []", "mode: loose", "tools: {t: {max_call: 1}}", "args: {a: {maximum: 1}}", "args: {a: {}}", "args: {a: {fields: {b: {from: {tool: t, pth: $}}}}}"},
		"test":  {"user: a", "cases: [{calls: [{tool: t}]}]", "cases: [{calls: [{tool: t, expect: alow}]}]", "cases: [{calls: [{tool: t, expect: {layr: tool-gate}}]}]"},
	} {
		for _, text := range texts {
			if validate(yamlExample{text, kind, text}) == nil {
				t.Errorf("the %s schema takes %s", kind, text)
			}
		}
	}
	if out := p.run("", "schema", "confg"); out.status != 2 {
		t.Errorf("got %v", out)
	}
}

func TestCheckPassesTheManualsConfigs(t *testing.T) {
	t.Parallel()
	for _, e := range yamlExamples(t) {
		if e.kind != "config" || !strings.Contains(e.name, "#") {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			p := newProject(t, nil)
			for _, variable := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(e.text, -1) {
				if strings.Contains(variable[1], "DATABASE") {
					p.env = append(p.env, variable[1]+"=postgres://db.example.test/ambit")
				} else if variable[1] != "HOME" {
					p.env = append(p.env, variable[1]+"=https://example.test/"+variable[1])
				}
			}
			file, err := source.Read(e.name, []byte(e.text))
			if err == nil {
				// The files that it names are made beside it.
				err = file.Rewrite(func(at jsontext.Pointer, value string) (string, error) {
					switch {
					case at.Parent() == "/policy/files":
						p.write(path.Base(value), "package ambit")
					case at == "/keys", at == "/hook/task", at.Parent() == "/tls",
						at.LastToken() == "scope" && slices.Contains([]jsontext.Pointer{"/roles", "/agents"}, at.Parent().Parent()):
						p.write(path.Base(value), "allow: [READ]")
					default:
						return value, nil
					}
					return path.Base(value), nil
				})
			}
			testkit.NoError(t, err)
			wantChecked(p, map[string]string{"ambit.yaml": string(file.JSON)}, "--offline")
		})
	}
}

func TestTablesInTheManualPass(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	for _, e := range yamlExamples(t) {
		switch table, _ := filepath.Abs(e.name); {
		case e.kind == "config":
			p.write("ambit.yaml", e.text)
		case e.kind != "test":
		case strings.Contains(e.name, "#"):
			p.write("table.yaml", e.text)
			p.ambit("test", "table.yaml")
		default:
			if out := p.ambit("test", "-c", filepath.Join(filepath.Dir(table), "ambit.yaml"), table); strings.Contains(out, "warning") {
				t.Error(out)
			}
		}
	}
}
