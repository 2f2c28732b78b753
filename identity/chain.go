package identity

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/agentid"
	"github.com/ambit-gate/ambit/rawjson"
)

// DefaultMaxChain is the usual limit on the hops of a chain.
const DefaultMaxChain = 8

const maxChainText = 2048

var (
	errChainSize  = fmt.Errorf("the chain is longer than %d bytes", maxChainText)
	errChainEmpty = errors.New("the chain is empty")
)

// Extend returns chain followed by the hops of a later source. An agent that is
// already there keeps its place and its Verified. Extend refuses a bad id, the
// principal's own name, and a result of more than limit hops. It never changes
// chain.
func Extend(principal string, chain []Hop, limit int, more ...Hop) ([]Hop, error) {
	chain = slices.Clip(chain)
	for i, hop := range more {
		if hop.Agent == principal && hop.Agent != "" {
			return nil, fmt.Errorf("the chain names the principal %q as an agent", principal)
		}
		if slices.ContainsFunc(chain, func(h Hop) bool { return h.Agent == hop.Agent }) {
			continue
		}
		if err := agentid.Check(hop.Agent); err != nil {
			return nil, err
		}
		if chain = append(slices.Grow(chain, min(len(more)-i, limit)), hop); len(chain) > limit {
			break
		}
	}
	if len(chain) > limit {
		return nil, fmt.Errorf("the chain has more than %d agents (max_chain)", limit)
	}
	return slices.Clip(chain), nil
}

// ParseChain reads the value of an Ambit-Chain header: agent ids, oldest first,
// separated by commas. An empty header is malformed, not absent.
func ParseChain(header string) ([]string, error) {
	if len(header) > maxChainText {
		return nil, errChainSize
	}
	ids := strings.Split(header, ",")
	for i, id := range ids {
		ids[i] = strings.Trim(id, " \t")
	}
	return checked(ids)
}

// ParseChainJSON reads _meta["dev.ambit/chain"]: a list of agent ids, oldest
// first, or a string in the header's form.
func ParseChainJSON(v jsontext.Value) ([]string, error) {
	if len(v) > maxChainText {
		return nil, errChainSize
	}
	var header string
	if v.Kind() == '"' && json.Unmarshal(v, &header) == nil {
		return ParseChain(header)
	}
	var ids []string
	if v.Kind() != '[' || json.Unmarshal(v, &ids) != nil {
		return nil, errors.New("the chain is not a list of agent ids")
	}
	return checked(ids)
}

// checked returns the ids of one source, in which a repeat is a cycle.
func checked(ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, errChainEmpty
	}
	for i, id := range ids {
		if err := agentid.Check(id); err != nil {
			return nil, err
		}
		if slices.Contains(ids[:i], id) {
			return nil, fmt.Errorf("the chain has a cycle: %q is in it twice", id)
		}
	}
	return ids, nil
}

// parseActors reads an actor claim, which starts with the nearest agent, and
// returns its ids oldest first. Objects nest under "act" or the claim's own name.
func parseActors(v jsontext.Value, name string) ([]string, error) {
	if len(v) > maxChainText {
		return nil, errChainSize
	}
	var ids []string
	if v.Kind() == '[' {
		elements, err := rawjson.Elements(v)
		if err != nil {
			return nil, err
		}
		for _, element := range elements {
			id, ok := rawjson.Text(element)
			if !ok {
				var earlier jsontext.Value
				if id, earlier, err = parseActor(element, name); err != nil {
					return nil, err
				} else if earlier != nil {
					return nil, errors.New("an actor in a list has another nested in it")
				}
			}
			ids = append(ids, id)
		}
	} else {
		for v != nil {
			id, earlier, err := parseActor(v, name)
			if err != nil {
				return nil, err
			}
			ids, v = append(ids, id), earlier
		}
	}
	slices.Reverse(ids)
	return checked(ids)
}

func parseActor(v jsontext.Value, name string) (id string, earlier jsontext.Value, err error) {
	actor, err := rawjson.Parse(v)
	if err != nil {
		return "", nil, errors.New(`an actor is not an object such as {"sub": "id"}`)
	}
	if err := actor.CheckCase("sub", "act", name); err != nil {
		return "", nil, err
	}
	id, ok := actor.Text("sub")
	if !ok {
		return "", nil, errors.New(`an actor has no "sub" that is a string`)
	}
	earlier = actor.Get("act")
	if own := actor.Get(name); own != nil && name != "act" {
		if earlier != nil {
			return "", nil, fmt.Errorf(`an actor has both "act" and %q`, name)
		}
		earlier = own
	}
	return id, earlier, nil
}
