package ambit

import (
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// A Call is one use of a tool, a resource or a prompt. Name and Arguments are
// all that most programs set; the rest is for whoever relays or hosts the call.
type Call struct {
	// Name is the tool's or prompt's name, or the resource's URI, as the caller sees it.
	Name      string
	Arguments rawjson.Object
	// Input is the Go value that [Guard] made the arguments from, for checks to read.
	Input any
	// Kind is a tool when left empty.
	Kind policy.Kind
	// Checks run on this call, after the gate's own.
	Checks []Check

	// Declaration, if nil, is looked up in the [Config].
	Declaration *Declaration
	// Upstream is the server that has the tool.
	Upstream string
	// Changed is set for a tool that no longer matches its pin.
	Changed bool
	// Defaults holds the default of each argument, from the tool's schema.
	Defaults rawjson.Object
	// Incidental names the arguments that pass a scope's closed entry without being named there.
	Incidental []string
	// NeedsTask is set for a tool that hands the caller's task on.
	NeedsTask bool
	// Local is set where the tool shares the gate's disk.
	Local *Local
	// Continues is the id of the decision on this same call's previous round.
	// The call is judged again, but does not spend again. The caller must have
	// made sure that caller and arguments are the same.
	Continues string
	// HostAsks is set where the host will itself put a call that needs the
	// principal's approval to them. See [Decision.Ask].
	HostAsks bool

	// Door and Method say, in the audit log, how the call came.
	Door, Method string
}

// Local is the disk that a tool works on, and where its relative paths start.
type Local struct {
	Disk scope.Disk
	// Root anchors relative rules, and Cwd relative values. Either may be empty.
	Root, Cwd string
	// Bases are other folders that the tool may start relative paths from.
	Bases []string
}

func (c *Call) isTool() bool { return c.Kind == "" || c.Kind == policy.Tool }

func (c *Call) kind() policy.Kind {
	if c.isTool() {
		return policy.Tool
	}
	return c.Kind
}

// Declares reports whether [Config.Tools] declares the tool.
func (g *Gate) Declares(tool string) bool { return g.declaration(&Call{Name: tool}) != nil }

func (g *Gate) declaration(c *Call) *Declaration {
	if c.Declaration != nil {
		return c.Declaration
	}
	table := g.declared[c.kind()]
	lookup := table.Lookup
	if c.Kind == policy.Resource {
		lookup = table.LookupURI
	}
	if d, ok := lookup(c.Name); ok {
		return &d
	}
	return nil
}

func (c *Call) item(d *Declaration) policy.Item {
	return policy.Item{Kind: c.kind(), Name: c.Name, Upstream: c.Upstream, Declaration: *d}
}

// scoped is the call as scopes read it.
func (g *Gate) scoped(c *Call, d *Declaration) scope.Call {
	sc := scope.Call{Name: c.Name, NotATool: !c.isTool(), Args: c.Arguments, Defaults: c.Defaults, Incidental: c.Incidental}
	if d != nil {
		sc.Action, sc.Category = d.Action, g.cfg.Vocabulary.Category(d.Action)
	}
	if c.Local != nil {
		sc.Disk, sc.Root, sc.Cwd, sc.Bases = c.Local.Disk, c.Local.Root, c.Local.Cwd, c.Local.Bases
	}
	return sc
}
