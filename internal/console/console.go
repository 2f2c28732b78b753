// Package console is the web console of `ambit serve`: pages rendered on the
// server, for people only, with nothing fetched from anywhere else.
package console

import (
	"context"
	"embed"
	"errors"
	"net/http"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/trail"
	"github.com/ambit-gate/ambit/internal/upstream"
)

// Path is where the console is mounted.
const Path = "/console"

// maxForm is above the largest arguments that anyone would try by hand.
const maxForm = 1 << 20

//go:embed assets pages
var files embed.FS

// A Console serves the pages under [Path].
type Console struct {
	app         *app.App
	index       *trail.Index
	health      func() map[string]upstream.Health
	inspections *inspections
	routes      http.Handler
}

// New returns the console of an app. health reports on each upstream, by name.
func New(ctx context.Context, a *app.App, health func() map[string]upstream.Health) *Console {
	c := &Console{app: a, index: a.Trail, health: health, inspections: newInspections(ctx, a.Log)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /console/assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
	})
	for pattern, serve := range map[string]page{
		"GET /console/signin":   showSignIn,
		"POST /console/signin":  useLink,
		"GET /console/oidc":     startOIDC,
		"GET /console/callback": finishOIDC,
		"POST /console/signout": signOut,

		"GET /console":                 signedIn(showDecisions),
		"GET /console/{$}":             signedIn(showDecisions),
		"GET /console/decisions":       signedIn(showDecisions),
		"GET /console/decisions/{id}":  signedIn(showDecision),
		"GET /console/rollout":         signedIn(showRollout),
		"GET /console/approvals":       signedIn(showApprovals),
		"GET /console/approvals/{id}":  signedIn(showApproval),
		"POST /console/approvals/{id}": signedIn(decideApproval),
		"GET /console/tasks":           signedIn(showTasks),
		"GET /console/tasks/{id}":      signedIn(showTask),
		"POST /console/revoke":         signedIn(revoke),
		"POST /console/restore":        signedIn(restore),
		"GET /console/access":          signedIn(adminOnly(showAccess)),
		"POST /console/access":         signedIn(adminOnly(showAccess)),
		"GET /console/upstreams":       signedIn(adminOnly(showUpstreams)),
		"POST /console/upstreams":      signedIn(adminOnly(inspectUpstream)),
		"/console/":                    signedIn(func(*visit) error { return errNotFound }),
	} {
		mux.Handle(pattern, c.handle(serve))
	}
	c.routes = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxForm))
	return c
}

// Close ends the console's background work.
func (c *Console) Close() { c.inspections.close() }

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	// With no-referrer, browsers would also blank the Origin of the console's own posts.
	h.Set("Referrer-Policy", "same-origin")
	// The origins that may call the gateway have no business here.
	h.Del("Access-Control-Allow-Origin")
	c.routes.ServeHTTP(w, r)
}

// A page answers a visit, or returns why it cannot.
type page func(*visit) error

func (c *Console) handle(serve page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Console: c, Snapshot: c.app.Current(), w: w, r: r, ctx: r.Context()}
		err := r.ParseForm()
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			err = problem{http.StatusRequestEntityTooLarge, "The form is over the limit of 1 MiB."}
		} else if err != nil {
			err = problem{http.StatusBadRequest, "The address or the form is malformed."}
		} else {
			err = serve(v)
		}
		if err != nil {
			v.fail(err)
		}
	}
}
