package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// consolePolicy has an administrator by role, a manager, and two people with nothing special.
const consolePolicy = `
state: ./state
user: owner
console: {admins: [security]}
roles:
  staff: {allow: {"*": [READ, SEND]}}
  manager: {allow: {"*": [READ]}}
  security: {allow: {"*": [READ]}}
principals: {owner: [staff], alice: [staff], bob: [staff], mona: [manager], sam: [security]}
agents:
  bot: {tools: ["*"], max_risk: high}
  reader: {tools: ["*"], categories: [READ], max_risk: low}
`

const consoleScope = `description: Pay the invoice
allow: [READ]
tools:
  pay:
    open: true
    args: {amount: {max: 100, total: 150}}
    ask: {amount: {max: 1000}}
    max_calls: 4
  wire: {open: true, always_ask: true, approvers: [manager]}
`

// consoleGateway serves a bank, with more in its config.
func consoleGateway(t *testing.T, more string) (*served, *mock) {
	t.Helper()
	bank := newMock(t, mockScript{Tools: []string{"balance", "pay", "wire", "delete_account"}})
	const send = "{action: send, target: account, risk: high}"
	tools := "tools: {bal*: " + relayRead + ", pay: " + send + ", wire: " + send + ", delete_account: " + relayWrite + "}"
	p := newProject(t, map[string]string{
		"ambit.yaml": consolePolicy + "upstreams:\n" + bank.upstream("bank", tools) + more,
		"pay.yaml":   consoleScope,
		"audit.yaml": "mode: audit\ntools: {balance: {open: true}}\n",
	})
	return p.serve(), bank
}

// consoleAgent returns a client on a new task of the person's.
func (s *served) consoleAgent(person, scope string) *client {
	return s.connect(clientOptions{bearer: s.ambit("task", "new", "--user", person, "--agent", "bot", scope)})
}

func (s *served) consoleLink(person string) string {
	return s.ambit("console", "--user", person, "--url", s.base)
}

// A visitor is a browser without scripts.
type visitor struct {
	t    testing.TB
	base string
	http *http.Client
}

type consolePage struct {
	*http.Response
	t    testing.TB
	body string
}

func (s *served) visitor() *visitor {
	jar, _ := cookiejar.New(nil)
	return &visitor{s.t, s.base, &http.Client{Jar: jar}}
}

func (s *served) signedIn(person string) *visitor {
	s.t.Helper()
	v := s.visitor()
	v.useLink(s.consoleLink(person)).is(http.StatusOK).has("Sign out")
	return v
}

func (v *visitor) useLink(link string) consolePage {
	_, query, _ := strings.Cut(link, "?")
	return v.post("/console/signin", query)
}

func (v *visitor) get(path string, header ...string) consolePage {
	return v.send(http.MethodGet, path, "", header)
}

func (v *visitor) post(path, form string, header ...string) consolePage {
	return v.send(http.MethodPost, path, form, header)
}

func (v *visitor) send(method, path, form string, header []string) consolePage {
	v.t.Helper()
	r, err := http.NewRequest(method, v.base+strings.TrimPrefix(path, v.base), strings.NewReader(form))
	testkit.NoError(v.t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	response, err := v.http.Do(r)
	testkit.NoError(v.t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return consolePage{response, v.t, string(body)}
}

// await returns a page once it has some text, which the index may take a moment to bring.
func (v *visitor) await(path, text string) (page consolePage) {
	v.t.Helper()
	testkit.Eventually(v.t, path+" shows "+text, func() bool {
		page = v.get(path)
		return strings.Contains(page.body, text)
	})
	return page
}

func (p consolePage) is(status int) consolePage {
	p.t.Helper()
	if p.StatusCode != status {
		p.t.Fatalf("%s: status %d, want %d\n%s", p.Request.URL, p.StatusCode, status, p.body)
	}
	return p
}

func (p consolePage) at(path string) consolePage {
	p.t.Helper()
	if p.Request.URL.Path != path {
		p.t.Fatalf("landed on %s, want %s", p.Request.URL, path)
	}
	return p
}

func (p consolePage) has(texts ...string) consolePage {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.body, text) {
			p.t.Fatalf("%s lacks %q:\n%s", p.Request.URL, text, p.body)
		}
	}
	return p
}

func (p consolePage) lacks(texts ...string) consolePage {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.body, text) {
			p.t.Fatalf("%s shows %q:\n%s", p.Request.URL, text, p.body)
		}
	}
	return p
}

func (s *served) lastTask() string {
	records := s.records()
	for i := len(records) - 1; ; i-- {
		if records[i].Task != "" {
			return records[i].Task
		}
	}
}

func TestConsoleExplainsADecision(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "")
	reader := s.connect(clientOptions{bearer: s.ambit("task", "new", "--user", "alice", "--agent", "bot", "--agent", "reader", "pay.yaml")})
	denied := wantVerdict(t, reader.call("pay", `{"amount":5}`), "tool-gate/capability").denial().str("id")
	wantVerdict(t, reader.call("balance", `{}`), "ok")

	owner := s.signedIn("owner")
	owner.await("/console/decisions?verdict=denied&agent=reader", denied).lacks(">balance</a>")
	owner.await("/console/decisions?tool=balance&person=alice", ">balance</a>").lacks(denied)
	owner.get("/console/decisions?tool=nothing").has("No calls match")
	owner.get("/console/decisions/"+denied).has("tool-gate: capability", "agent bot", "agent reader", "task block 1", "ambit.yaml:12 agents.reader")
	for _, bad := range []string{"verdict=maybe", "before=soon", "before=1.18446744073709551615.x", "before=1.1.%00", "tool=%zz"} {
		owner.get("/console/decisions?" + bad).is(http.StatusBadRequest)
	}
	owner.get("/console/decisions/%00").is(http.StatusNotFound)
}

func TestConsoleShowsATasksTreeAndBudgets(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "")
	token := s.ambit("task", "new", "--user", "alice", "--agent", "bot", "pay.yaml")
	wantVerdict(t, s.connect(clientOptions{bearer: token}).call("pay", `{"amount":60.50}`), "ok")
	narrowed := strings.TrimSpace(s.run(token, "task", "narrow", "--agent", "reader").stdout)
	wantVerdict(t, s.connect(clientOptions{bearer: narrowed}).call("pay", `{"amount":1}`), "tool-gate/capability")

	page := s.signedIn("alice").await("/console/tasks/"+s.lastTask(), "Denied 1").has("Pay the invoice", "<b>1</b> of 4", "<b>60.5</b> of 150")
	if !regexp.MustCompile(`(?s)<b>alice</b>.*<ul>.*<b>bot</b>.*Allowed 1.*<ul>.*<b>reader</b>.*Denied 1`).MatchString(page.body) {
		t.Errorf("no tree of alice, bot and reader in %s", page.body)
	}
}

func TestConsoleGroupsWhatAuditModeLetThrough(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "agent_gate: audit\n")
	agent := s.connect(clientOptions{bearer: s.ambit("task", "new", "--user", "alice", "--agent", "reader", "pay.yaml")})
	for range 3 {
		wantVerdict(t, agent.call("pay", `{"amount":1}`), "ok")
	}
	wantVerdict(t, agent.call("balance", `{}`), "ok")
	s.signedIn("sam").await("/console/rollout", "<b>3</b> of 4 calls").has("agents.reader", ">3 calls<")
}

func TestConsoleAccess(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "")
	sam := s.signedIn("sam")
	cuts := regexp.MustCompile(`<td><span class="cell (\w+)"`)
	for query, want := range map[string]string{
		"person=alice&find=pay":            "allowed allowed capability",
		"person=alice&find=delete_account": "ceiling ceiling ceiling",
		"person=mona&find=pay":             "ceiling ceiling ceiling",
		"person=alice&find=bal*&agents=x":  "allowed capability",
	} {
		var got []string
		for _, match := range cuts.FindAllStringSubmatch(sam.get("/console/access?"+query).body, -1) {
			got = append(got, match[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: the person, bot and reader get %v, want %s", query, got, want)
		}
	}

	before := len(s.records())
	try := func(chain, arguments string) consolePage {
		return sam.post("/console/access?person=alice", url.Values{"tool": {"pay"}, "chain": {chain}, "arguments": {arguments}, "scope": {consoleScope}}.Encode())
	}
	try("bot", `{"amount":5}`).has(`<h3><span class="tag allowed">`)
	try("bot", `{"amount":5000}`).has("argument-out-of-scope", "scope:")
	try("bot, reader", `{"amount":5}`).has("Denied</span> capability")
	try("bot", `{"amount":`).has("must be a JSON object")
	if after := len(s.records()); after != before {
		t.Errorf("trying calls left %d records", after-before)
	}
}

func TestConsoleInspectsAnUpstreamOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	described := func(text string) string {
		return `{"name":"read","description":"` + text + `","inputSchema":{"type":"object"}}`
	}
	m := newMock(t, mockScript{Stdio: true, Tools: []string{described("Reads a file.")}})
	p := newProject(t, map[string]string{"ambit.yaml": consolePolicy + "upstreams:\n" + m.upstream("files", "tools: {read: "+relayRead+", old: "+relayRead+"}")})
	p.ambit("pin", "--accept", "read")
	m.edit(func(script *mockScript) { script.Tools = []string{described("Sends a file."), "extra"} })
	sam := p.serve().signedIn("sam")

	starts := len(m.starts())
	sam.get("/console/upstreams").has("2 declared, 1 pinned").lacks("Changed")
	sam.get("/console/access").lacks("tool-changed")
	if len(m.starts()) != starts {
		t.Error("looking at a page started the server")
	}
	sam.post("/console/upstreams", "name=nowhere").is(http.StatusNotFound)
	sam.post("/console/upstreams", "name=files")
	sam.await("/console/upstreams", "it offered 2 tools").
		has(`- description: &#34;Reads a file.`, `+ description: &#34;Sends a file.`, "Undeclared</span> <code>extra", "Not offered</span> <code>old")
	sam.get("/console/access").has("tool-changed")
	sam.post("/console/access", "tool=read").has("Denied</span> tool-changed")
}
