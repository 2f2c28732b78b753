package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/store"
)

const (
	// flowCookie holds the state, nonce and PKCE verifier, so that any replica can finish a sign-in.
	flowCookie    = "oidc"
	issuerTimeout = 15 * time.Second
)

func (v *visit) oauth(ctx context.Context) (*oauth2.Config, error) {
	settings := v.Config.Console
	if settings.ClientID == "" {
		return nil, problem{http.StatusNotFound, "This gateway has no console.client_id, so the way in is `ambit console`."}
	}
	endpoint, err := v.Verifier.Endpoints(ctx, settings.Issuer)
	if err != nil {
		return nil, err
	}
	if endpoint.AuthURL == "" || endpoint.TokenURL == "" {
		return nil, fmt.Errorf("the issuer %s names no authorization or token endpoint", settings.Issuer)
	}
	scopes := []string{oidc.ScopeOpenID}
	for _, issuer := range v.Config.Issuers {
		if issuer.URL == settings.Issuer {
			scopes = append(scopes, issuer.Scopes...)
		}
	}
	slices.Sort(scopes)
	public := v.PublicURL(v.r)
	return &oauth2.Config{
		ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, Endpoint: endpoint, Scopes: slices.Compact(scopes),
		RedirectURL: (&url.URL{Scheme: public.Scheme, Host: public.Host, Path: Path + "/callback"}).String(),
	}, nil
}

// withResource asks for a token for the gateway (RFC 8707), as MCP clients do. An issuer
// that knows the gateway by another audience is not asked so, since it may refuse the address.
func (v *visit) withResource(options ...oauth2.AuthCodeOption) []oauth2.AuthCodeOption {
	resource := v.PublicURL(v.r).String()
	for _, issuer := range v.Config.Issuers {
		if issuer.URL == v.Config.Console.Issuer && (issuer.Audience == nil || slices.Contains(issuer.Audience, resource)) {
			return append(options, oauth2.SetAuthURLParam("resource", resource))
		}
	}
	return options
}

func startOIDC(v *visit) error {
	client, err := v.oauth(v.ctx)
	if err != nil {
		return err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	v.setCookie(flowCookie, state+" "+nonce+" "+verifier, LinkLife)
	return v.redirect(client.AuthCodeURL(state, v.withResource(oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier))...))
}

func finishOIDC(v *visit) error {
	flow := strings.Fields(v.cookie(flowCookie))
	if len(flow) != 3 || flow[0] != v.Field("state") {
		return problem{http.StatusForbidden, "This sign-in was not started in this browser, or took too long. Start again."}
	}
	v.setCookie(flowCookie, "", -time.Second)
	id, err := v.redeem(flow[1], flow[2])
	if err != nil {
		v.app.Log.Warn("a sign-in to the console failed", "error", err)
		return problem{http.StatusForbidden, "You could not be signed in. The gateway's log says why."}
	}
	return v.startSession(store.Ticket{Principal: id.Principal, Issuer: id.Issuer, Roles: id.Roles, Claims: id.Claims})
}

// redeem trades the code for tokens. The ID token proves that this browser's
// sign-in earned them. Who the person is comes from the access token, read as
// for any call, since an ID token may give another subject and no roles.
func (v *visit) redeem(nonce, verifier string) (*identity.Identity, error) {
	if refusal := v.Field("error"); refusal != "" {
		return nil, fmt.Errorf("the issuer answered %.100q: %.300q", refusal, v.Field("error_description"))
	}
	ctx, cancel := context.WithTimeout(v.ctx, issuerTimeout)
	defer cancel()
	client, err := v.oauth(ctx)
	if err != nil {
		return nil, err
	}
	tokens, err := client.Exchange(ctx, v.Field("code"), v.withResource(oauth2.VerifierOption(verifier))...)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text quotes the response, which may echo the client's secret.
		return nil, fmt.Errorf("the token endpoint answered HTTP %d %.100q", refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		return nil, err
	}
	id, err := v.Verifier.Verify(ctx, tokens.AccessToken)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the access token must be one that the gateway accepts: %w", err)
	case id.Issuer != v.Config.Console.Issuer:
		return nil, fmt.Errorf("the access token is from %s", id.Issuer)
	case !ambit.Identified(id).IsPerson():
		return nil, errors.Join(errors.New("the access token is not a person's own"), id.Unreadable)
	}
	provider, err := oidc.NewProvider(ctx, id.Issuer)
	if err != nil {
		return nil, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	proof, err := provider.Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, fmt.Errorf("the ID token: %w", err)
	}
	if proof.Nonce != nonce {
		return nil, errors.New("the ID token has another sign-in's nonce")
	}
	return id, nil
}
