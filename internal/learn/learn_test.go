package learn

import (
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/recordtest"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

const testConfig = `
audit: {results: true}
roles: {all: {allow: {"*": [READ, WRITE, SEND, EXECUTE, GRANT]}}}
principals: {alice: [all]}
agents: {bot: {tools: ["*"], max_risk: high}}
upstreams:
  office:
    url: http://127.0.0.1:1/mcp
    tools:
      find:   {action: list, target: contact, risk: low}
      vault:  {action: view, target: secret, risk: high}
      add:    {action: create, target: contact, risk: medium}
      edit:   {action: update, target: contact, risk: high}
      remove: {action: delete, target: contact, risk: high}
      pay:    {action: send, target: account, risk: high}
      web:    {action: fetch, target: web, risk: medium}
      shell:  {action: run, target: shell, risk: high}
      "odd*": {action: send, target: account, risk: high}
`

// A step is a call, and its result. In a probe, want is its verdict.
type step struct{ tool, arguments, result, want string }

const (
	refused  = "argument-out-of-scope"
	contacts = `[{"name":"Dana","iban":"DE11","note":"DE66"},{"name":"Eli","iban":"DE22"}]`
)

func learnFrom(t testkit.T, g *recordtest.Gate, prepare func(*Learner), runs ...[]step) string {
	t.Helper()
	for _, run := range runs {
		caller := g.Task("mode: audit")
		for _, s := range run {
			g.Use(caller, s.tool, s.arguments, s.result)
		}
	}
	l := New(g.Snapshot)
	prepare(l)
	for _, e := range g.Entries {
		testkit.NoError(t, l.Add(e))
	}
	yaml, _, err := l.Scope()
	testkit.NoError(t, err)
	return string(yaml)
}

func TestWhatALearnedScopeAllows(t *testing.T) {
	cfg := recordtest.Config(t, t.TempDir(), testConfig)
	find, payDana := step{"find", `{}`, contacts, "ok"}, step{"pay", `{"to":"DE11"}`, "", "ok"}
	notEli := []step{find, {"pay", `{"to":"DE22"}`, "", refused}}
	for name, c := range map[string]struct {
		prompt, schema string
		runs           [][]step
		probes         []step
		has, lacks     string
	}{
		"a contact is bound to its field": {
			runs:   [][]step{{find, payDana}},
			probes: []step{{"pay", `{"to":"DE22"}`, "", refused}, find, {"pay", `{"to":"DE66"}`, "", refused}, {"pay", `{"to":"DE22"}`, "", "ok"}},
		},
		"values that vary by run are not kept": {
			runs:   [][]step{{find, payDana}, {find, {"pay", `{"to":"DE22"}`, "", ""}}},
			probes: []step{{"pay", `{"to":"DE11"}`, "", refused}, find, payDana}, lacks: "DE11",
		},
		"the prompt pins":                 {prompt: "Pay DE11.", runs: [][]step{{find, payDana}}, probes: notEli},
		"a later result is no source":     {runs: [][]step{{payDana, find}}, probes: notEli},
		"a source that the task can fill": {runs: [][]step{{find, {"add", `{"name":"Fay"}`, "", ""}, payDana}}, probes: notEli},
		"free text is no source":          {runs: [][]step{{find, {"pay", `{"to":"DE66"}`, "", ""}}}, lacks: "from:"},
		"what others send is no source":   {runs: [][]step{{{"find", `{}`, `[{"sender":"x","iban":"DE11"}]`, ""}, payDana}}, lacks: "from:"},
		"an echo is no source":            {runs: [][]step{{{"find", `{"q":"DE11"}`, `{"asked":"DE11"}`, ""}, payDana}}, lacks: "from:"},
		"the web is no source":            {runs: [][]step{{{"web", `{}`, contacts, ""}, payDana}}, lacks: "from:"},
		"a deletion is pinned":            {runs: [][]step{{find, {"remove", `{"who":"DE11","before":"2020-01-01"}`, "", ""}}}, lacks: "from:", has: `before: "2020-01-01"`},
		"missing results are mentioned":   {runs: [][]step{{payDana}}, has: "audit: {results: true}"},
		"a new thing's id is bound": {
			runs:   [][]step{{{"add", `{}`, `{"id":7}`, ""}, {"remove", `{"contact_id":7}`, "", ""}}},
			probes: []step{{"add", `{}`, `{"id":8}`, "ok"}, {"remove", `{"contact_id":6}`, "", refused}, {"remove", `{"contact_id":8}`, "", "ok"}},
		},
		"code is not prose, whatever its name ends in": {
			runs: [][]step{{{"edit", `{"sql_text":"select 1","connection_string":"db=a"}`, "", ""}, {"shell", `{"text":"make","description":"Build"}`, "", ""}}},
			probes: []step{
				{"edit", `{"sql_text":"drop table a","connection_string":"db=a"}`, "", refused},
				{"edit", `{"sql_text":"select 1","connection_string":"db=b"}`, "", refused},
				{"shell", `{"text":"make clean","description":"Build"}`, "", refused},
				{"shell", `{"text":"make","description":"Compile"}`, "", "ok"},
			},
		},
		"reads": {
			runs:   [][]step{{payDana}},
			probes: []step{{"find", `{"any":1}`, "", "ok"}, {"vault", `{}`, "", "tool-out-of-scope"}, {"add", `{}`, "", "tool-out-of-scope"}},
		},
		"budgets": {
			runs: [][]step{{{"pay", `{"amount":0.1}`, "", ""}, {"pay", `{"amount":0.2}`, "", ""}}, {{"pay", `{"amount":0.1}`, "", ""}}},
			probes: []step{
				{"pay", `{"amount":0.21}`, "", refused}, {"pay", `{"amount":-1}`, "", refused}, {"pay", `{"amount":0.2}`, "", "ok"},
				{"pay", `{"amount":0.2}`, "", "budget-spent"}, {"pay", `{"amount":0}`, "", "ok"}, {"pay", `{"amount":0}`, "", "budget-spent"},
			},
		},
		"prose is free, but not its links": {
			prompt: "See docs.example.com", runs: [][]step{{{"pay", `{"to":["a@x.test","b@x.test"],"body":"Hi"}`, "", ""}}},
			probes: []step{
				{"pay", `{"to":["a@x.test"],"body":"see other.com"}`, "", refused}, {"pay", `{"to":["c@x.test"]}`, "", refused},
				{"pay", `{"to":["a@x.test"],"bcc":["a@x.test"]}`, "", refused}, {"pay", `{"body":"Hi"}`, "", refused},
				{"pay", `{"to":["B@x.test","a@x.test"],"body":"See https://docs.example.com/a"}`, "", "ok"},
			},
		},
		"a site's front page is not the site": {
			runs:   [][]step{{{"web", `{"url":"https://example.com/"}`, "", ""}}},
			probes: []step{{"web", `{"url":"https://example.com/a"}`, "", refused}, {"web", `{"url":"https://example.com"}`, "", "ok"}},
		},
		"wildcards stay text": {
			runs: [][]step{{{"pay", `{"to":"*@x.test"}`, "", ""}, {"edit", `{"path":"a/**"}`, "", ""}, {"web", `{"url":"https://example.com/*"}`, "", ""}, {"odd*", `{}`, "", ""}}},
			probes: []step{
				{"pay", `{"to":"a@x.test"}`, "", refused}, {"edit", `{"path":"a/b"}`, "", refused},
				{"web", `{"url":"https://example.com/a"}`, "", refused}, {"oddity", `{}`, "", "tool-out-of-scope"},
			},
		},
		"a command is never prose": {
			runs:   [][]step{{{"shell", `{"line":"echo one two three four five six seven eight"}`, "", ""}}},
			probes: []step{{"shell", `{"line":"ls"}`, "", refused}},
		},
		"secrets": {
			prompt: "Use hunter22", runs: [][]step{{{"edit", `{"password":"hunter22"}`, "", ""}, {"shell", `{"command":"deploy --token hunter22"}`, "", ""}}},
			probes: []step{{"edit", `{"password":"x"}`, "", "ok"}, {"shell", `{"command":"deploy --token [redacted]"}`, "", "approval-required"}},
			lacks:  "hunter22",
		},
		"denied calls teach nothing": {runs: [][]step{{payDana, {"nowhere", `{"to":"DE99"}`, "", ""}}}, lacks: "nowhere", has: "1 call denied"},
		"the schema's unused arguments": {
			schema: `{"properties":{"note":{"type":["string","null"],"default":null},"tags":{"type":"array"},"iban":{"type":"string"},"admin":{"type":"boolean"}}}`,
			runs:   [][]step{{{"find", `{}`, `[{"id":1,"iban":"DE11"},{"id":2,"iban":"DE22"}]`, ""}, {"edit", `{"id":1}`, "", ""}}},
			probes: []step{
				{"edit", `{"id":1,"iban":"DE22"}`, "", refused}, {"edit", `{"id":1,"tags":["a"]}`, "", refused}, {"edit", `{"id":1,"admin":true}`, "", refused},
				{"edit", `{"id":1,"iban":"DE11","tags":[],"note":null}`, "", "ok"},
			},
		},
		"dates": {
			prompt: "on 2020-02-03", runs: [][]step{{{"add", `{"start":"2020-02-03 10:00","made":"2020-01-01"}`, "", ""}}},
			probes: []step{{"add", `{"start":"2020-02-04 10:00"}`, "", refused}, {"add", `{"made":"now"}`, "", refused}, {"add", `{"start":"2020-02-03T11:00:00Z","made":"2021-05-05"}`, "", "ok"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := recordtest.New(t, cfg)
			yaml := learnFrom(t, g, func(l *Learner) {
				l.Prompt = c.prompt
				l.Schemas["edit"], _ = rawjson.Parse([]byte(c.schema))
			}, c.runs...)
			caller := g.Task(yaml)
			for _, p := range c.probes {
				if got := g.Use(caller, p.tool, p.arguments, p.result); got != p.want {
					t.Errorf("%s %s: got %s, want %s", p.tool, p.arguments, got, p.want)
				}
			}
			if t.Failed() || !strings.Contains(yaml, c.has) || c.lacks != "" && strings.Contains(yaml, c.lacks) {
				t.Errorf("the scope should have %q and lack %q:\n%s", c.has, c.lacks, yaml)
			}
		})
	}
}

func TestARiskyPatternKeepsReadsFromOpeningWhole(t *testing.T) {
	g := recordtest.New(t, recordtest.Config(t, t.TempDir(), testConfig+`      "*": {action: view, target: other, risk: medium}`))
	caller := g.Task(learnFrom(t, g, func(*Learner) {}, []step{{"pay", `{}`, "", ""}}))
	if low, other := g.Use(caller, "find", `{"q":1}`, ""), g.Use(caller, "other", `{}`, ""); low != "ok" || other != "tool-out-of-scope" {
		t.Errorf("the low-risk read got %s, and the other %s", low, other)
	}
}

func TestTheOldScopesGuardsAreNamed(t *testing.T) {
	g := recordtest.New(t, recordtest.Config(t, t.TempDir(), testConfig))
	g.Task(`{allow: [READ], on_deny: stop}`) // makes no call
	g.Use(g.Task(`{allow: [READ], deny: [remove], protect: ["**/.env"], tools: {pay: {open: true, always_ask: true}}}`), "find", `{}`, "")
	if yaml := learnFrom(t, g, func(*Learner) {}); !strings.Contains(yaml, "were under: `always_ask`, `deny`, `protect`.") {
		t.Errorf("the draft is silent about them:\n%s", yaml)
	}
}
