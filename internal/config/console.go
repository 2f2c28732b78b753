package config

import (
	"slices"

	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
)

// Console says who administers through the console, and how people sign in to it by OpenID Connect.
type Console struct {
	// Admins are the roles that see everything.
	Admins []string `json:"admins"`
	// ClientID is empty if the only way in is a link. ClientSecret is empty for a public client.
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	// Issuer is the URL of one of [Config.Issuers]. The file may give its name, or leave out the only one.
	Issuer string `json:"issuer"`
}

func (l *loader) console() {
	c := &l.Console
	if c.ClientID == "" {
		if c.ClientSecret != "" || c.Issuer != "" {
			l.fail("/console", "signing in through an issuer needs a client_id")
		}
		return
	}
	i := slices.IndexFunc(l.Issuers, func(issuer identity.Issuer) bool {
		return c.Issuer == "" && len(l.Issuers) == 1 || c.Issuer != "" && (c.Issuer == issuer.URL || c.Issuer == issuer.Name)
	})
	if i < 0 {
		var known []string
		for _, issuer := range l.Issuers {
			known = append(known, issuer.URL, issuer.Name)
		}
		l.fail("/console/issuer", "expected the url or name of one of `issuers`%s", source.Suggest(c.Issuer, known))
		return
	}
	c.Issuer = l.Issuers[i].URL
	// A fault in the table is reported with its issuer.
	if clients, err := pattern.NewTable(l.Issuers[i].Clients); err == nil {
		if who, _ := clients.Lookup(c.ClientID); who != identity.Person {
			l.fail("/console/client_id", "only a person can sign in, so add to this issuer: clients: {%q: %s}", c.ClientID, identity.Person)
		}
	}
}
