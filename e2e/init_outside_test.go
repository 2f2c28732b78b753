//go:build outside

package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestInitGuardsTheRealFilesystemServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"work/a.txt": "hello"})
	entry, command := printedEntry(t, p.ambit("init", "--", npmProgram(t, "mcp-server-filesystem"), "./work"))
	wantContains(t, p.read("ambit.yaml"), "as Ambit ships them")
	wantLacks(t, p.read("ambit.yaml"), "drafted from")
	for _, sdk := range []int{1, 2} {
		var replies []map[string]any
		runNode(t, plan{SDK: sdk, Command: command, Env: map[string]string{"HOME": t.TempDir(), "XDG_STATE_HOME": entry.str("env", "XDG_STATE_HOME")}, Requests: []planned{
			{Method: "tools/list"},
			plannedCall("read_text_file", `{"path":%q}`, p.path("work/a.txt")),
			plannedCall("write_file", `{"path":%q,"content":"x"}`, p.path("work/b.txt")),
		}}, &replies, "drive.ts")
		all := jsonOf(replies)
		var names []string
		for _, tool := range all.at(0, "tools").elements() {
			names = append(names, tool.str("name"))
		}
		wantListed(t, names, strings.Fields(`read_file read_text_file read_media_file read_multiple_files list_directory
			list_directory_with_sizes directory_tree search_files get_file_info list_allowed_directories`)...)
		if _, err := os.Stat(p.path("work/b.txt")); err == nil || all.str(1, "content", 0, "text") != "hello" || all.str(2, "_meta", "dev.ambit/denial", "code") != "capability" {
			t.Errorf("client %d read %s, and wrote %s", sdk, all.at(1), all.at(2))
		}
	}
	wantContains(t, p.ambit("audit", "tail"), "write_file")
}

func TestInitShipsADeclarationForEveryRealTool(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args []string
		want string
	}{
		"mcp-server-memory": {nil, "delete_entities: {action: delete"},
		"playwright-mcp":    {[]string{"--caps=vision,pdf,devtools,network,storage,testing,config"}, "browser_navigate: {action: fetch"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, nil)
			p.ambit(append([]string{"init", "--", npmProgram(t, name)}, c.args...)...)
			wantContains(t, p.read("ambit.yaml"), "as Ambit ships them", c.want)
			wantLacks(t, p.read("ambit.yaml"), "drafted from", "does not say")
		})
	}
}

func TestInitSeesToolsThatOnlySomeClientsGet(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.ambit("init", "--", npmProgram(t, "mcp-server-everything"))
	wantContains(t, p.read("ambit.yaml"), "trigger-elicitation-request:")
	c := p.stdio(clientOptions{modern: true, capabilities: `{"elicitation":{"form":{}}}`})
	wantContains(t, strings.Join(c.toolNames(), " "), "trigger-elicitation-request", "echo")
}
