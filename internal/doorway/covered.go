package doorway

import (
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/task"
)

// Covered is what the signature of a signed call covers in a message.
func Covered(m *wire.Message) task.Request {
	key := "name"
	switch m.Method {
	case "resources/read", "resources/subscribe", "resources/unsubscribe":
		key = "uri"
	case "tasks/get", "tasks/result", "tasks/update", "tasks/cancel":
		key = "taskId"
	}
	name, _ := m.Params.Text(key)
	return task.Request{Method: m.Method, Name: name, Arguments: m.Params.Get("arguments")}
}
