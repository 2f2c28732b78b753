package doorway

import (
	"errors"
	"fmt"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

// Keys that a decision or a route depends on.
var (
	readParams = []string{"name", "arguments", "uri", "_meta", "requestState", "inputResponses", "task", "taskId", "ref", "notifications", "cursor"}
	readMeta   = []string{wire.MetaTask, wire.MetaChain, wire.MetaProtocolVersion, wire.MetaClientCapabilities, wire.MetaProgressToken, wire.MetaRelatedTask}
)

// CheckKeys refuses a client's message that a server could read otherwise than the gate does.
func CheckKeys(m *wire.Message) error {
	meta := m.Meta()
	if kind := m.Params.Get("_meta").Kind(); meta == nil && kind != 0 && kind != 'n' {
		return errors.New("_meta must be an object")
	}
	return errors.Join(m.Params.CheckCase(readParams...), meta.CheckCase(readMeta...))
}

// A Subject is what a request is about.
type Subject struct {
	Kind      policy.Kind
	Name      string
	Arguments rawjson.Object
}

// SubjectOf reads the one tool, prompt or resource that a request names.
func SubjectOf(m *wire.Message) (s Subject, err error) {
	holder, key := m.Params, "uri"
	s.Kind = policy.Resource
	switch m.Method {
	case "tools/call":
		s.Kind, key = policy.Tool, "name"
	case "prompts/get":
		s.Kind, key = policy.Prompt, "name"
	case "completion/complete":
		holder = m.Params.Object("ref")
		if err := holder.CheckCase("type", "name", "uri"); err != nil {
			return s, err
		}
		switch ref, _ := holder.Text("type"); ref {
		case "ref/prompt":
			s.Kind, key = policy.Prompt, "name"
		case "ref/resource":
		default:
			return s, errors.New("ref.type must be ref/prompt or ref/resource")
		}
	}
	if s.Name, _ = holder.Text(key); s.Name == "" {
		return s, fmt.Errorf("%s must be a string that is not empty", key)
	}
	s.Arguments = m.Params.Object("arguments")
	if kind := m.Params.Get("arguments").Kind(); s.Arguments == nil && kind != 0 && kind != 'n' {
		return s, errors.New("arguments must be an object")
	}
	return s, nil
}
