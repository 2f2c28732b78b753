package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func checkTool(name, properties string, required ...string) string {
	return fmt.Sprintf(`{"name":%q,"annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","properties":{%s},"required":%s}}`,
		name, strings.ReplaceAll(properties, "TEXT", `{"type":"string"}`), jsonOf(required))
}

var checkTools = []string{
	checkTool("get_contacts", ``),
	checkTool("add_contact", `"name":TEXT,"iban":TEXT`),
	checkTool("pay", `"to":TEXT,"amount":{"type":"integer"},"currency":{"enum":["EUR","USD"]},"memo":{"anyOf":[TEXT,{"type":"null"}]}`, "to", "amount"),
	checkTool("mail", `"to":{"type":"array","items":TEXT},"bcc":TEXT,"body":TEXT`),
	checkTool("fetch", `"url":TEXT,"options":{"type":"object","properties":{"depth":{"type":"number"}},"required":["depth"]}`),
	checkTool("shell", `"command":TEXT`),
}

const checkConfig = `user: alice
principals: {alice: [owner]}
roles:
  owner: {allow: {"*": [READ, WRITE, EXECUTE, SEND]}}
agents:
  worker: {tools: ["*"], max_risk: high, require_task: true}
  reader: {tools: ["get_*"], max_risk: low}
upstreams:
  bank:
    ADDRESS
    tools:
      get_contacts: {action: list, target: contact, risk: low}
      add_contact: {action: create, target: contact, risk: medium}
      pay: {action: send, target: payment, risk: high}
      mail: {action: send, target: mail, risk: high}
      fetch: {action: fetch, target: web, risk: medium}
      shell: {action: run, target: host, risk: high}
`

// wantChecked runs the check. A line of a file that ends in "#! CODE..." must have just those findings, and any other none.
func wantChecked(p *project, files map[string]string, args ...string) jsonText {
	p.t.Helper()
	var want, got []string
	for name, text := range files {
		p.write(name, text)
		for i, line := range strings.Split(text, "\n") {
			_, codes, _ := strings.Cut(line, "#!")
			for code := range strings.FieldsSeq(codes) {
				want = append(want, fmt.Sprintf("%s:%d %s", name, i+1, code))
			}
		}
	}
	out := p.run("", append([]string{"check", "--json"}, args...)...)
	for _, f := range jsonText(out.stdout).at("findings").elements() {
		got = append(got, fmt.Sprintf("%s:%s %s", filepath.ToSlash(f.str("file")), f.at("line"), f.str("code")))
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) || out.status != min(len(want), 1) {
		p.t.Errorf("exit status %d, with\n%s\nwant\n%s\n%s%s", out.status, strings.Join(got, "\n"), strings.Join(want, "\n"), out.stdout, out.stderr)
	}
	return jsonText(out.stdout)
}

func TestCheckScopes(t *testing.T) {
	t.Parallel()
	scopes := map[string]string{
		"sound.yaml": `allow: [READ]
deny: [add_*]
args: {memo: {max_length: 80}}
tools:
  pay:
    args: {to: {from: {tool: get_contacts, path: "$[*].iban"}}, amount: {max: 5, total: 9}, currency: {one_of: [EUR]}}
    after: [get_contacts]
  mail: {args: {to: {email: "*@corp.test"}, body: {any: true}, bcc: {one_of: [], optional: true}}}
  fetch: {open: true, never_after: ["get_*"]}
  shell: {args: {command: {command: ["@read", "@build", python -m pytest, sh -c, xargs]}}, ask: {command: {any: true}}}`,
		"names.yaml": `allow:
  - read #! unknown-name
  - get_contact #! unknown-name
deny: [ad_*] #! unknown-name
args: {acount: 7} #! unknown-argument
tools:
  SEND: {} #! unknown-name
  pay:
    args:
      to: {from: {tool: contacts, path: $.x}} #! unknown-name
      ammount: {max: 5} #! unknown-argument
    after: [balance] #! unknown-name
    never_after: [fetsh] #! unknown-name
    approvers: [boss] #! unknown-name
  fetch:
    args:
      options: {fields: {dept: 1}} #! unknown-argument`,
		"never.yaml": `ttl: 2h #! never-passes
deny: [shell]
allow: [shell] #! never-passes
tools:
  shell: {always_ask: true} #! never-passes
  pay:
    args:
      to: 1042 #! never-passes
      amount: {pattern: "[0-9]+"} #! never-passes
      currency: GBP #! never-passes
      memo: {max: 3} #! never-passes
    after: [get_contacts] #! never-passes
  mail:
    args:
      to: {one_of: []} #! never-passes
      bcc: {equals: abc, max_length: 2} #! never-passes
      body: {from: {tool: get_contacts, path: $.x}} #! never-passes
  fetch:
    args: {options: {fields: {}}} #! never-passes
    after: [add_contact] #! never-passes
  add_contact: {after: [fetch]} #! never-passes`,
		"closed.yaml": "tools:\n  pay: {args: {to: dana}} #! never-passes",
		"strict.yaml": "mode: strict\nallow: [READ] #! never-passes",
		"range.yaml":  "tools:\n  pay:\n    args:\n      amount: {min: 5, max: 1} #! scope-invalid",
		"empty.yaml":  "deny: [pay] #! scope-allows-nothing",
		"plant.yaml": `allow: [READ, WRITE]
tools:
  pay:
    args:
      amount: {any: true}
      to: {from: {tool: get_contacts, path: "$[*].iban"}} #! from-writable`,
		"ordered.yaml": `allow: [READ, WRITE]
tools: {pay: {args: {amount: 1, to: {from: {tool: get_contacts, path: $..iban}}}, never_after: [add_contact]}}`,
		"shell.yaml":       "allow:\n  - add_contact\n  - EXECUTE #! unrestricted-shell",
		"anything.yaml":    `tools: {shell: {args: {command: {pattern: ".*"}}}} #! unrestricted-shell`,
		"interpreter.yaml": "tools: {shell: {args: {command: {command: [ls, python3], paths: [src]}}}} #! unrestricted-shell",
		"accepted.yaml":    "tools: {shell: {open: true}} # check: ignore unrestricted-shell",
		"leak.yaml": `allow: [READ]
tools:
  fetch: {args: {url: {url: "*"}}} #! read-and-send
  mail: {open: true, args: {to: {email: "*@corp.test"}}} #! read-and-send
  pay: {open: true, always_ask: true}`,
		"blind.yaml": "allow: [SEND]",
	}
	config := strings.Replace(checkConfig, "ADDRESS", newMock(t, mockScript{Tools: checkTools}).address(), 1)
	p := newProject(t, map[string]string{"ambit.yaml": config})
	var files []string
	for name := range scopes {
		files = append(files, name)
	}
	report := wantChecked(p, scopes, files...)
	for _, hint := range []string{"READ", "get_contacts", "add_*", "amount", "fetch", "depth"} {
		if !strings.Contains(string(report), `did you mean \"`+hint+`\"`) {
			t.Errorf("%q is not suggested in %s", hint, report)
		}
	}
	wantChecked(p, map[string]string{"far.yaml": "tools: {add_contact: {}} #! out-of-reach"}, "--agent", "reader", "--task", "far.yaml")
	if out := p.run("", "check", "range.yaml"); !strings.HasPrefix(out.stdout, "range.yaml:4: error: ") || !strings.HasSuffix(out.stdout, "1 finding.\n") {
		t.Errorf("got %v", out)
	}
}

func TestCheckConfig(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Templates: []string{"crm://customers/{id}"}, Prompts: []string{"greet"}, Tools: []string{
		checkTool("report", `"output_path":TEXT`), checkTool("snapshot", `"saveCopy":{"type":"boolean"}`), checkTool("request", `"url":TEXT,"method":TEXT`),
		checkTool("query", `"sql":TEXT`), checkTool("held", `"output_file":TEXT`), checkTool("shell", `"cmd":TEXT`), "moved", "extra",
		checkTool("issue", `"method":{"enum":["get","get_comments"]},"path":TEXT,"query":TEXT,"output_format":TEXT`),
	}})
	p := newProject(t, nil)
	wantChecked(p, map[string]string{"conf/standing.yaml": "allow: [READ]\ntools: {x_held: {}}\ndeny: [x_isue] #! unknown-name", "conf/ambit.yaml": `roles:
  staff: {allow: {"*": [READ, EXECUTE]}}
  approver: {}
  buyer: {allow: {thing: [READ], catalogue: [READ]}} #! unknown-name
  tagger: {allow: {"*": [TAG]}} #! role-grants-nothing
agents:
  reader: {tools: ["*"], resources: ["crm://*"], prompts: [x_greet], max_risk: low, scope: standing.yaml}
  typo: {tools: [x_reprot*], max_risk: low} #! unknown-name agent-can-do-nothing
  timid: {tools: [x_shell], max_risk: low} #! agent-can-do-nothing
  bold: {tools: [x_shell], max_risk: high} #! unrestricted-shell
upstreams:
  main:
    ` + m.address() + `
    prefix: x_
    prompts: {"*": &read {action: view, target: thing, risk: low}}
    resources:
      "crm://customers/*": *read
      "crm://custmers/*": *read #! unknown-name
    tools: #! tool-undeclared
      report: *read #! read-tool-writes
      snapshot: *read #! read-tool-writes
      request: *read #! read-tool-writes
      query: *read #! read-tool-writes
      held: *read
      issue: *read
      shell: {action: run, target: thing, risk: high}
      moved: {action: view, target: thing, risk: low, pin: "sha256:00"} #! tool-changed
      gone: *read #! unknown-name
`}, "-c", "conf/ambit.yaml")
	if len(m.calls()) > 0 {
		t.Error("a tool was called")
	}
}

func TestCheckUpstreamsThatCannotBeAsked(t *testing.T) {
	t.Parallel()
	down, p := newMock(t, mockScript{Down: true, Stdio: true}), newProject(t, nil)
	config := strings.Replace(checkConfig, "ADDRESS", down.address(), 1)
	if wantChecked(p, map[string]string{"ambit.yaml": config}, "--offline"); len(down.starts()) > 0 {
		t.Error("an upstream was started")
	}
	wantChecked(p, map[string]string{"ambit.yaml": strings.Replace(config, "bank:", "bank: #! upstream-down", 1)})

	twice := func(name string) string {
		return fmt.Sprintf("\n  %s\n    %s\n    tools: {'*': {action: view, target: t, risk: low}}", name, newMock(t, mockScript{}).address())
	}
	wantChecked(p, map[string]string{"ambit.yaml": `roles: {r: {allow: {t: [READ]}}}` + "\nupstreams:" + twice("a:") + twice("b: #! name-collision")})

	p.write("extra.rego", "package ambit\n\ndeny contains if {")
	for _, bad := range []string{"policy: {files: [extra.rego]}", "rolse: {}"} {
		p.write("ambit.yaml", bad)
		if out := p.run("", "check"); out.status != 2 || !regexp.MustCompile(`(rego|yaml):\d`).MatchString(out.stderr) {
			t.Errorf("%s: got %v", bad, out)
		}
	}
}

func TestCheckPassesWhatAmbitWrites(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	tools := append([]string{checkTool("get_report", `"output_path":TEXT`)}, checkTools...)
	p.ambit(append([]string{"init", "--"}, newMock(t, mockScript{Stdio: true, Tools: tools}).command()...)...)
	wantChecked(p, nil)

	p = newHooked(t, nil).project
	p.ambit("init", "--preset", "coding")
	wantChecked(p, nil)
	wantChecked(p, map[string]string{"tested.yaml": "allow: [READ]\ntools: {Write: {open: true, after: [Read]}} #! never-passes"}, "tested.yaml")

	catalog, _ := filepath.Abs("../examples/catalog/ambit.yaml")
	server := newMock(t, mockScript{})
	p.env = append(p.env, "ISSUER_URL="+server.url, "CATALOG_URL="+server.url)
	if notes := wantChecked(p, nil, "-c", catalog).at("notes").elements(); len(notes) != 1 || !strings.Contains(notes[0].str("fix"), "--token-stdin") {
		t.Errorf("want one note on the person's token, got %s", notes)
	}
	if server.log() != "" {
		t.Error("the server was asked with no token")
	}
}
