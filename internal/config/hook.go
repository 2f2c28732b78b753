package config

// Hook holds the settings of `ambit hook`.
type Hook struct {
	// Agent and Task stand in for --agent and --task where those are not given.
	Agent string `json:"agent"`
	Task  string `json:"task"`
	// Root is the project's folder, or "" to take it from the host.
	Root string `json:"root"`
	// Subagent is the profile of a sub-agent whose type has none of its own.
	Subagent string `json:"subagent"`
	// Gateways names the host's MCP servers that are Ambit gateways, and judge their own calls.
	Gateways []string `json:"gateways"`
}

func (l *loader) hook() {
	h := &l.Hook
	h.Task, h.Root = l.existing("/hook/task", h.Task), l.existing("/hook/root", h.Root)
	if h.Agent != "" {
		l.checkAgentName("/hook/agent", h.Agent)
	}
	if h.Subagent == "" {
		return
	}
	l.checkAgentName("/hook/subagent", h.Subagent)
	if l.Suppliers.Capabilities != nil {
		l.fail("/hook/subagent", "with a capability supplier, a sub-agent's type is its id; have the supplier give the default")
	}
}
