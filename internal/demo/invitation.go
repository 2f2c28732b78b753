package demo

import (
	"context"
	"fmt"
	"strings"

	"github.com/ambit-gate/ambit/internal/console"
	"mvdan.cc/sh/v3/syntax"
)

// An Invitation is what a reader needs to use the stage from their own client.
type Invitation struct {
	URL    string  `json:"url"`
	Config string  `json:"config"`
	Tokens []Token `json:"tokens"`
	// Console signs Bob in, once.
	Console string `json:"console"`
}

// A Token is a bearer, and whose it is.
type Token struct {
	Who    string `json:"who"`
	About  string `json:"about"`
	Bearer string `json:"bearer"`
}

// Invite makes fresh tokens for three of the story's callers, and a link to the console.
func (s *Stage) Invite(ctx context.Context) (*Invitation, error) {
	link, err := console.Link(ctx, s.app, s.gateway.URL(), "bob")
	if err != nil {
		return nil, err
	}
	invitation := &Invitation{URL: s.endpoint(), Config: s.app.Latest().Config.Path, Console: link}
	for _, guest := range []struct {
		caller
		about string
	}{
		{as("bob", "payer").on(refundScope), "on the task of scene 4, with a new budget, for an hour"},
		{as("alice"), "all four catalog tools, for a day"},
		{as("alice", "browser"), "two of them, for a day"},
	} {
		bearer, err := s.token(ctx, guest.caller)
		if err != nil {
			return nil, err
		}
		invitation.Tokens = append(invitation.Tokens, Token{guest.String(), guest.about, bearer})
	}
	return invitation, nil
}

func (i *Invitation) String() string {
	var out strings.Builder
	first := i.Tokens[0]
	fmt.Fprintf(&out, `
The gateway stays up at %s
Paste this into your client's MCP settings, to call as %s
(%s):

{"mcpServers": {"ambit-demo": {"type": "http", "url": %q, "headers": {
  "Authorization": "Bearer %s"
}}}}
`, i.URL, first.Who, first.About, i.URL, first.Bearer)
	for _, token := range i.Tokens[1:] {
		fmt.Fprintf(&out, "\nThe bearer of %s (%s):\n%s\n", token.Who, token.About, token.Bearer)
	}
	// Quoting fails only on a NUL, which no path holds.
	config, _ := syntax.Quote(i.Config, syntax.LangBash)
	fmt.Fprintf(&out, `
Open the console as Bob, and answer the call that waits for him. The link works once:
%[2]s

Edit the config (it applies to the next call):  %[1]s
See what was decided:                           ambit audit tail -c %[1]s

Ctrl-C stops it, and removes that folder.
`, config, i.Console)
	return out.String()
}
