package config

import "github.com/ambit-gate/ambit/policy"

// BuiltIn is the [Declared.Position] of a tool that comes declared.
const BuiltIn = "built-in"

// builtinTools declares the tools that coding agents bring with them. An entry
// of the same name under the config's own "tools" replaces one.
func builtinTools() map[string]*Declared {
	tools := map[string]*Declared{}
	declare := func(action, target, risk string, names ...string) {
		for _, name := range names {
			tools[name] = &Declared{Declaration: policy.Declaration{Action: action, Target: target, Risk: risk}, Position: BuiltIn}
		}
	}
	declare("view", "file", "low", "Read", "Grep")
	declare("list", "file", "low", "Glob", "LS")
	declare("update", "file", "medium", "Write", "Edit", "MultiEdit", "NotebookEdit")
	declare("run", "shell", "high", "Bash")
	declare("fetch", "web", "medium", "WebFetch", "WebSearch")
	declare("run", "agent", "medium", "Task", "Agent")
	return tools
}
