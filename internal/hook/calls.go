package hook

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

// callsOf returns the event's call, and then any others that it amounts to, which must pass as well.
func callsOf(s *app.Snapshot, e *event, here *ambit.Local) ([]ambit.Call, error) {
	call := declaredCall(s, e)
	call.Arguments = e.input
	if call.Upstream != "" {
		call.Local = upstreamLocal(call.Local, here)
		return []ambit.Call{call}, nil
	}
	call.Local = here
	switch {
	case call.Declaration == nil:
	case isPatchTool(call.Name):
		return patchCalls(call)
	case e.host.Name == config.Cursor && call.Declaration.Target == "file":
		call = withFilePath(call)
	case call.Name == "web_fetch":
		call.Arguments = withPromptURLs(e.input)
	case isShellTool(call.Name):
		return shellCalls(s, call)
	}
	return []ambit.Call{call}, nil
}

func isShellTool(name string) bool {
	return name == "Bash" || name == "Shell" || name == "run_shell_command"
}

// declaredCall finds the tool's declaration. An upstream's pattern never takes
// in the host's own tools, and no server's tool borrows a built-in's declaration.
func declaredCall(s *app.Snapshot, e *event) ambit.Call {
	key, own, declared := s.Config.Tools.Find(e.tool)
	if declared && slices.Contains(own.Hosts, e.host.Name) {
		return s.OwnCall(e.tool)
	}
	if e.isMCP() {
		if route, ok := e.route(s); ok && key != e.tool {
			return route.Call()
		}
		// Cursor alone calls a server's tool by its own name.
		name := cmp.Or(e.server.tool, strings.TrimPrefix(e.tool, cursorMCPPrefix))
		if bare := s.Config.Tools.Entries[name]; !declared && e.host.Name == config.Cursor && bare != nil && bare.Hosts == nil {
			return s.OwnCall(name)
		}
		return s.OwnCall(e.tool)
	}
	if routes := s.Routes(policy.Tool, e.tool); len(routes) > 0 && routes[0].TakesAll() {
		return s.OwnCall(e.tool)
	}
	return s.Call(policy.Tool, e.tool)
}

// upstreamLocal has a server's paths read as the gateway reads them. The host
// may start it in another folder, and even a remote one is kept from Ambit's files.
func upstreamLocal(theirs, here *ambit.Local) *ambit.Local {
	if theirs == nil {
		return &ambit.Local{}
	}
	local := *theirs
	local.Bases = append(slices.Clone(local.Bases), here.Root, here.Cwd)
	return &local
}

// patchCalls judges a patch as one call whose file_path lists its files, so
// that it passes, spends and is approved whole. Removing is a second call.
func patchCalls(call ambit.Call) ([]ambit.Call, error) {
	var texts []string
	for _, m := range call.Arguments {
		if slices.Contains([]string{"command", "patch", "input"}, m.Name) {
			texts = append(texts, stringsIn(m.Value)...)
		}
	}
	return fileCalls(call, strings.Join(texts, "\n"), "")
}

func fileCalls(call ambit.Call, text, dir string) ([]ambit.Call, error) {
	p, err := parsePatch(text)
	if err != nil {
		return nil, err
	}
	arguments := func(files []string) rawjson.Object {
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = shell.Join(dir, file)
		}
		return rawjson.Object{{Name: "file_path", Value: oneOrList(paths)}, {Name: "content", Value: rawjson.Quote(text)}}
	}
	call.Arguments = arguments(p.files)
	if len(p.removed) == 0 {
		return []ambit.Call{call}, nil
	}
	return []ambit.Call{call, removal(call, arguments(p.removed))}, nil
}

func removal(patch ambit.Call, arguments rawjson.Object) ambit.Call {
	declaration := *patch.Declaration
	declaration.Action = "delete"
	patch.Declaration, patch.Arguments = &declaration, arguments
	return patch
}

// shellCalls turns a list of words into shell text. Codex applies a patch that
// comes as a command itself, so its files are judged too.
func shellCalls(s *app.Snapshot, call ambit.Call) ([]ambit.Call, error) {
	command := call.Arguments.Get("command")
	text, _ := rawjson.Text(command)
	if words := stringsIn(command); command.Kind() == '[' && len(words) > 0 {
		for i, word := range words {
			var err error
			if words[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
				return nil, errors.New("the command holds a word that no shell can take")
			}
		}
		text = strings.Join(words, " ")
		call.Arguments = call.Arguments.With("command", rawjson.Quote(text))
	}
	calls := []ambit.Call{call}
	if !strings.Contains(text, "*** Begin Patch") {
		return calls, nil
	}
	var dirs []string
	for _, c := range shell.Analyze(text, call.Local.Cwd, call.Local.Disk).Commands {
		if !isPatchTool(shell.Program(c.Words[0])) || slices.Contains(dirs, c.Dir) {
			continue
		}
		dirs = append(dirs, c.Dir)
		applied := s.OwnCall("apply_patch")
		applied.Local = call.Local
		more, err := fileCalls(applied, strings.Join(append(stringsIn(command), c.Words[1:]...), "\n"), c.Dir)
		if err != nil {
			return nil, err
		}
		calls = append(calls, more...)
	}
	return calls, nil
}

// withFilePath adds file_path for Cursor, whose versions name the same argument in several ways.
func withFilePath(call ambit.Call) ambit.Call {
	for _, name := range []string{"path", "target_file", "target_notebook"} {
		if path := call.Arguments.Get(name); path != nil && call.Arguments.Get("file_path") == nil {
			call.Arguments = call.Arguments.With("file_path", path)
			call.Incidental = append(slices.Clone(call.Incidental), name, "file_path")
		}
	}
	return call
}

// withPromptURLs adds, as url, the addresses that Gemini CLI takes from a prompt.
func withPromptURLs(input rawjson.Object) rawjson.Object {
	prompt, _ := input.Text("prompt")
	urls := stringsIn(input.Get("url"))
	// JavaScript also counts a byte-order mark as a space.
	for word := range strings.FieldsSeq(strings.ReplaceAll(prompt, "\uFEFF", " ")) {
		if strings.Contains(word, "://") {
			urls = append(urls, word)
		}
	}
	if len(urls) == 0 {
		return input
	}
	return input.With("url", oneOrList(urls))
}

// stringsIn returns a string, or the elements of a list of strings. Anything else has none.
func stringsIn(v jsontext.Value) (texts []string) {
	if text, ok := rawjson.Text(v); ok {
		return []string{text}
	}
	if json.Unmarshal(v, &texts) != nil {
		return nil
	}
	return texts
}

func oneOrList(texts []string) jsontext.Value {
	values := make([]jsontext.Value, len(texts))
	for i, text := range texts {
		values[i] = rawjson.Quote(text)
	}
	if len(values) == 1 {
		return values[0]
	}
	return rawjson.Array(values...)
}

// subagent returns the agent that the event adds to the chain, or "". A type
// with a profile is always held to it, and one with none has no capability
// unless the config names a profile for all such.
func subagent(s *app.Snapshot, e *event) string {
	if _, ok := s.Config.Agents[e.agentType]; ok {
		return e.agentType
	}
	for _, id := range slices.Sorted(maps.Keys(s.Config.Agents)) {
		if strings.EqualFold(id, e.agentType) {
			return id
		}
	}
	if e.agentID == "" {
		return ""
	}
	return cmp.Or(s.Config.Hook.Subagent, e.agentType, "subagent")
}
