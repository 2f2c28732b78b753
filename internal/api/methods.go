package api

import (
	"context"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/policy"
)

// kindsFor returns what an MCP method can name, or nil if it names no tool, prompt or resource.
func kindsFor(method string) []policy.Kind {
	switch method {
	case "tools/call":
		return []policy.Kind{policy.Tool}
	case "prompts/get":
		return []policy.Kind{policy.Prompt}
	case "resources/read", "resources/subscribe", "resources/unsubscribe":
		return []policy.Kind{policy.Resource}
	case "completion/complete":
		return []policy.Kind{policy.Prompt, policy.Resource}
	}
	return nil
}

// needsOnlyAdmission reports whether any caller whom the gate admits may use an MCP method.
func needsOnlyAdmission(method string) bool {
	switch method {
	case "initialize", "server/discover", "ping", "logging/setLevel",
		"tools/list", "prompts/list", "resources/list", "resources/templates/list",
		"tasks/get", "tasks/result", "tasks/update", "tasks/cancel", "tasks/list":
		return true
	}
	return isNotification(method)
}

func isNotification(method string) bool { return strings.HasPrefix(method, "notifications/") }

func callOf(s *app.Snapshot, method string, subject doorway.Subject) ambit.Call {
	call := s.Call(subject.Kind, subject.Name)
	call.Door, call.Method, call.Arguments = door, method, subject.Arguments
	return call
}

// admit returns the recorded denial of a caller who may do nothing at all, or nil.
func admit(ctx context.Context, gate *ambit.Gate, caller ambit.Caller, method string) error {
	if denial := gate.AdmitRequest(ctx, caller, ambit.Call{Door: door, Method: method}); denial != nil {
		return denial
	}
	return nil
}
