package config

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestErrorsHideVariables(t *testing.T) {
	for _, secret := range []string{"pw1", "Hunter2-Secret(\"x"} {
		t.Setenv("SECRET", secret)
		for _, text := range []string{
			"max_chain: ${SECRET}", "agent_gate: ${SECRET}", "database: x:${SECRET}", "user: ${SECRET}", "keys: ${SECRET}",
			`principals: {a: ["x-${SECRET}"]}`, `agents: {a: {tools: [], max_risk: "${SECRET}"}}`,
			`upstreams: {u: {command: [x], denied_when: "(${SECRET}"}}`, `roles: {r: {scope: {mode: "${SECRET}"}}}`,
		} {
			_, err := Load(project(t, text))
			if err == nil || strings.Contains(strings.ToLower(err.Error()), strings.ToLower(secret[:3])) {
				t.Errorf("%s: got %v", text, err)
			}
		}
	}
}

func TestScopeVariables(t *testing.T) {
	t.Setenv("DIR", "/work")
	c := mustLoad(t, project(t, `roles: {r: {scope: {args: {a: {pattern: '^[${X}]$'}, b: {path: "${DIR}/**"}, pattern: "${DIR}"}}}}`))
	equal(t, string(c.Roles["r"].WrittenScope), `{"args":{"a":{"pattern":"^[${X}]$"},"b":{"path":"/work/**"},"pattern":"/work"}}`)
	if _, err := Load(project(t, "roles: {r: {scope: s.yaml}}", "s.yaml", `protect: ["${AMBIT_TEST_UNSET}/**"]`)); !strings.Contains(fmt.Sprint(err), "s.yaml:1") {
		t.Errorf("an unset variable in a scope file gave %v", err)
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("A", "${B}")
	t.Setenv("EMPTY", "")
	for text, want := range map[string]string{
		"$A $ {A} a$": "$A $ {A} a$", "<${A}${A}>": "<${B}${B}>", "$${A}": "${A}", "${EMPTY}": "", "${EMPTY:-x}": "x", "${AMBIT_TEST_UNSET:-}": "",
	} {
		if got, err := new(expander).expand("", text); err != nil || got != want {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
	testkit.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[${}A:-]{0,12}`).Draw(t, "text")
		if got, err := new(expander).expand("", strings.ReplaceAll(text, "${", "$${")); err != nil || got != text {
			t.Fatalf("escaped, it reads as %q, %v", got, err)
		}
	})
}

func FuzzExpand(f *testing.F) {
	f.Add("a${PATH}$${b}${AMBIT_TEST_UNSET:-c}")
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := new(expander).expand("", text); !strings.Contains(text, "${") && (err != nil || got != text) {
			t.Fatalf("text with no variable became %q, %v", got, err)
		}
	})
}
