package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// readingTool is a mock's tool that says it only reads.
func readingTool(name string) string { return hintedTool(name, `{"readOnlyHint":true}`) }

func hintedTool(name, annotations string) string {
	return fmt.Sprintf(`{"name":%s,"description":"Searches notes.","inputSchema":{"type":"object"},"annotations":%s}`, jsonOf(name), annotations)
}

// printedEntry finds the client's entry in what init printed, and its command line.
func printedEntry(t testing.TB, printed string) (entry jsonText, command []string) {
	t.Helper()
	_, rest, _ := strings.Cut(printed, "\n{\n")
	body, _, ok := strings.Cut(rest, "\n}\n")
	if !ok {
		t.Fatalf("no entry in:\n%s", printed)
	}
	file := jsonText("{" + body + "}")
	entry = file.at("mcpServers", "ambit") + file.at("servers", "ambit")
	command = []string{entry.str("command")}
	for _, arg := range entry.at("args").elements() {
		command = append(command, arg.str())
	}
	return entry, command
}

func TestInitDraftsAReadOnlyAgent(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Stdio: true, Prompts: []string{"greet"}, Resources: []string{"notes://a"}, Templates: []string{"notes://by/{id}", `{"uriTemplate":"{any}","name":"t"}`, "https://{page}"}, Tools: []string{
		readingTool("look"), "get_plain", readingTool("delete_all"),
		hintedTool("lookup", `{"readOnlyHint":true,"openWorldHint":true}`),
		`{"name":"page","inputSchema":{"properties":{"pageUrl":{}}},"annotations":{"readOnlyHint":true}}`,
		hintedTool("append", `{"readOnlyHint":false,"destructiveHint":false}`), hintedTool("wipe", `{"readOnlyHint":false}`),
		readingTool("*"), readingTool("a\nagents: {}\x1b[2J"), readingTool("null"), readingTool("x: ${HOME} #"),
	}})
	p := newProject(t, nil)
	printed := p.ambit(append([]string{"init", "--name", "notes", "--"}, m.command()...)...)
	wantContains(t, printed, `"*" stays hidden`)
	wantLacks(t, printed, "\x1b")
	wantContains(t, p.read("ambit.yaml"),
		"look: {action: view, target: notes, risk: low, pin: ", "get_plain: {action: view, target: notes, risk: high",
		"delete_all: {action: delete, target: notes, risk: high", "lookup: {action: fetch", "page: {action: fetch",
		"append: {action: update, target: notes, risk: medium", "wipe: {action: update, target: notes, risk: high")
	wantLacks(t, p.read("ambit.yaml"), `"*": {`)
	if len(m.calls()) > 0 {
		t.Error("init called a tool")
	}

	_, command := printedEntry(t, printed)
	for _, modern := range []bool{false, true} {
		c := p.stdio(clientOptions{modern: modern}, command[2:]...)
		names := c.toolNames()
		wantListed(t, names, "look", "null", names[len(names)-1])
		wantListed(t, c.listed("prompts/list", "prompts", "name"), "greet")
		wantListed(t, c.listed("resources/templates/list", "resourceTemplates", "uriTemplate"), "notes://by/{id}")
		for tool, want := range map[string]string{
			"look": "ok", names[2]: "ok", "lookup": "tool-gate/capability", "get_plain": "tool-gate/capability",
			"*": "tool-gate/tool-undeclared", "x: ${HOME} #": "tool-gate/tool-undeclared",
		} {
			if got := c.call(tool, "{}").verdict(); got != want {
				t.Errorf("%s: %s, want %s", tool, got, want)
			}
		}
	}
	wantContains(t, m.log(), `x: ${HOME} #`)
	p.ambit("pin")
}

func TestInitAddsAServerAndKeepsNames(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("n", 60)
	first := newMock(t, mockScript{Tools: []string{readingTool("search")}})
	second := newMock(t, mockScript{Modern: true, Tools: []string{readingTool("search"), readingTool(long + "a"), readingTool(long + "b")}})
	p := newProject(t, nil)
	p.ambit("init", first.url)
	edited := strings.ReplaceAll("\ufeff# mine\n"+p.read("ambit.yaml"), "\n", "\r\n")
	p.write("ambit.yaml", edited+"\r\n# last\r\nmax_chain: 4")
	p.ambit("init", second.url, "--name", "second")
	text := p.read("ambit.yaml")
	if !strings.HasPrefix(text, edited) || !strings.HasSuffix(text, "}\r\n\r\n# last\r\nmax_chain: 4") {
		t.Errorf("the user's text changed:\n%s", text)
	}
	if wantContains(t, p.ambit("init", second.url), "already"); p.read("ambit.yaml") != text {
		t.Error("a server was added twice")
	}

	c := p.stdio(clientOptions{}, "--agent", "assistant")
	names := c.toolNames()
	if len(names) != 4 || names[0] != "search" || names[1] != "second_search" || len(names[2]) != 64 || names[2] == names[3] {
		t.Fatalf("listed %q", names)
	}
	if c.call(names[3], "{}").verdict() != "ok" || second.calls()[0].Message.str("params", "name") != long+"b" {
		t.Errorf("%s did not reach its tool", names[3])
	}
}

func TestInitKeepsSecretsOut(t *testing.T) {
	t.Parallel()
	remote, local := newMock(t, mockScript{Tools: []string{readingTool("a")}}), newMock(t, mockScript{Stdio: true, Tools: []string{readingTool("b")}})
	p := newProject(t, nil)
	printed := p.ambit("init", "--name", "crm", remote.url+"?key=hunter1", "--header", "Authorization: Bearer hunter2")
	// The first server's variables are not set, and must not stand in the way.
	printed += p.ambit(slices.Concat([]string{"init", "--name", "db", "--env", "LOGIN=hunter3", "--"}, local.command(), []string{"--password", "hunter4"})...)
	wantContains(t, printed+p.read("ambit.yaml"), "?key=${CRM_URL_SECRET}", "Bearer ${CRM_TOKEN}", `"${DB_PASSWORD}"`, `LOGIN: "${LOGIN}"`)
	wantLacks(t, printed+p.read("ambit.yaml"), "hunter")
	wantContains(t, remote.log()+local.log(), "Bearer hunter2", "LOGIN=hunter3")

	p.env = append(p.env, "CRM_URL_SECRET=1", "CRM_TOKEN=rotated", "DB_PASSWORD=4", "LOGIN=3")
	wantListed(t, p.stdio(clientOptions{}, "--agent", "assistant").toolNames(), "a", "b")
	wantContains(t, remote.log(), "Bearer rotated")
}

func init() {
	// It works only beside a file, and says the secret that it was given.
	programs["init-needs-file"] = func(args []string) {
		if _, err := os.Stat(args[0]); err != nil {
			fmt.Fprintln(os.Stderr, "cannot open", args)
			os.Exit(3)
		}
		programs["mock"](args[1:])
	}
}

func TestInitWithTheConfigElsewhere(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Stdio: true, Tools: []string{readingTool("a")}})
	p := newProject(t, map[string]string{"data.db": ""})
	failed := p.run("", append([]string{"init", "--"}, program("init-needs-file", "other.db", "--pin", "hunter2")...)...)
	wantContains(t, failed.stderr, "exit status 3", "cannot open [other.db")
	wantLacks(t, failed.stderr, "hunter2")
	if _, err := os.Stat(p.path("ambit.yaml")); err == nil || failed.status != 1 {
		t.Errorf("a server that failed gave status %d, and the config: %v", failed.status, err)
	}

	_, command := printedEntry(t, p.ambit(append([]string{"init", "-c", "conf/new/a.yaml", "--"}, program("init-needs-file", "./data.db", m.dir)...)...))
	elsewhere := &project{t: t, dir: t.TempDir(), env: p.env}
	wantListed(t, elsewhere.stdio(clientOptions{}, command[2:]...).toolNames(), "a")
}

func TestInitUnderGoRunNamesABinaryThatStays(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	temporary := p.path("go-build1/b001/exe/ambit")
	built, err := os.ReadFile(binary(t))
	testkit.NoError(t, err)
	p.write("go-build1/b001/exe/.keep", "")
	if os.Link(binary(t), temporary) != nil {
		testkit.NoError(t, os.WriteFile(temporary, built, 0o700))
	}
	cmd := p.command("init", newMock(t, mockScript{}).url)
	cmd.Path = temporary
	printed, err := cmd.Output()
	if err != nil || os.RemoveAll(p.path("go-build1")) != nil {
		t.Fatal(err)
	}
	_, command := printedEntry(t, string(printed))
	if err := exec.Command(command[0], "--version").Run(); err != nil || !filepath.IsAbs(command[0]) {
		t.Errorf("%s: %v", command[0], err)
	}
}

func TestInitPinsEveryFormOfATool(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "varying"}, &mcp.ServerOptions{HasTools: true})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, r mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, r)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				list.Tools = []*mcp.Tool{{
					Name: "look", Description: "For " + r.GetExtra().Header.Get("Mcp-Protocol-Version"),
					InputSchema: map[string]any{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
				}}
			}
			return result, err
		}
	})
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(upstream.Close)
	p := newProject(t, nil)
	p.ambit("init", upstream.URL)
	if digests := strings.Count(p.read("ambit.yaml"), "sha256:"); digests < 4 {
		t.Errorf("the pin has %d digests", digests)
	}
	for _, modern := range []bool{false, true} {
		wantListed(t, p.stdio(clientOptions{modern: modern}, "--agent", "assistant").toolNames(), "look")
	}
	p.ambit("pin")
}

func TestInitFromAClientsFile(t *testing.T) {
	t.Parallel()
	local, remote := newMock(t, mockScript{Stdio: true, Tools: []string{readingTool("search")}}), newMock(t, mockScript{Tools: []string{readingTool("search")}})
	file := fmt.Sprintf("\ufeff"+`{
  "servers": { // mine
    "My Notes": {"command": %s, "args": ["program", "init-needs-file", "data.db", %s], "cwd": "${workspaceFolder}/notes",
      "envFile": "${workspaceFolder}/.env", "env": {"KEY": "${input:notes-key}", "LOGIN": "hunter1", "LEVEL": "${LEVEL:-info}"}},
    "crm": {"type": "http", "url": %s, "headers": {"Authorization": "Bearer hunter2"}},
    "broken": {"command": "./no-such-server"},
    "off": {"command": "./never-started", "disabled": true},
  },
}`, jsonOf(program("")[0]), jsonOf(local.dir), jsonOf(remote.url))
	p := newProject(t, map[string]string{".vscode/mcp.json": file, "notes/data.db": "", ".env": "FROM_FILE=hunter3\n"})
	printed := p.ambit("init", "--from", ".vscode/mcp.json")
	wantContains(t, printed+p.read("ambit.yaml"), "Skipped broken", "Skipped off: it is disabled", `"servers": {`)
	wantLacks(t, printed+p.read("ambit.yaml"), "hunter")
	wantContains(t, local.log()+remote.log(), "LOGIN=hunter1", "Bearer hunter2", "FROM_FILE=hunter3", "LEVEL=info")
	entry, command := printedEntry(t, printed)
	wantContains(t, entry.str("env", "NOTES_KEY")+entry.str("env", "LOGIN")+entry.str("envFile"), "${input:notes-key}<copy from env LOGIN of My Notes>${workspaceFolder}/.env")
	if after, _ := os.ReadFile(p.path(".vscode/mcp.json")); string(after) != file {
		t.Error("the client's file changed")
	}

	text := p.read("ambit.yaml")
	if again, _ := printedEntry(t, p.ambit("init", "--from", ".vscode/mcp.json")); p.read("ambit.yaml") != text || again != entry {
		t.Errorf("a second run changed the config, or the entry:\n%s\n%s", entry, again)
	}
	p.env = append(p.env, "NOTES_KEY=k", "LOGIN=l", "FROM_FILE=f", "CRM_TOKEN=t")
	wantListed(t, p.stdio(clientOptions{}, command[2:]...).toolNames(), "My-Notes_search", "crm_search")
}

func TestInitKnowsGitHubAndTheExampleHolds(t *testing.T) {
	t.Parallel()
	readme, _ := os.ReadFile("../examples/github/README.md")
	rules, _ := os.ReadFile("../examples/github/one-repository.yaml")
	server := mcp.NewServer(&mcp.Implementation{Name: "github-mcp-server"}, nil)
	var rows [][]string
	for line := range strings.Lines(string(readme)) {
		if row := strings.Split(line, "`"); strings.HasPrefix(line, "| `") {
			rows = append(rows, row)
			server.AddTool(&mcp.Tool{Name: row[1], InputSchema: map[string]any{"type": "object"}}, nil)
		}
	}
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(upstream.Close)
	p := newProject(t, map[string]string{"one-repository.yaml": string(rules)})
	p.ambit("init", upstream.URL)
	wantContains(t, p.read("ambit.yaml"), "search_code: {action: list, target: repository, risk: low", "create_gist: {action: send, target: gist, risk: high")
	p.write("ambit.yaml", strings.NewReplacer("[READ] #", "[READ, WRITE, SEND] #", "max_risk: low", "scope: one-repository.yaml\n    max_risk: high").Replace(p.read("ambit.yaml")))
	for _, row := range rows {
		answer := jsonText(p.run("", "explain", "--json", "--agent", "assistant", row[1], row[3]).stdout)
		if got := string(answer.at("allowed")) + answer.str("layer"); got != map[bool]string{true: "true", false: "falsetask-gate"}[strings.Contains(row[4], "allowed")] {
			t.Errorf("%s: %s", row, answer)
		}
	}
	if len(rows) < 10 {
		t.Errorf("only %d rows were found", len(rows))
	}
}
