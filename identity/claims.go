package identity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/agentid"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/rawjson"
)

// clockSkew is how far an issuer's clock may run ahead. Expiry gets no such
// allowance: a client that is refused early just refreshes its token.
const clockSkew = time.Minute

const maxSubject = 1024

// A provider is an issuer that is ready to have its tokens read.
type provider struct {
	Issuer
	prefix   string // of principals
	maxChain int
	clients  *pattern.Table[string]
	remote   *remote
}

// identify checks and reads the claims of a token whose signature is good.
func (p *provider) identify(claims rawjson.Object, now time.Time) (*Identity, error) {
	expires, err := checkTimes(claims, now)
	if err != nil {
		return nil, err
	}
	if err := p.checkAudience(claims); err != nil {
		return nil, err
	}
	subjectClaim := cmp.Or(p.SubjectClaim, "sub")
	subject, _ := rawjson.Text(lookup(claims, subjectClaim))
	if subject == "" || len(subject) > maxSubject || !agentid.Printable(subject) {
		return nil, fmt.Errorf("its %q claim is not a printable string of 1 to %d bytes", subjectClaim, maxSubject)
	}
	id := &Identity{Principal: p.prefix + subject, Expires: expires, Issuer: p.URL}
	if id.Chain, id.Unreadable = p.chain(claims, subject); id.Unreadable != nil {
		return id, nil
	}
	if p.RolesClaim != "" {
		id.Roles = roles(lookup(claims, p.RolesClaim))
	}
	var listed rawjson.Object
	for _, name := range p.Claims {
		if value := lookup(claims, name); value != nil {
			listed = listed.With(name, value)
		}
	}
	if listed != nil {
		id.Claims = listed.JSON()
	}
	return id, nil
}

func checkTimes(claims rawjson.Object, now time.Time) (expires time.Time, err error) {
	expires, ok := numericDate(claims.Get("exp"))
	if !ok {
		return expires, errors.New(`it has no "exp" claim that is a time`)
	}
	if !now.Before(expires) {
		return expires, fmt.Errorf("it expired at %s", expires.Format(time.RFC3339))
	}
	if nbf := claims.Get("nbf"); nbf != nil {
		if start, ok := numericDate(nbf); !ok || start.After(now.Add(clockSkew)) {
			return expires, fmt.Errorf(`it is not valid yet: "nbf" is %.40q`, nbf)
		}
	}
	return expires, nil
}

func numericDate(v jsontext.Value) (time.Time, bool) {
	const endOf9999 = 253402300799
	seconds, err := strconv.ParseFloat(string(v), 64)
	if err != nil || seconds < 0 || seconds > endOf9999 {
		return time.Time{}, false
	}
	return time.UnixMilli(int64(seconds * 1000)).UTC(), true
}

func (p *provider) checkAudience(claims rawjson.Object) error {
	aud := claims.Get("aud")
	if aud == nil {
		if client, _ := clientOf(claims); !slices.Contains(p.ClientsWithoutAudience, client) {
			return fmt.Errorf("it has no audience (expected one of %q), and its client %.200q is not in clients_without_audience", p.Audience, client)
		}
		return nil
	}
	received, _ := rawjson.Texts(aud)
	if !slices.ContainsFunc(received, func(a string) bool { return slices.Contains(p.Audience, a) }) {
		return fmt.Errorf("wrong audience: expected one of %q, received %.200q", p.Audience, received[:min(len(received), 8)])
	}
	return nil
}

// chain returns the hops of the actor claim, then that of the client.
func (p *provider) chain(claims rawjson.Object, subject string) ([]Hop, error) {
	actorClaim := cmp.Or(p.ActorClaim, "act")
	if err := claims.CheckCase(actorClaim); err != nil {
		return nil, err
	}
	var agents []string
	if actors := lookup(claims, actorClaim); actors != nil {
		var err error
		if agents, err = parseActors(actors, actorClaim); err != nil {
			return nil, fmt.Errorf("the token's %q claim is malformed: %w", actorClaim, err)
		}
		if slices.Contains(agents, subject) {
			return nil, fmt.Errorf("the token's %q claim names the principal %q", actorClaim, subject)
		}
	}
	client, err := clientOf(claims)
	if err != nil {
		return nil, err
	}
	switch agent, mapped := p.clients.Lookup(client); {
	case mapped && agent != Person:
		agents = append(agents, agent)
	case !mapped && agents == nil:
		return nil, fmt.Errorf("the token has no %q claim and its client %.200q is not mapped; add to the issuer %s: clients: {%.200q: AGENT}, or %s in place of AGENT if people use that client directly",
			actorClaim, client, p.URL, cmp.Or(client, "*"), Person)
	}
	hops := make([]Hop, len(agents))
	for i, agent := range agents {
		hops[i] = Hop{Agent: agent, Verified: true}
	}
	return Extend(p.prefix+subject, nil, p.maxChain, hops...)
}

// clientOf returns the OAuth client that the token was issued to, or "".
func clientOf(claims rawjson.Object) (string, error) {
	for _, name := range []string{"azp", "client_id", "appid", "cid"} {
		if v := claims.Get(name); v != nil {
			client, ok := rawjson.Text(v)
			if !ok {
				return "", fmt.Errorf("the token's %q claim is not a string", name)
			}
			return client, nil
		}
	}
	return "", nil
}

// lookup follows a dotted path whose steps may themselves hold dots. A member
// that has the whole path as its name wins.
func lookup(o rawjson.Object, path string) jsontext.Value {
	if v := o.Get(path); v != nil {
		return v
	}
	for dot := strings.LastIndexByte(path, '.'); dot > 0; dot = strings.LastIndexByte(path[:dot], '.') {
		if inner := o.Object(path[:dot]); inner != nil {
			if v := lookup(inner, path[dot+1:]); v != nil {
				return v
			}
		}
	}
	return nil
}

func roles(v jsontext.Value) []string {
	if spaced, ok := rawjson.Text(v); ok {
		return slices.Clip(strings.Fields(spaced))
	}
	listed, _ := rawjson.Texts(v)
	return listed
}
