package relay

import (
	"bytes"
	"slices"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// stripDepth reaches every _meta that the protocol nests in a client's message,
// such as that of the content of one of its inputResponses.
const stripDepth = 4

// withoutAmbitKeys takes the dev.ambit/ keys off a client's message, wherever a
// client library may have put them. A call's arguments stay as they were judged.
func withoutAmbitKeys(m *wire.Message) *wire.Message {
	out := m
	parts := func(m *wire.Message) [4]*rawjson.Object {
		return [4]*rawjson.Object{&m.Params, &m.Result, &m.Error, &m.Extra}
	}
	for i, part := range parts(m) {
		if kept, changed := strip(*part, stripDepth); changed {
			if out == m {
				out = new(*m)
			}
			*parts(out)[i] = kept
		}
	}
	return out
}

func strip(o rawjson.Object, depth int) (kept rawjson.Object, changed bool) {
	kept = wire.WithoutAmbitKeys(o)
	changed = len(kept) != len(o)
	for i, member := range kept {
		// However it is spelled, such a key has a slash or an escape.
		if depth == 0 || depth == stripDepth && member.Name == "arguments" || member.Value.Kind() != '{' || !bytes.ContainsAny(member.Value, `/\`) {
			continue
		}
		if inner, innerChanged := strip(member.Object(), depth-1); innerChanged {
			if !changed {
				kept, changed = slices.Clone(kept), true
			}
			kept[i] = rawjson.Member{Name: member.Name, Value: inner.JSON()}
		}
	}
	if changed && depth == stripDepth && string(kept.Get("_meta")) == "{}" {
		kept = kept.Without("_meta")
	}
	return kept, changed
}
