package console

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	// LinkLife is how long a sign-in link works, and how long any sign-in may take.
	LinkLife    = 10 * time.Minute
	sessionLife = 8 * time.Hour

	signInPath = Path + "/signin"

	sessionCookie = "session"
	// nextCookie holds the page that a person was on their way to.
	nextCookie = "next"
)

// Link returns an address that signs a person in, once, to the console of the gateway at the given address.
func Link(ctx context.Context, a *app.App, gateway, principal string) (string, error) {
	base, err := url.Parse(gateway)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return "", app.ConfigError(fmt.Errorf("%q is not a gateway's address, such as http://127.0.0.1:8080", gateway))
	}
	gate, person := a.Current().Gate, ambit.Caller{Principal: principal}
	if denial := gate.Admit(ctx, person); denial != nil {
		return "", fmt.Errorf("%s cannot sign in: %s", principal, denial.Code)
	}
	finish, err := gate.RecordAction(person, "console/link", nil)
	if err != nil {
		return "", err
	}
	secret, err := a.Store.AddTicket(ctx, store.LinkTicket, store.Ticket{Principal: principal, Expires: time.Now().Add(LinkLife)})
	finish(err)
	return (&url.URL{Scheme: base.Scheme, Host: base.Host, Path: signInPath, RawQuery: "token=" + secret}).String(), err
}

type signInPage struct {
	// As and Token are set for a link that is still good, and Spent for one that is not.
	As, Token string
	Spent     bool
	Issuer    string
}

// showSignIn only offers to use a link, since chat programs fetch a link to preview it.
func showSignIn(v *visit) error {
	p, status := signInPage{Token: v.Field("token")}, http.StatusOK
	if issuer, err := url.Parse(v.Config.Console.Issuer); err == nil {
		p.Issuer = issuer.Host
	}
	if p.Token != "" {
		ticket, err := v.app.Store.Ticket(v.ctx, store.LinkTicket, p.Token)
		if p.As, p.Spent = ticket.Principal, errors.Is(err, store.ErrNotFound); p.Spent {
			status = http.StatusForbidden
		} else if err != nil {
			return err
		}
	}
	return v.render(status, "signin", "Sign in", p)
}

func useLink(v *visit) error {
	ticket, err := v.app.Store.TakeTicket(v.ctx, store.LinkTicket, v.Field("token"))
	if errors.Is(err, store.ErrNotFound) {
		return showSignIn(v)
	} else if err != nil {
		return err
	}
	return v.startSession(ticket)
}

func (v *visit) startSession(t store.Ticket) error {
	person := personOf(t)
	if err := v.admit(person); err != nil {
		return err
	}
	var details rawjson.Object
	if t.Issuer != "" {
		details = details.With("issuer", rawjson.Quote(t.Issuer))
	}
	finish, err := v.Gate.RecordAction(person, "console/sign-in", details)
	if err != nil {
		return err
	}
	t.Expires = time.Now().Add(sessionLife)
	secret, err := v.app.Store.AddTicket(v.ctx, store.SessionTicket, t)
	if finish(err); err != nil {
		return err
	}
	if err := v.endSession(); err != nil {
		return err
	}
	v.setCookie(sessionCookie, secret, sessionLife)
	v.setCookie(nextCookie, "", -time.Second)
	return v.redirect(ownPage(v.cookie(nextCookie)))
}

// ownPage returns address if it is one of the console's pages, and otherwise the first of them.
func ownPage(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(path.Clean(u.Path), Path+"/") || strings.Contains(u.Path, `\`) {
		return Path + "/decisions"
	}
	return (&url.URL{Path: path.Clean(u.Path), RawQuery: u.RawQuery}).String()
}

func (v *visit) toSignIn() error {
	if v.r.Method == http.MethodGet {
		v.setCookie(nextCookie, v.r.URL.RequestURI(), LinkLife)
	}
	return v.redirect(signInPath)
}

func signOut(v *visit) error {
	if err := v.endSession(); err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", -time.Second)
	return v.redirect(signInPath)
}

func (v *visit) endSession() error {
	if _, err := v.app.Store.TakeTicket(v.ctx, store.SessionTicket, v.cookie(sessionCookie)); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}

// cookieName differs between installations, as browsers share cookies among the ports of a host.
func (v *visit) cookieName(name string) string {
	return "ambit_" + name + "_" + hex.EncodeToString(v.app.Keys.Derive("console cookie name")[:4])
}

func (v *visit) cookie(name string) (value string) {
	if c, err := v.r.Cookie(v.cookieName(name)); err == nil {
		value, _ = url.QueryUnescape(c.Value)
	}
	return value
}

// setCookie is Lax, not Strict, so that a link from a chat or an issuer's redirect finds the person signed in.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(name), Value: url.QueryEscape(value), Path: Path, MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.PublicURL(v.r).Scheme == "https",
	})
}
