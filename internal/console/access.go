package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/trail"
	"github.com/ambit-gate/ambit/policy"
)

// The grid is judged a page at a time, so that its cost does not grow with the catalog.
const (
	toolsPerPage = 60
	agentsShown  = 12
)

type accessPage struct {
	Person ambit.Caller
	People []string
	// Roles is all that the person holds, from the config, a supplier and Person.Roles.
	Roles []string
	// Agents are the columns after the person's own. MoreAgents counts those left out.
	Agents     []string
	MoreAgents int
	Rows       []accessRow
	// First and Last number the rows among Tools.
	First, Last, Tools int
	Previous, Next     string
	Trial              *trial
}

type accessRow struct {
	ambit.Call
	Cells []cell
}

// A cell is one tool's reach through one agent, or through none.
type cell struct{ ambit.Reach }

// Cut names what stands in the way, for the eye and for the stylesheet.
func (c cell) Cut() verdictName {
	switch {
	case c.Code == "":
		return verdictName{"allowed", "Allowed"}
	case c.Waived:
		return verdictName{"waived", "Would deny"}
	case c.Code == ambit.CodeCeiling:
		return verdictName{"ceiling", "Ceiling"}
	case c.Code == ambit.CodeCapability:
		return verdictName{"capability", "Capability"}
	case c.Code == ambit.CodeTaskRequired:
		return verdictName{"asked", "In a task"}
	case c.Code == ambit.CodeToolOutOfScope:
		return verdictName{"admin", "Scope"}
	}
	return verdictName{"denied", string(c.Code)}
}

func showAccess(v *visit) error {
	p := accessPage{Person: v.chosenPerson(), People: suggestions(slices.Collect(maps.Keys(v.Config.Principals)))}
	// An outage shows in every cell.
	p.Roles, _ = v.Gate.RolesOf(v.ctx, p.Person)
	if p.Agents = listed(v.Field("agents")); len(p.Agents) == 0 {
		p.Agents = slices.Sorted(maps.Keys(v.Config.Agents))
	}
	p.MoreAgents = max(0, len(p.Agents)-agentsShown)
	p.Agents = p.Agents[:len(p.Agents)-p.MoreAgents]

	tools := v.tools(strings.ToLower(v.Field("find")))
	number, _ := strconv.Atoi(v.Field("page"))
	number = max(0, min(number, (len(tools)-1)/toolsPerPage))
	p.First, p.Last, p.Tools = number*toolsPerPage+1, min(len(tools), (number+1)*toolsPerPage), len(tools)
	if number > 0 {
		p.Previous = v.With("page", strconv.Itoa(number-1))
	}
	if p.Last < p.Tools {
		p.Next = v.With("page", strconv.Itoa(number+1))
	}
	p.Rows = v.grid(p.Person, p.Agents, tools[p.First-1:p.Last])
	if v.r.Method == http.MethodPost {
		p.Trial = v.try(p.Person)
	}
	return v.show("access", "Access", p)
}

// chosenPerson has the roles that the form gives, or else those of the last token that the person was seen with.
func (v *visit) chosenPerson() ambit.Caller {
	person := ambit.Caller{Principal: cmp.Or(v.Field("person"), v.Person.Principal), Roles: listed(v.Field("roles"))}
	if len(person.Roles) > 0 || len(v.Config.Issuers) == 0 {
		return person
	}
	// Without the index, the page still shows what the config gives.
	v.index.Refresh(v.ctx)
	recent, _, _ := v.index.Search(v.ctx, trail.Filter{Principal: person.Principal}, store.Cursor{}, pageSize)
	for _, e := range recent {
		if len(e.Roles) > 0 {
			person.Roles, person.Claims = e.Roles, e.Claims
			break
		}
	}
	return person
}

// listed splits a list at its commas.
func listed(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// tools lists the declared tools whose name, upstream, action or target holds
// find. A pattern stands for its tools until its upstream has been inspected.
func (v *visit) tools(find string) (calls []ambit.Call) {
	for _, u := range v.Config.Upstreams {
		names := slices.Collect(maps.Keys(u.Tools.Entries))
		found := v.inspections.last(u)
		if found.Tools != nil {
			names = nil
		}
		for _, f := range found.Tools {
			names = append(names, f.OwnName)
		}
		changed := found.changed()
		slices.Sort(names)
		for _, name := range names {
			if route, ok := v.Declared(u, policy.Tool, name); ok {
				call := route.Call()
				call.Changed = slices.Contains(changed, call.Name)
				calls = append(calls, call)
			}
		}
	}
	var builtIn []ambit.Call
	for _, name := range slices.Sorted(maps.Keys(v.Config.Tools.Entries)) {
		declared := v.Config.Tools.Entries[name]
		if call := (ambit.Call{Name: name, Declaration: &declared.Declaration}); declared.Position == config.BuiltIn {
			builtIn = append(builtIn, call)
		} else {
			calls = append(calls, call)
		}
	}
	// Coding agents' own tools would crowd out those of a gateway that has nothing to do with them.
	if find != "" || len(calls) == 0 {
		calls = append(calls, builtIn...)
	}
	return slices.DeleteFunc(calls, func(c ambit.Call) bool {
		return !strings.Contains(strings.ToLower(c.Name+"\n"+c.Upstream+"\n"+c.Declaration.Action+"\n"+c.Declaration.Target), find)
	})
}

func (v *visit) grid(person ambit.Caller, agents []string, tools []ambit.Call) []accessRow {
	rows := make([]accessRow, len(tools))
	for i, tool := range tools {
		rows[i] = accessRow{tool, make([]cell, 1+len(agents))}
	}
	// A supplier is asked for each column, so they are judged side by side.
	var columns sync.WaitGroup
	for column, agent := range append([]string{""}, agents...) {
		columns.Go(func() {
			for i, reach := range v.Gate.Survey(v.ctx, person.Through(listed(agent)...), tools) {
				rows[i].Cells[column] = cell{reach}
			}
		})
	}
	columns.Wait()
	return rows
}
