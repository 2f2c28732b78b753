package relay

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/buildinfo"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/go-json-experiment/json/jsontext"
)

// What may be advertised: the capabilities and extensions whose methods are relayed.
var (
	relayedCapabilities = []string{"tools", "prompts", "resources", "completions", "logging", "tasks"}
	relayedExtensions   = []string{wire.ExtensionTasks, "io.modelcontextprotocol/ui"}
)

// initialize opens a legacy session, which the transport finds in x.session.
func (x *exchange) initialize(ctx context.Context) *wire.Message {
	if x.session != nil {
		return x.fail(wire.CodeInvalidRequest, "the session is already initialized")
	}
	version, _ := x.msg.Params.Text("protocolVersion")
	if !wire.Supported(version) || wire.Modern(version) {
		version = wire.LatestLegacy
	}
	info, capabilities := x.msg.Params.Get("clientInfo"), x.msg.Params.Get("capabilities")
	if len(info)+len(capabilities) > maxClientDescription {
		return x.fail(wire.CodeInvalidParams, "clientInfo and capabilities are over the limit of %d bytes", maxClientDescription)
	}
	if !x.g.load.startSession(x.caller.Principal, &x.Config.Limits) {
		return x.recorded(x.busy(sessionLimits))
	}
	// The session must not keep the whole request alive.
	x.session = x.g.newSession(rand.Text(), rand.Text()[:12], x.peer.owner, x.caller, upstream.Client{Version: version, Info: info.Clone(), Capabilities: capabilities.Clone()})
	x.client = &x.session.client

	d := x.describe(ctx)
	lists := changeable(d.Capabilities)
	x.session.lists.Store(&lists)
	return x.result(x.introduce(d).With("protocolVersion", rawjson.Quote(version)).WithObject("serverInfo", d.ServerInfo))
}

const sessionLimits = "sessions (limits.sessions, limits.sessions_per_principal)"

// maxClientDescription leaves room for icons, which clients send inline.
const maxClientDescription = 256 << 10

func (x *exchange) discover(ctx context.Context) *wire.Message {
	d := x.describe(ctx)
	result := private(x.introduce(d)).With("ttlMs", []byte("0")).With("supportedVersions", encode(wire.Versions))
	return x.result(result.WithObject("_meta", result.Object("_meta").WithObject(wire.MetaServerInfo, d.ServerInfo)))
}

func (x *exchange) introduce(d upstream.Description) rawjson.Object {
	result := d.Raw.Without("protocolVersion", "serverInfo", "supportedVersions", "resultType", "ttlMs", "cacheScope", "instructions")
	if d.Instructions != "" {
		result = result.With("instructions", rawjson.Quote(d.Instructions))
	}
	return result.WithObject("capabilities", d.Capabilities)
}

// describe presents the upstreams as one server. A lone upstream keeps its own name.
func (x *exchange) describe(ctx context.Context) upstream.Description {
	merged := upstream.Description{ServerInfo: rawjson.Object{
		{Name: "name", Value: rawjson.Quote("ambit")}, {Name: "version", Value: rawjson.Quote(buildinfo.Version())},
	}}
	var targets []*target
	if x.mayStartServers(ctx) {
		targets = x.reachable()
	}
	var capabilities rawjson.Object
	var instructions []string
	for i, described := range x.describeEach(ctx, targets) {
		if described.err != nil {
			x.failure(ctx, targets[i], described.err)
			capabilities = union(capabilities, declaredCapabilities(targets[i]))
			continue
		}
		d := described.value
		capabilities = union(capabilities, d.Capabilities)
		if d.Instructions != "" {
			instructions = append(instructions, d.Instructions)
		}
		if len(x.targets) == 1 && d.ServerInfo != nil {
			merged.ServerInfo, merged.Raw = d.ServerInfo, d.Raw
		}
	}
	merged.Capabilities, merged.Instructions = advertised(capabilities), strings.Join(instructions, "\n\n")
	return merged
}

func (x *exchange) describeEach(ctx context.Context, targets []*target) []answer[*upstream.Description] {
	return each(ctx, x.g, targets, func(ctx context.Context, t *target) (*upstream.Description, error) {
		return x.conn(t).Describe(ctx, x.auth(t))
	})
}

// declaredCapabilities stands in for an upstream that is down, so that the client can use it once it is back.
func declaredCapabilities(t *target) (capabilities rawjson.Object) {
	for _, k := range kinds {
		if len(t.Declarations(k.Kind).Entries) > 0 {
			capabilities = capabilities.With(k.plural, []byte("{}"))
		}
	}
	return capabilities
}

// union merges capabilities: a feature is there if either side has it.
func union(a, b rawjson.Object) rawjson.Object {
	for _, m := range b {
		switch have := a.Get(m.Name); {
		case have.Kind() == '{' && m.Value.Kind() == '{':
			a = a.WithObject(m.Name, union(a.Object(m.Name), m.Object()))
		case have == nil || have.Kind() == 'f' || have.Kind() == 'n':
			a = a.With(m.Name, m.Value)
		}
	}
	return a
}

// advertised keeps what is relayed. Every list can change, since the policy can.
func advertised(capabilities rawjson.Object) rawjson.Object {
	kept := only(capabilities, relayedCapabilities)
	if extensions := only(capabilities.Object("extensions"), relayedExtensions); len(extensions) > 0 {
		kept = kept.WithObject("extensions", extensions)
	}
	for _, k := range kinds {
		if list := kept.Object(k.plural); list != nil || k.plural == "tools" {
			kept = kept.WithObject(k.plural, list.With("listChanged", jsontext.Value("true")))
		}
	}
	return kept
}

func only(o rawjson.Object, names []string) rawjson.Object {
	return slices.DeleteFunc(slices.Clone(o), func(m rawjson.Member) bool { return !slices.Contains(names, m.Name) })
}

func changeable(capabilities rawjson.Object) (methods []string) {
	for _, k := range kinds {
		if capabilities.Get(k.plural) != nil {
			methods = append(methods, k.changed)
		}
	}
	return methods
}

func (x *exchange) ping(context.Context) *wire.Message { return x.result(nil) }

// setLevel goes to every upstream that logs. The first refusal is the answer.
func (x *exchange) setLevel(ctx context.Context) *wire.Message {
	if denial := x.Gate.Admit(ctx, x.caller); denial != nil {
		return x.denied(denial, nil)
	}
	replies := each(ctx, x.g, x.reachable(), func(ctx context.Context, t *target) (*wire.Message, error) {
		d, err := x.conn(t).Describe(ctx, x.auth(t))
		if err != nil || d.Capabilities.Get("logging") == nil {
			return nil, err
		}
		return x.send(ctx, t, &upstream.Request{Message: x.msg})
	})
	for _, reply := range replies {
		if reply.value != nil && reply.value.Error != nil {
			return reply.value
		}
	}
	return x.result(nil)
}
