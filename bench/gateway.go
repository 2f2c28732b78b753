package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// A gateway is how an Ambit is set up. Whatever is not named here has its default.
type gateway struct {
	// server is what the upstreams are. It is reached at url, or else is a command.
	server server
	url    string
	// copies is how many more upstreams there are. With any, each has a prefix.
	copies int
	// byName declares each tool under its exact name, and grants it so to the last agent.
	byName bool
	// resources is how many patterns of resources are declared, and principals how many people.
	resources, principals int
	// stdio runs `ambit stdio` in place of `ambit serve`.
	stdio    bool
	database string
	rego     bool
}

// agents is the longest chain, oldest first. A shorter one is its end.
var agents = []string{"agent-1", "agent-2", "agent-3", "agent-4", "agent-5", "planner", "worker", "helper"}

// usualHops is the length of a chain, unless a workload says otherwise.
const usualHops = 3

const commonConfig = `
roles:
  reader: {allow: {"*": [READ]}}
agents:
  planner: {tools: ["*"], resources: ["*"], max_risk: high, start_tasks: true}
  worker: {tools: ["*tool_*"], resources: ["note://*"], categories: [READ], max_risk: medium, start_tasks: true}
`

// allowed reports whether a chain may use the ith tool, as it may one in five.
func allowed(i int) bool { return i%10 == 0 || i%10 == 7 }

// granted returns the last agent's tools.
func (g gateway) granted() (tools []string) {
	if !g.byName {
		return []string{`"*0"`, `"*7"`}
	}
	for u := range 1 + g.copies {
		for i := range g.server.tools() {
			if allowed(i) {
				tools = append(tools, g.prefix(u)+toolName(i))
			}
		}
	}
	return tools
}

const operatorRule = `package operator

deny contains "the amount is over the limit" if input.arguments.amount > 1000000000
`

func (l *lab) config(name string, g gateway) string {
	const declaration = "{action: view, target: note, risk: low}"
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("state: %s-state", name)
	if g.database != "" {
		line("database: %q", g.database)
	}
	if g.rego {
		line("policy: {files: [operator.rego]}")
	}
	if !g.stdio {
		line("issuers:\n  - {url: %q, audience: [%s], roles_claim: roles}", l.issuer.URL, audience)
	}
	text.WriteString(commonConfig)
	line(`  helper: {tools: [%s], resources: ["note://*"], max_risk: low, start_tasks: true}`, strings.Join(g.granted(), ", "))
	for _, agent := range agents[:len(agents)-usualHops] {
		line(`  %s: {tools: ["*tool_*"], actions: [view, list], max_risk: medium, start_tasks: true}`, agent)
	}
	line("upstreams:")
	for u := range 1 + g.copies {
		line("  bench%d:", u)
		if g.url != "" {
			line("    url: %s/mcp", g.url)
		} else {
			line("    command: [%q, be, upstream, %s, %q]", l.self, onStdio, g.server.encode())
		}
		line("    prefix: %q", g.prefix(u))
		line("    tools:")
		if g.byName {
			for i := range g.server.tools() {
				line("      %s: %s", toolName(i), declaration)
			}
		} else {
			line(`      "*": %s`, declaration)
		}
		line("    resources:")
		for i := range g.resources {
			line(`      "note://folder-%d/*": %s`, i, declaration)
		}
	}
	line("principals:")
	for i := range max(g.principals, 1) {
		line("  %s: [reader]", principal(int64(i)))
	}
	return text.String()
}

func (g gateway) prefix(upstream int) string {
	if g.copies == 0 {
		return ""
	}
	return fmt.Sprintf("bench%d_", upstream)
}

func principal(n int64) string { return fmt.Sprint("user-", n) }

// configure writes the files of the Ambit of that name.
func (l *lab) configure(name string, g gateway) error {
	return errors.Join(l.write(name+".yaml", l.config(name, g)), l.write("operator.rego", operatorRule), l.write("scope.json", usualScope))
}

func (l *lab) startAmbit(ctx context.Context, name string, g gateway) (c *contender, err error) {
	if g.stdio {
		args := []string{l.binary, "stdio", "-c", name + ".yaml", "--user", principal(0), "--task", "scope.json"}
		for _, agent := range chain(0) {
			args = append(args, "--agent", agent)
		}
		return l.startPiped(ctx, name, args...)
	}
	c, err = l.start(ctx, name, func(address string) []string {
		return []string{l.binary, "serve", "-c", name + ".yaml", "--listen", address}
	})
	if err == nil {
		c.isAmbit = true
	}
	return c, err
}

func chain(hops int) []string { return agents[len(agents)-cmp.Or(hops, usualHops):] }
