package explain

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/policy"
)

// annotate adds what the decision itself does not say.
func (a *Answer) annotate(s *app.Snapshot, q *Question, caller *ambit.Caller, call *ambit.Call) {
	if caller.Principal != "" {
		a.Hints = s.Unknown(*caller)
	}
	if len(caller.Chain) == 0 && len(s.Config.Agents) > 0 && caller.Principal != "" {
		a.Hints = append(a.Hints, "with no --agent, this is the person's own call")
	}
	if task := s.Config.Hook.Task; task != "" && caller.Task == nil && q.Who.ScopeFile == "" && call.Local != nil {
		a.Hints = append(a.Hints, "the hook would also hold this call to its scope; to try that, add --task "+task)
	}
	if q.Token == "" && len(s.Config.Issuers) > 0 {
		a.Unchecked = append(a.Unchecked, "roles and claims that the person's own token would carry")
	}
	if call.Declaration == nil {
		a.Hints = append(a.Hints, fmt.Sprintf("nothing declares the %s %q%s", q.Kind, q.Name, suggestion(s.Config, q)))
		return
	}
	a.Declaration = &Declaration{Declaration: *call.Declaration, Category: s.Config.Vocabulary.Category(call.Declaration.Action), Upstream: call.Upstream}
	if call.Upstream == "" {
		declared, _ := s.Config.Tools.Lookup(q.Name)
		a.Declaration.Position = declared.Position
		return
	}
	routes := s.Routes(q.Kind, q.Name)
	a.Declaration.Position = routes[0].Position
	if len(routes) > 1 {
		a.Unchecked = append(a.Unchecked, fmt.Sprintf("which of %d upstreams lists it; %s was assumed", len(routes), call.Upstream))
	}
	if routes[0].Pin != "" {
		a.Unchecked = append(a.Unchecked, "whether it still matches its pin (see `ambit pin`)")
	}
	if q.Kind == policy.Tool && len(q.Arguments) > 0 {
		a.Unchecked = append(a.Unchecked, "defaults in the tool's schema (a scope lets an argument pass that equals its default)")
	}
	a.Unchecked = append(a.Unchecked, "the server's own gate")
}

func suggestion(cfg *config.Config, q *Question) string {
	var names []string
	for _, u := range cfg.Upstreams {
		for ownName := range u.Declarations(q.Kind).Entries {
			name := u.ClientName(q.Kind, ownName)
			if ownName == q.Name {
				return fmt.Sprintf(" (clients know it as %q)", name)
			}
			names = append(names, name)
		}
	}
	if q.Kind == policy.Tool {
		names = slices.AppendSeq(names, maps.Keys(cfg.Tools.Entries))
	}
	return source.Suggest(q.Name, names)
}
