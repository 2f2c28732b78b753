package hook

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/rawjson"
)

func FuzzEvent(f *testing.F) {
	f.Add([]byte(`{"hook_event_name":"PreToolUse","cwd":"/p","tool_name":"Bash","tool_input":{"command":"ls"},"mcp_server":{"name":"a"}}`))
	f.Add([]byte(`{"hook_event_name":"beforeMCPExecution","cursor_version":"1","tool_name":"Read","tool_input":"{}","command":"ambit stdio"}`))
	f.Add([]byte(`{"tool_name":"Read","tool_input":{},"mcp_context":{"server_name":"a","tool_name":"b","command":"c","args":["d"]}}`))
	f.Add([]byte(`{"tool_name":"apply_patch","tool_input":"*** Begin Patch","workspace_roots":["/p"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, host := range Hosts() {
			e, err := parseEvent(host, data)
			if err != nil {
				continue
			}
			if _, err := rawjson.Parse(e.input.JSON()); err != nil || e.tool == "" {
				t.Errorf("%s: accepted the tool %q with %s", host.Name, e.tool, e.input.JSON())
			}
			if e.server.tool != "" && !e.isMCP() {
				t.Errorf("%s: a server's tool passes for the built-in %q", host.Name, e.tool)
			}
		}
	})
}

// Whatever surrounds it, a header's file is judged or the patch is refused.
func FuzzPatch(f *testing.F) {
	f.Add("*** Begin Patch\r\n*** Update File: a\r\n@@\r\n-a\r\n+b", "*** End Patch")
	f.Add("<<'EOF'\n*** Begin Patch\n*** Add File: a\n+*** End Patch", "*** Move to: b\n*** End Patch\nEOF")
	f.Fuzz(func(t *testing.T, before, after string) {
		p, err := parsePatch(before + "\n \t*** Delete File: the target \n" + after)
		if err == nil && (!slices.Contains(p.files, "the target") || !slices.Contains(p.removed, "the target")) {
			t.Errorf("missed the file: %+v", p)
		}
	})
}

func TestPatchNamesBothEndsOfAMove(t *testing.T) {
	p, err := parsePatch("*** Begin Patch\n*** Add File: a b\n+*** Delete File: text\n*** Update File: c\n*** Move to: d\n*** End of File\n*** End Patch")
	if err != nil || !slices.Equal(p.files, []string{"a b", "c", "d"}) || !slices.Equal(p.removed, []string{"c"}) {
		t.Errorf("got %+v, %v", p, err)
	}
}

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("broken") }

func TestPanicDenies(t *testing.T) {
	var stdout, stderr strings.Builder
	run := Run{Host: mustFind(t, "gemini"), Deadline: time.Minute}
	if status := run.Answer(t.Context(), panicking{}, &stdout, &stderr); status != blocked || !strings.Contains(stdout.String(), `"decision":"deny"`) {
		t.Errorf("got status %d and %s", status, &stdout)
	}
}
