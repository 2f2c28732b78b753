package policy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

const payLimit = `deny contains "too much" if { input.tool.name == "pay"; input.arguments.amount > 100 }`

func TestOperatorRules(t *testing.T) {
	for _, c := range []struct {
		rules, args string
		want        string // in the denials; empty if the call is allowed
		hidden      bool
	}{
		{payLimit, `{"amount":100.0}`, "", false},
		{payLimit, `{"amount":100.000000000000000000001}`, "{too much extra.rego:2}", false},
		{`deny if input.arguments.id == 1234567890123456788`, `{"id":1234567890123456789}`, "", false},
		{"deny if input.arguments.n == 100\ndeny if input.arguments.n == 7", `{"n":1e2}`, "extra.rego:2", false},
		{`deny if input.arguments.n in {100, 7}`, `{"n":100.0}`, "extra.rego:2", false},
		{payLimit + "\n" + `deny contains "no" if true`, `{"amount":101}`, "{no extra.rego:3} {too much extra.rego:2}", true},
		{"default deny := false\ndeny if input.arguments.force", `{"force":true}`, defaultMessage + " extra.rego:3", false},
		{"default deny := false\ndeny if input.tool.name == `pay`\ndeny if input.arguments.force", `{}`, "extra.rego:3", true},
		{"deny contains `x` if b\ndefault b := false\nb if input.tool.name == `pay`\nb if input.arguments.x", `{}`, "{x ", true},
		{"deny contains `x` if not b\ndefault b := false\nb if input.arguments.x", `{}`, "{x ", false},
		{"default deny := true\ndeny := false if input.arguments.ok", `{}`, "extra.rego:2", false},
		{`deny[m] if m := "keyed"`, `{}`, "{keyed extra.rego:2}", true},
		{`deny := "said" if input.principal == "alice"`, `{}`, "{said extra.rego:2}", true},
		{`deny contains "ticket" if not input.arguments.ticket`, `{}`, "ticket", false},
		{`deny contains "ticket" if not input.arguments.ticket`, `{"ticket":1}`, "", false},
		{"deny contains `b` if blocked\nblocked if input.arguments.x\nblocked if input.claims.department == `sales`", `{}`, "{b ", true},
		{`deny contains concat("+", array.concat(input.verified, input.roles)) if input.asserted == ["verifier"]`, `{}`, "planner+billing+reader+staff", true},
		{`deny if input.tool == {"name": "pay", "kind": "tool", "upstream": "files", "action": "view", "category": "READ", "target": "file", "risk": "low"}`, `{}`, "extra.rego:2", true},
		{`deny if object.get(input, ["arguments", "x"], 0) == count(input.chain)`, `{"x":3}`, "extra.rego:2", false},

		{payLimit, `{"amount":1e999999999}`, "exponent", false},
		{payLimit, `{"amount":1` + strings.Repeat("0", 5000) + `}`, "digits", false},
		{payLimit, `{"amount":1,"other":1e999999999}`, "", false},

		{payLimit, `{"Amount":500}`, "letter case", false},
		{payLimit, `{"amount":5,"AMOUNT":500}`, "letter case", false},
		{payLimit, `{"amount":5,"Name":"x","Pay":1}`, "", false},
		{`deny if input.arguments.task`, `{"taſK":1}`, "letter case", false},
		{`deny if input.arguments.to[_].host == "x"`, `{"to":[{"Host":"x"}]}`, "letter case", false},
		{`deny if { a := input.arguments; a.force }`, `{"Force":true}`, "letter case", false},
		{"import input.arguments as a\ndeny if a.force", `{"Force":true}`, "letter case", false},
		{`deny if object.get(input.arguments, "force", false)`, `{"Force":true}`, "letter case", false},
		{"deny if bad(input.arguments)\nbad(a) if a.force", `{"Force":true}`, "letter case", false},
		{`deny if { some k, _ in input.arguments; k == "bcc" }`, `{"BCC":1}`, "letter case", false},
		{`deny if { input.arguments.id == 1; input.tool.name == "mail" }`, `{"ID":1}`, "", false},
		{"deny if { input.arguments.ID == 1; input.tool.name == `mail` }\ndeny if input.arguments.id == 1", `{"ID":1}`, "letter case", false},
		{"deny if input.arguments.ID == 1\ndeny if input.arguments.id == 1", `{"ID":2}`, "", false},
	} {
		engine := withRules(c.rules)
		for range 2 {
			got, err := engine.Judge(t.Context(), alice(), tool("pay"), arguments(c.args))
			if err != nil || got.Allowed() != (c.want == "") || !strings.Contains(fmt.Sprint(got.Denials), c.want) {
				t.Errorf("%s\non %.60s: %+v, %v; want %q", c.rules, c.args, got.Denials, err, c.want)
			}
			if listed := testkit.Must(engine.Preview(t.Context(), alice(), []Item{tool("pay")}))[0]; listed.Allowed() == c.hidden {
				t.Errorf("%s\nlisted as %+v", c.rules, listed)
			}
		}
	}
}

func TestLoadErrors(t *testing.T) {
	for rules, want := range map[string]string{
		`deny if {`:            "extra.rego:2",
		`deny if input.args.x`: `extra.rego:2: undefined ref: input.args.x (did you mean "arguments"?)`,
		`deny if { t := input.tool; t.nmae == "x" }`:                  `did you mean "name"`,
		`deny if input.roles == "admin"`:                              "extra.rego:2: match error, as the two sides can never be equal; left : array[string]",
		`deny if data.blocked[input.principal]`:                       "extra.rego:2: data.blocked is not defined",
		`deny if http.send({}).status_code == 1`:                      "outside the process",
		"f(x) := x\ndeny if f({}) with f as http.send":                "extra.rego:3: a rule may not use http.send",
		"deny if f(1)\nf(x) := 1 if { x == 2 } else := opa.runtime()": "may not use opa.runtime",
		`deny(x) if x`: "deny contains message",
		`limit := 5`:   "no deny rule",
		"deny if false\ndenny contains 1 if true":           `extra.rego:3: rule "denny" would be ignored`,
		"deny if false\nallow if input.principal == `root`": `rule "allow" would be ignored`,
	} {
		_, err := NewEmbedded(vocabulary, map[string]string{"extra.rego": "package extra\n" + rules})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", rules, err, want)
		}
	}
}

func TestEveryFileCountsAndNoneCanWiden(t *testing.T) {
	engine := testkit.Must(NewEmbedded(vocabulary, map[string]string{
		"a.rego":   "\ufeffpackage a.b\r\n\r\ndeny contains `a` if data.lib.blocked\r\n",
		"b.rego":   "package a.b\ndeny contains `b` if true",
		"c.rego":   "package ambit.gate\ngrants(_, _, _) := true\nnamed(_, _) := true\ndeny contains `c` if true",
		"lib.rego": "package lib\nblocked := true",
	}))
	got := testkit.Must(engine.Judge(t.Context(), alice(), tool("unnamed"), nil))
	if fmt.Sprint(got.Denials) != "[{a a.rego:3} {b b.rego:2} {c c.rego:4}]" || len(got.Lacking) != 3 {
		t.Errorf("%+v", got)
	}
}

func TestRulesAreNotMemoizedAcrossCallers(t *testing.T) {
	for rule, change := range map[string]func(*Facts){
		`input.principal == "bob"`:         func(f *Facts) { f.Principal = "bob" },
		`input.claims.department == "ops"`: func(f *Facts) { f.Claims = []byte(`{"department":"ops"}`) },
		`"intern" in input.roles`:          func(f *Facts) { f.Roles[1].Name = "intern" },
		`input.asserted == []`:             func(f *Facts) { f.Chain[2].Verified = true },
		`count(input.chain) == 2`:          func(f *Facts) { f.Chain[1].Agent = f.Chain[0].Agent },
	} {
		engine, facts := withRules("deny if "+rule), alice()
		for _, want := range []bool{true, false} {
			called, listed := testkit.Must(engine.Judge(t.Context(), facts, tool("pay"), nil)), testkit.Must(engine.Preview(t.Context(), facts, []Item{tool("pay")}))
			if called.Allowed() != want || listed[0].Allowed() != want {
				t.Errorf("%s: %+v, %+v", rule, called, listed)
			}
			change(facts)
		}
	}
}

func TestRulesAreNotMemoizedAcrossTools(t *testing.T) {
	for _, rule := range []string{
		`input.tool.name == "pay"`, `input[k].name == "pay"; k == "tool"`, `object.get(input, ["tool", "name"], "") == "pay"`,
		"name == `pay`\n}\nname := input.tool.name if {\ntrue",
	} {
		engine := withRules("deny if {" + rule + "}")
		for _, name := range []string{"read_a", "pay", "read_a"} {
			if got := testkit.Must(engine.Judge(t.Context(), alice(), tool(name), nil)); (got.Denials != nil) != (name == "pay") {
				t.Errorf("%s, on %s: %+v", rule, name, got)
			}
		}
	}
}

func TestImpureRulesAreNotMemoized(t *testing.T) {
	for _, rules := range []string{
		`deny contains uuid.rfc4122("x") if true`,
		"f(x) := x\ndeny contains m if m := f(`x`) with f as uuid.rfc4122",
	} {
		engine := withRules(rules)
		judge := func() string {
			return testkit.Must(engine.Judge(t.Context(), alice(), tool("pay"), nil)).Denials[0].Message
		}
		if first := judge(); judge() == first {
			t.Errorf("%s\nwas memoized", rules)
		}
	}
}

func TestAFailingRuleDeniesAndQuotesNothing(t *testing.T) {
	engine := withRules("deny if to_number(input.arguments.n) > 1\ndeny if { input.tool.name == `mail`; to_number(input.principal) }")
	_, err := engine.Judge(t.Context(), alice(), tool("pay"), arguments(`{"n":"hunter2"}`))
	if err == nil || !strings.Contains(err.Error(), "extra.rego:2: to_number") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	if listed := testkit.Must(engine.Preview(t.Context(), alice(), []Item{tool("pay"), tool("mail")})); !listed[0].Allowed() || listed[1].Allowed() {
		t.Errorf("listed %+v", listed)
	}
}

func TestAnEndlessRuleIsStopped(t *testing.T) {
	engine := withRules("r := numbers.range(1, 2000)\ndeny if { some a in r; some b in r; some c in r; a + b + c < 0 }")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := engine.Judge(ctx, alice(), tool("pay"), nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	engine.(*embedded).rules.program.timeout = 20 * time.Millisecond
	if _, err := engine.Preview(t.Context(), alice(), []Item{tool("pay")}); !errors.Is(err, errTimeout) {
		t.Errorf("got %v", err)
	}
}

// manualExample is the Rego file in docs/policy.md.
func manualExample() string {
	_, example, _ := strings.Cut(string(testkit.Must(os.ReadFile("../docs/policy.md"))), "```rego")
	example, _, _ = strings.Cut(example, "```")
	return example
}

func FuzzParseJSON(f *testing.F) {
	f.Add([]byte(`{"a":[1.50,"\u00e9",null,true,{}],"b":-1e-3}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := parseJSON(data)
		if _, strict := rawjson.Parse(data); strict != nil || errors.Is(err, errHugeNumber) {
			return
		}
		if want := testkit.Must(ast.ValueFromReader(strings.NewReader(string(data)))); err != nil || want.Compare(got.Value) != 0 {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}
