package upstream

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

var emptyObject = jsontext.Value("{}")

// An askSet is a set of the requests that a server may make of a client.
type askSet uint8

const (
	askElicitation askSet = 1 << iota
	askSampling
	askRoots
	askAny = askElicitation | askSampling | askRoots
)

var askKinds = []struct {
	kind               askSet
	capability, method string
}{
	{askElicitation, "elicitation", "elicitation/create"},
	{askSampling, "sampling", "sampling/createMessage"},
	{askRoots, "roots", "roots/list"},
}

func askOf(method string) askSet {
	for _, ask := range askKinds {
		if ask.method == method {
			return ask.kind
		}
	}
	return 0
}

// parseObject reads what is not an object as an empty one.
func parseObject(v jsontext.Value) rawjson.Object {
	if len(v) <= len(emptyObject) {
		return nil
	}
	o, _ := rawjson.Parse(v)
	return o
}

// offered returns the requests that a client's capabilities invite.
func offered(capabilities jsontext.Value) (asks askSet) {
	o := parseObject(capabilities)
	for _, ask := range askKinds {
		if o.Get(ask.capability).Kind() == '{' {
			asks |= ask.kind
		}
	}
	return asks
}

func offersTasks(capabilities jsontext.Value) bool {
	return parseObject(capabilities).Get("tasks") != nil
}

func (c *Config) allowedAsks() askSet {
	asks := askElicitation
	if c.Sampling {
		asks |= askSampling
	}
	if c.Roots {
		asks |= askRoots
	}
	return asks
}

// allows says why the server may not make a request of the client, or returns nil.
func (c *Config) allows(method string) error {
	for _, ask := range askKinds {
		if ask.method == method && c.allowedAsks()&ask.kind == 0 {
			return fmt.Errorf("this server may not ask the client for %s (its config has no `%[1]s: true`)", ask.capability)
		}
	}
	if askOf(method) == 0 {
		return fmt.Errorf("a server may not ask the client for %.60q", method)
	}
	return nil
}

// capabilities returns the client's capabilities as a server of the given era is told them.
func (c *Conn) capabilities(declared jsontext.Value, modernServer bool) jsontext.Value {
	o := parseObject(declared)
	if o == nil {
		return emptyObject
	}
	if modernServer != c.modern {
		o = withoutTasks(o)
	}
	for _, ask := range askKinds {
		if c.pool.config.allowedAsks()&ask.kind != 0 {
			continue
		}
		o = o.Without(ask.capability)
		if tasks := o.Object("tasks"); tasks.Object("requests").Get(ask.capability) != nil {
			o = o.WithObject("tasks", tasks.WithObject("requests", tasks.Object("requests").Without(ask.capability)))
		}
	}
	if roots := o.Object("roots"); c.modern && !modernServer && roots.Get("listChanged") != nil {
		o = o.WithObject("roots", roots.Without("listChanged"))
	}
	return o.JSON()
}

// withoutTasks removes both eras' tasks from capabilities: the two do not translate.
func withoutTasks(capabilities rawjson.Object) rawjson.Object {
	capabilities = capabilities.Without("tasks")
	if extensions := capabilities.Object("extensions"); extensions.Get(wire.ExtensionTasks) != nil {
		return capabilities.WithObject("extensions", extensions.Without(wire.ExtensionTasks))
	}
	return capabilities
}

// screen removes from a server's result or notification what only Ambit may say,
// and refuses one that asks the client for what the server may not have.
func (c *Config) screen(m *wire.Message) (*wire.Message, error) {
	body := &m.Params
	if m.IsResponse() {
		body = &m.Result
	}
	// What cannot be read here must not reach a client that can read it.
	*body = slices.DeleteFunc(*body, func(member rawjson.Member) bool {
		if member.Name == "_meta" {
			return member.Value.Kind() == '{' && member.Object() == nil
		}
		return strings.EqualFold(member.Name, "_meta") || member.Name != "inputRequests" && strings.EqualFold(member.Name, "inputRequests")
	})
	requests := body.Object("inputRequests")
	if requests == nil && body.Get("inputRequests").Kind() == '{' {
		return nil, errors.New("the server's inputRequests are malformed")
	}
	for _, member := range requests {
		request := member.Object()
		method, _ := request.Text("method")
		if err := errors.Join(request.CheckCase("method"), c.allows(method)); err != nil {
			return nil, err
		}
	}
	if c.Credential.Kind == CredentialDelegate && m.IsResponse() {
		return m, nil
	}
	return m.WithoutAmbitKeys(), nil
}
