package policy

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

var vocabulary = testkit.Must(NewVocabulary(map[string][]string{"PAY": {"refund"}}))

func arguments(json string) rawjson.Object { return testkit.Must(rawjson.Parse([]byte(json))) }

func tool(name string) Item {
	return Item{Name: name, Upstream: "files", Declaration: Declaration{"view", "file", "low"}}
}

// alice reads through three agents, the last of them only asserted.
func alice() *Facts {
	facts := &Facts{
		Principal: "alice",
		Roles:     []NamedRole{{"reader", Role{Allow: map[string][]string{"*": {"READ"}}}}, {Name: "staff"}},
		Claims:    []byte(`{"department":"sales"}`),
	}
	for i, agent := range []string{"planner", "billing", "verifier"} {
		facts.Chain = append(facts.Chain, Hop{agent, i < 2, &Capability{Tools: []string{"pay", "mail", "read_*"}, MaxRisk: "medium"}})
	}
	return facts
}

func withRules(rules string) Engine {
	return testkit.Must(NewEmbedded(vocabulary, map[string]string{"extra.rego": "package extra\n" + rules}))
}

func TestRegoSuite(t *testing.T) {
	modules := map[string]*ast.Module{}
	for _, name := range []string{"ambit.rego", "ambit_test.rego"} {
		modules[name] = testkit.Must(ast.ParseModule(name, string(testkit.Must(os.ReadFile(name)))))
	}
	ran := 0
	// Strict, because the engine skips the compiler's checks for this file.
	runner := tester.NewRunner().SetCompiler(ast.NewCompiler().WithStrict(true)).SetModules(modules).RaiseBuiltinErrors(true)
	for result := range testkit.Must(runner.RunTests(t.Context(), nil)) {
		if ran++; !result.Pass() {
			t.Errorf("%s (%v)", result, result.Error)
		}
	}
	if ran == 0 {
		t.Error("no Rego test ran")
	}
}

func TestVocabularyErrors(t *testing.T) {
	_, twice := NewVocabulary(map[string][]string{"PAY": {"send"}})
	_, clash := NewVocabulary(map[string][]string{"PAY": {"READ"}})
	for want, err := range map[string]error{
		"already in category SEND": twice,
		"already a category":       clash,
		`did you mean "view"`:      vocabulary.CheckDeclaration(Declaration{"veiw", "file", "low"}),
		"target is required":       vocabulary.CheckDeclaration(Declaration{"refund", "", "low"}),
		"risk is required":         vocabulary.CheckDeclaration(Declaration{"view", "file", ""}),
		`did you mean "READ"`:      vocabulary.CheckRole(Role{Allow: map[string][]string{"*": {"read"}}}),
		"not a target type":        vocabulary.CheckRole(Role{Except: map[string][]string{"secret*": {"READ"}}}),
		"tools is required":        vocabulary.CheckCapability(Capability{MaxRisk: "low"}),
		"max_risk is required":     vocabulary.CheckCapability(Capability{Tools: []string{}}),
		`unknown category "view"`:  vocabulary.CheckCapability(Capability{Tools: []string{}, Categories: []string{"view"}}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFactsMayChangeAfterACall(t *testing.T) {
	engine, facts := testkit.Must(NewEmbedded(vocabulary, nil)), alice()
	for _, name := range []string{"pay", "other", "pay"} {
		facts.Chain[1].Capability.Tools[0] = name
		if got := testkit.Must(engine.Judge(t.Context(), facts, tool("pay"), nil)); got.Allowed() != (name == "pay") {
			t.Errorf("with %q: %+v", name, got)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	engine := withRules(`deny contains "big" if { input.arguments.n > 5; input.tool.name in {"pay", "mail"} }` + "\n" + `deny contains "no" if input.tool.name == "read_9"`)
	var group sync.WaitGroup
	for n := range 12 {
		group.Go(func() {
			got := testkit.Must(engine.Judge(t.Context(), alice(), tool("pay"), arguments(fmt.Sprintf(`{"n":%d,"x":1}`, n))))
			listed := testkit.Must(engine.Preview(t.Context(), alice(), []Item{tool(fmt.Sprint("read_", n)), tool("read_9")}))
			if !reflect.DeepEqual([]bool{got.Allowed(), listed[0].Allowed(), listed[1].Allowed()}, []bool{n <= 5, n != 9, false}) {
				t.Errorf("%d: %+v %+v", n, got, listed)
			}
		})
	}
	group.Wait()
}
