package identity

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/agentid"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/web"
)

// Person is the value in [Issuer.Clients] for a client that people use directly.
const Person = "person"

// An Issuer is a trusted OpenID Connect provider, and how to read its tokens.
//
// A claim is named by a dotted path. A name that itself holds dots, such as a
// URL, is written as it is.
type Issuer struct {
	// URL is where discovery starts, and the exact "iss" of the tokens.
	URL string `json:"url"`
	// Name is required if there are several issuers. Principals are then name:sub.
	Name string `json:"name,omitzero"`
	// AcceptIssuers are further exact "iss" values, signed with the same keys.
	AcceptIssuers []string `json:"accept_issuers,omitzero"`
	// Audience holds the accepted "aud" values. The default is [Options.Audience].
	Audience []string `json:"audience,omitzero"`
	// ClientsWithoutAudience are the clients whose tokens may have no "aud".
	ClientsWithoutAudience []string `json:"clients_without_audience,omitzero"`
	// SubjectClaim names the principal. The default is "sub".
	SubjectClaim string `json:"subject_claim,omitzero"`
	// RolesClaim holds a list, or a space-separated string. Without it, a token
	// gives no roles.
	RolesClaim string `json:"roles_claim,omitzero"`
	// ActorClaim holds the chain. The default is "act".
	ActorClaim string `json:"actor_claim,omitzero"`
	// Claims are those that the operator's policy may see.
	Claims []string `json:"claims,omitzero"`
	// Clients maps a client id, or a pattern of ids, to an agent or to [Person].
	Clients map[string]string `json:"clients,omitzero"`
	// Scopes are the OAuth scopes that clients are told to ask for.
	Scopes []string `json:"scopes,omitzero"`
}

// Validate reports every fault in the issuer's own settings.
func (i Issuer) Validate() error {
	errs := []error{source.At("/url", checkIssuerURL(i.URL))}
	if !agentid.Printable(i.Name) || strings.ContainsAny(i.Name, ": ") {
		errs = append(errs, source.Errorf("/name", "a name may hold no colon or space"))
	}
	if i.Audience != nil && len(i.Audience) == 0 {
		errs = append(errs, source.Errorf("/audience", "an empty list accepts no token; remove the key to use the gateway's url"))
	}
	for p, list := range map[jsontext.Pointer][]string{
		"/accept_issuers": i.AcceptIssuers, "/audience": i.Audience, "/claims": i.Claims,
		"/clients_without_audience": i.ClientsWithoutAudience, "/scopes": i.Scopes,
	} {
		if slices.Contains(list, "") {
			errs = append(errs, source.Errorf(p, "an entry is empty"))
		}
	}
	for _, scope := range i.Scopes {
		// Scopes are written into a quoted WWW-Authenticate parameter.
		if strings.ContainsFunc(scope, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
			errs = append(errs, source.Errorf("/scopes", "%q is not one OAuth scope; list each on its own", scope))
		}
	}
	for client, agent := range i.Clients {
		errs = append(errs, source.At(jsontext.Pointer("/clients").AppendToken(client), agentid.Check(agent)))
	}
	_, err := pattern.NewTable(i.Clients)
	return errors.Join(append(errs, source.At("/clients", err))...)
}

// ValidateIssuers reports every fault in each issuer, and between them.
func ValidateIssuers(issuers []Issuer) error {
	var errs []error
	names, owners := map[string]bool{}, map[string]int{}
	for n, issuer := range issuers {
		p := jsontext.Pointer("").AppendToken(strconv.Itoa(n))
		errs = append(errs, source.At(p, issuer.Validate()))
		if issuer.Name == "" && len(issuers) > 1 {
			errs = append(errs, source.Errorf(p, "with several issuers each needs a name, so that principals are name:sub"))
		} else if names[issuer.Name] {
			errs = append(errs, source.Errorf(p+"/name", "another issuer is also named %q", issuer.Name))
		}
		names[issuer.Name] = true
		for _, iss := range issuer.accepted() {
			if owner, ok := owners[iss]; ok && owner != n {
				errs = append(errs, source.Errorf(p, "issuer %d accepts the same url", owner))
			}
			owners[iss] = n
		}
	}
	return errors.Join(errs...)
}

func (i Issuer) accepted() []string { return append([]string{i.URL}, i.AcceptIssuers...) }

func checkIssuerURL(raw string) error {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Hostname() == "":
		return errors.New("expected a URL such as https://login.example.com")
	case u.User != nil || strings.ContainsAny(raw, "?#"):
		return errors.New("an issuer's URL has no user, query or fragment")
	case strings.Contains(u.Path, "/.well-known/"):
		return fmt.Errorf("give the issuer itself, without %s", discoveryPath)
	}
	return checkTransport(u, u)
}

// checkTransport refuses to reach u in the clear, unless both it and the issuer
// that named it are on this machine.
func checkTransport(issuer, u *url.URL) error {
	if u.Scheme == "https" || u.Scheme == "http" && web.IsLoopback(issuer.Hostname()) && web.IsLoopback(u.Hostname()) {
		return nil
	}
	return errors.New("the URL must be https; plain http is for loopback only")
}
