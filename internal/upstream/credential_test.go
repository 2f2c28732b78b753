package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestForwardSendsEachCallersOwnToken(t *testing.T) {
	s := newMock(t, modern, answering(`{"tools":[]}`))
	s.config.Credential.Kind, s.config.Shared = CredentialForward, true
	p := newPool(t, s.config)
	for _, name := range []string{"alice", "bob"} {
		c := p.caller(t, name, modern, `{}`)
		if _, err := c.try(t.Context(), "a"); !errors.Is(err, ErrCredential) {
			t.Errorf("without a token: %v", err)
		}
		c.auth.Bearer = name
		c.tools(time.Hour)
		c.call("by " + name)
		has(t, s.await(t, "by "+name), "[Bearer "+name+"]")
	}
	equal(t, "lists, one for each person", s.count(`"tools/list"`), 2)
}

func TestExchangeIsPerPersonAndKeptUntilExpiry(t *testing.T) {
	var asked record
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		subject := r.FormValue("subject_token")
		id, secret, _ := r.BasicAuth()
		asked.add(fmt.Sprint(id, ":", secret, r.Form))
		w.Header().Set("Content-Type", "application/json")
		if subject == "own-revoked" {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"%s is revoked"}`, subject)
			return
		}
		fmt.Fprintf(w, `{"access_token":"for-%s","token_type":"Bearer","expires_in":3600}`, strings.TrimPrefix(subject, "own-"))
	}))
	defer issuer.Close()
	s := newMock(t, modern, answering(`{}`))
	s.config.Credential.Kind = CredentialExchange
	s.config.Exchange = &Exchange{TokenURL: issuer.URL, ClientID: "gateway", ClientSecret: "s3cret", Audience: "crm", Scope: "read write"}
	p := newPool(t, s.config)
	person := func(name string, expires time.Time) *caller {
		c := p.caller(t, name, modern, `{}`)
		c.auth = Auth{Bearer: "own-" + name, Principal: name, Expires: expires}
		return c
	}

	var calls sync.WaitGroup
	for _, name := range []string{"alice", "bob", "alice", "bob", "alice"} {
		calls.Go(func() { person(name, time.Time{}).call("by " + name) })
	}
	calls.Wait()
	equal(t, "exchanges", asked.count(""), 2)
	has(t, asked.await(t, "own-alice"), "gateway:s3cret", "grant-type:token-exchange", "audience:[crm]", "scope:[read write]")
	has(t, s.await(t, "by bob"), "[Bearer for-bob]")
	equal(t, "own tokens at the server", s.count("own-"), 0)

	person("carol", time.Now()).call("a")
	equal(t, "exchanges of a token that is about to expire", asked.count("own-carol"), 2)

	_, err := person("revoked", time.Time{}).try(t.Context(), "a")
	equal(t, "a refused exchange", errors.Is(err, ErrCredential), true)
	has(t, err.Error(), "invalid_grant")
	lacks(t, err.Error(), "own-revoked")
	equal(t, "state after one person's refusal", p.Health().State, StateUp)
}
