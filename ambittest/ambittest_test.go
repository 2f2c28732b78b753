package ambittest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/ambittest"
	"github.com/ambit-gate/ambit/state"
)

var config = ambit.Config{
	Tools:      map[string]ambit.Declaration{"search": {Action: "view", Target: "page", Risk: "low"}},
	Roles:      map[string]ambit.Role{"reader": {Allow: map[string][]string{"*": {"READ"}}}},
	Principals: map[string][]string{"alice": {"reader"}},
	Agents:     map[string]ambit.Agent{"bot": {Capability: &ambit.Capability{Tools: []string{"*"}, MaxRisk: "low"}}},
}

func TestAsAnAdopterWould(t *testing.T) {
	gate := ambittest.New(t, config)
	search := ambit.Guard(gate.Gate, "search", func(context.Context, string) (string, error) { return "found", nil })
	ctx, _ := gate.OnTask("tools: {search: {args: {input: cats}, max_calls: 1}}", "alice", "bot")

	gate.Allows(ctx, "search", `{"input": "cats"}`)
	gate.Denies(ctx, "search", `{"input": "dogs"}`, ambit.CodeArgumentOutOfScope)
	_, _ = search(ctx, "cats")
	_, _ = search(ctx, "cats")
	gate.Saw("search ok", "search budget-spent")

	gate.Revoke(state.SubjectAgent, "bot")
	gate.Denies(gate.As("alice", "bot"), "search", "", ambit.CodeRevoked)
}

type failures struct {
	testing.TB
	said []string
}

func (f *failures) Errorf(format string, args ...any) {
	f.said = append(f.said, fmt.Sprintf(format, args...))
}

func TestEachAssertionCanFail(t *testing.T) {
	f := &failures{TB: t}
	gate := ambittest.New(f, config)
	gate.Allows(gate.As("bob"), "search", "")
	gate.Denies(gate.As("alice"), "search", "", ambit.CodeCeiling)
	gate.Denies(gate.As("bob"), "search", "", ambit.CodeCapability)
	gate.Saw("search ok")
	if len(f.said) != 4 {
		t.Errorf("failures: %q", f.said)
	}
}
