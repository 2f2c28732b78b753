package scope_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/scope"
)

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	const rule = "tools:\n  t:\n    args:\n      x: "
	for yaml, want := range map[string]string{
		"mode: strict\ndenny: [a]":               `scope.yaml:2|"deny"`,
		"deny: [a]\ndeny: [b]":                   "scope.yaml:2",
		"mode: strikt":                           `"strict"`,
		"deny:":                                  "expected a list",
		"ttl: 30":                                "such as 30m",
		"tools: [a]":                             "expected a mapping",
		`tools: {"a*": {}, "*b": {}}`:            "a*|*b",
		"tools: {t: {max_call: 1}}":              `"max_calls"`,
		"tools: {t: {max_calls: 1.5}}":           "whole number",
		"tools: {t: {per: 1h}}":                  "no max_calls or total",
		"tools: {t: {ask: true}}":                "always_ask",
		"tools: {t: {approvers: []}}":            "at least one role",
		rule:                                     "scope.yaml:4|any: true",
		rule + "{}":                              "empty",
		rule + "[a, b]":                          "one_of",
		rule + "{any: false}":                    "expected true",
		rule + "{maxx: 1}":                       `scope.yaml:4|"max"`,
		rule + `{max: "ten"}`:                    "must be a number",
		rule + "{max: 1e999999999}":              "exponent",
		rule + "{min: 2, max: 1}":                "min is above max",
		rule + `{pattern: "a)|(b"}`:              "scope.yaml:4|regexp",
		rule + `{path: ["a[", b]}`:               "not a valid glob",
		rule + `{path: "~/a"}`:                   "home folder",
		rule + `{path: a, base: b}`:              "absolute",
		rule + `{url: a.test, except: b}`:        "goes with path or command",
		rule + `{path: a, writes: b}`:            "goes with command",
		rule + `{url: "*a.test"}`:                "expected a host",
		rule + `{url: "a.test/b?c=d"}`:           "no query",
		rule + `{email: corp.test}`:              "name@domain",
		rule + `{command: "ls; make"}`:           "one command",
		rule + `{command: [""]}`:                 "not empty",
		rule + `{from: {tool: a, path: "iban"}}`: "JSONPath",
		rule + `{from: {tool: a}}`:               "a tool and a path",
		rule + `{any_of: [a, {mx: 1}]}`:          "any_of|mx",
		rule + strings.Repeat("{fields: {a: ", 20) + "1" + strings.Repeat("}}", 20): "nested",
	} {
		_, err := scope.Load("scope.yaml", []byte(yaml))
		for part := range strings.SplitSeq(want, "|") {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%q: got %v, want %s", yaml, err, part)
			}
		}
	}
}

func TestEncodingLosesNothing(t *testing.T) {
	const text = `{"ttl":"5m","allow":[],"tools":{"t":{"args":{"a":{"one_of":[]},"b":1234567890123456789.10}}}}`
	var holder struct{ Scope *scope.Scope }
	testkit.NoError(t, json.Unmarshal([]byte(`{"Scope":`+text+`}`), &holder))
	if got, _ := json.Marshal(holder.Scope); string(got) != text || holder.Scope.TTL() != 5*time.Minute {
		t.Errorf("got %s with ttl %v", got, holder.Scope.TTL())
	}
	lasting := holder.Scope.WithoutTTL()
	if got, _ := json.Marshal(lasting); strings.Contains(string(got), "ttl") || lasting.TTL() != 0 {
		t.Errorf("without its ttl: %s", got)
	}
}

func TestWhichToolsPassAndAreListed(t *testing.T) {
	calls := map[string]scope.Call{
		"read":     {Name: "read_file", Action: "view", Category: "READ"},
		"delete":   {Name: "delete_file", Action: "delete", Category: "WRITE"},
		"impostor": {Name: "READ", Action: "run", Category: "EXECUTE"},
		"resource": {Name: "crm://a/1", NotATool: true, Action: "list", Category: "READ"},
		"escape":   {Name: "crm://a/../b", NotATool: true, Action: "fetch", Category: "SEND"},
	}
	for yaml, want := range map[string]string{
		"{}":                                     "",
		"tools: []":                              "",
		"deny: [x]":                              "",
		"mode: permissive":                       "",
		"allow: [READ]":                          "read resource",
		"allow: [view, 'del*']":                  "read delete",
		"allow: ['crm://a/*']":                   "resource",
		"{mode: audit, allow: READ}":             "read resource",
		"{mode: strict, allow: [READ]}":          "",
		"tools: {'*': {}}":                       "read delete impostor",
		"{allow: '*', deny: [WRITE]}":            "read impostor resource escape",
		"{tools: {read_file: }, deny: 'read_*'}": "",
		"{allow: READ, tools: {read_file: {max_calls: 0}}}":          "resource",
		"tools: {'*_file': {}, delete_file: {args: {a: {url: []}}}}": "read",
	} {
		s := load(t, yaml)
		for name, c := range calls {
			passes, listed := refusal(t, s, &c) == nil, s.Lists(&c)
			if expected := strings.Contains(want, name); passes != expected || listed != expected {
				t.Errorf("%s: %s passes %v, is listed %v", yaml, name, passes, listed)
			}
		}
	}
}

func TestValues(t *testing.T) {
	huge := strings.Repeat("9", 5000)
	for rule, values := range map[string]table{
		`5`:                              {[]string{"5", "5.00", "0.5e1", "50E-1"}, []string{`"5"`, "[5]", "5.000000000000000000001", "-5", "null", "1e999999999", ""}},
		`0`:                              {[]string{"0", "-0", "0.0e5"}, []string{"false", "1e-999999999"}},
		`{equals: {a: [1, é], b: null}}`: {[]string{`{"b":null, "a":[1.0,"\u00e9"]}`}, []string{`{"a":[1,"é"]}`, `{"a":["é",1],"b":null}`}},
		`{equals: []}`:                   {[]string{"[ ]"}, []string{"[[]]", ""}},
		`{one_of: [a, 1]}`:               {[]string{`"a"`, `[1,["a"]]`}, []string{`"1"`, `"A"`, "[]", "[[]]", `["a",null]`, `{}`}},
		`{min: -1, max: 1e2}`:            {[]string{"-1", "100.0", "[1,2]", "1e-300"}, []string{"100.0000000000000000001", "-1.1", "[1,101]", "true", huge, "0." + huge, "1e-999999999", "-1e999999999"}},
		`{max: 5, optional: true}`:       {[]string{"", "[]"}, []string{"null", "6"}},
		`{any: true}`:                    {[]string{"", "null", "[]", "[[]]", "{}", huge}, nil},
		`{any: true, max: 1}`:            {[]string{"", "1"}, []string{"2"}},
		`{pattern: "a|ab"}`:              {[]string{`"a"`, `"ab"`}, []string{`"abc"`, `"xa"`, `"a\n"`, "1"}},
		`{pattern: "(?m)^a.*?$"}`:        {[]string{`"abc"`}, []string{`"a\nb"`}},
		`{max_length: 2}`:                {[]string{`""`, `"😀\u00e9"`, `["a","b","c"]`}, []string{`"abc"`, "12"}},
		`{fields: {a: 1, b: {max: 2, optional: true}}}`:       {[]string{`{"a":1}`, `[{"a":1,"b":2}]`}, []string{`{}`, `{"a":1,"c":1}`, `{"a":1,"b":3}`, `"a"`}},
		`{fields: {a: {max: 1, optional: true}}, open: true}`: {[]string{`{"c":1}`}, []string{`{"A":2}`}},
		`{any_of: [a, {max: 1}, {equals: [x, y]}]}`:           {[]string{`"a"`, `["a",1]`, `["x","y"]`}, []string{`"x"`, `["a",2]`, "[]", ""}},
		`{any_of: []}`: {nil, []string{"1", ""}},
	} {
		t.Run(rule, func(t *testing.T) {
			s := withRule(t, rule)
			values.run(t, func(value string) *scope.Refusal {
				if value != "" {
					value = `"x":` + value
				}
				return refusal(t, s, call(t, "t", "{"+value+"}"))
			})
		})
	}
}

func TestArgumentsThatAreNotNamed(t *testing.T) {
	s := load(t, `{allow: [other], args: {account: "7"}, tools: {closed: {}, open: {open: true, args: {to: {one_of: [a], optional: true}}}}}`)
	table{
		pass: []string{`closed {}`, `closed {"limit":10.0}`, `closed {"account":"7"}`, `open {"bcc":"x"}`, `other {"a":1}`},
		fail: []string{`closed {"bcc":"x"}`, `closed {"bcc":null}`, `closed {"limit":11}`, `open {"TO":"b"}`, `open {"account":"8"}`, `other {"account":7}`, `other {"Account":"8"}`},
	}.run(t, func(line string) *scope.Refusal {
		name, args, _ := strings.Cut(line, " ")
		c := call(t, name, args)
		c.Defaults = call(t, "", `{"limit":10}`).Args
		return refusal(t, s, c)
	})
}

func TestRefusalsExplainButKeepSecrets(t *testing.T) {
	s := load(t, "tools:\n  t:\n    args:\n      a: {max: 100}\n      b: {any_of: [secret1, {one_of: [secret2]}]}\n")
	want := scope.Refusal{Code: scope.ArgumentOutOfScope, Argument: "a", Message: `The argument "a" must be at most 100.`, Rule: "scope.yaml:4 tools.t.args.a"}
	if got := refusal(t, s, call(t, "t", `{"a":101}`)); *got != want {
		t.Errorf("got %+v", got)
	}
	if got := refusal(t, s, call(t, "t", `{"a":1,"b":"x"}`)); strings.Contains(got.Message, "secret") {
		t.Errorf("got %+v", got)
	}
	if got := refusal(t, s, call(t, "t", `{"`+strings.Repeat("k", 9000)+`":1}`)); len(got.Message)+len(got.Argument) > 300 {
		t.Errorf("a long name is echoed: %d bytes", len(got.Message))
	}
}

func TestStandingScopes(t *testing.T) {
	table{
		pass: []string{"allow: [READ]", "tools: {t: {max_calls: 1, per: 1d}}", "tools: {t: {per: 1h, args: {a: {total: 1}}}}", "tools: {t: {always_ask: true}}"},
		fail: []string{
			"ttl: 1h", "on_deny: stop", "args: {a: {total: 1}}", "tools: {t: {max_calls: 1}}", "tools: {t: {ask: {a: {fields: {b: {total: 1}}}}}}",
			"tools: {t: {after: a}}", "tools: {t: {never_after: a}}", "args: {a: {any_of: [{from: {tool: a, path: $}}]}}",
		},
	}.run(t, func(yaml string) *scope.Refusal { return asRefusal(load(t, yaml).CheckStanding()) })
}

func TestMistypedCategories(t *testing.T) {
	is := func(word string) bool { return word == "READ" || word == "WRITE" || word == "view" }
	table{
		pass: []string{"allow: [READ, view, some_tool, Write, LS, 'RE*', write]"},
		fail: []string{"allow: [REED]", "deny: [WRTE]", "deny: [read]"},
	}.run(t, func(yaml string) *scope.Refusal {
		return asRefusal(load(t, yaml).CheckNames(is, []string{"READ", "WRITE", "view", "write"}))
	})
}

func asRefusal(err error) *scope.Refusal {
	if err == nil {
		return nil
	}
	return &scope.Refusal{Message: err.Error()}
}

func TestDenyCoversOtherSpellingsOfAURI(t *testing.T) {
	s := load(t, `{allow: [READ], deny: ["file:///pay/*", "crm://ceo"]}`)
	table{
		pass: []string{"file:///payroll", "crm://ceo/notes"},
		fail: []string{"file:///pay/a", "file:///%70ay/a", "file:////PAY/a", "crm://ceo/", "crm://ceo?x"},
	}.run(t, func(uri string) *scope.Refusal {
		return refusal(t, s, &scope.Call{Name: uri, NotATool: true, Action: "view", Category: "READ"})
	})
}

func TestQuotedNumbersAndFlagsReadLikePlainOnes(t *testing.T) {
	s := load(t, `tools: {t: {open: "true", args: {n: {max: "10.5"}, s: {max_length: "1", optional: "true"}}}}`)
	table{
		pass: []string{`{"n":10.5}`, `{"n":1,"s":"a","other":1}`},
		fail: []string{`{"n":10.6}`, `{"n":"1"}`, `{"n":1,"s":"ab"}`},
	}.run(t, func(args string) *scope.Refusal { return refusal(t, s, call(t, "t", args)) })
}
