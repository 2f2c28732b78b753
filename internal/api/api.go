// Package api is the HTTP API beside the MCP endpoint: starting and narrowing
// tasks, OpenID AuthZEN evaluations, and Envoy's external authorization.
package api

import (
	_ "embed"
	"errors"
	"fmt"
	"net/http"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/tally"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// door is how the audit log names the API.
const door = "api"

//go:embed openapi.yaml
var description []byte

type api struct {
	app      *app.App
	tokens   *limiter
	inFlight tally.Tally
}

// Mount adds the API's routes to mux.
func Mount(mux *http.ServeMux, a *app.App) {
	api := &api{app: a, tokens: newLimiter()}
	mux.Handle("/v1/tasks", api.endpoint(http.MethodPost, api.startTask))
	mux.Handle("/v1/tasks/narrow", api.endpoint(http.MethodPost, api.narrowTask))
	mux.Handle(evaluationPath, api.endpoint(http.MethodPost, evaluateOne))
	mux.Handle(evaluationsPath, api.endpoint(http.MethodPost, evaluateMany))
	mux.Handle("/.well-known/authzen-configuration", api.endpoint(http.MethodGet, discover))
	mux.Handle("/v1/openapi.json", api.endpoint(http.MethodGet, describe))
	mux.HandleFunc("/v1/ext_authz", api.forward)
	mux.HandleFunc("/v1/ext_authz/", api.forward)
}

// endpoint serves what answer returns as JSON.
func (a *api) endpoint(method string, answer func(*request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header()["X-Request-Id"] = r.Header["X-Request-Id"]
		var reply any
		var err error
		if r.Method == method {
			asked := a.newRequest(w, r)
			defer asked.leave()
			reply, err = answer(asked)
		} else {
			w.Header().Set("Allow", method)
			err = fail(http.StatusMethodNotAllowed, "use %s", method)
		}
		if err == nil {
			writeJSON(w, http.StatusOK, reply)
			return
		}
		f := a.failureOf(err)
		writeJSON(w, f.Status, map[string]*failure{"error": f})
	}
}

func (a *api) newRequest(w http.ResponseWriter, r *http.Request) *request {
	return &request{Snapshot: a.app.Current(), http: r, reply: w.Header(), inFlight: &a.inFlight}
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	// It fails only if the client is gone.
	_ = json.MarshalWrite(w, v, jsontext.AllowInvalidUTF8(true))
}

func describe(*request) (any, error) {
	file, err := source.Read("openapi.yaml", description)
	if err != nil {
		return nil, err
	}
	return file.JSON, nil
}

// A failure is a request that was not carried out, as its sender is told of it.
type failure struct {
	Status  int           `json:"status"`
	Message string        `json:"message"`
	Denial  *ambit.Denial `json:"denial,omitzero"`
}

func (f *failure) Error() string { return f.Message }

func fail(status int, format string, args ...any) *failure {
	return &failure{Status: status, Message: fmt.Sprintf(format, args...)}
}

func badRequest(err error) *failure { return fail(http.StatusBadRequest, "%v", err) }

// failureOf keeps to the operator any error that was not written for the caller.
func (a *api) failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if denial, ok := errors.AsType[*ambit.Denial](err); ok {
		f := &failure{Status: http.StatusForbidden, Message: denial.Error(), Denial: denial}
		if denial.Code == ambit.CodeStateUnavailable {
			f.Status = http.StatusServiceUnavailable
		}
		return f
	}
	a.app.Log.Error("an API request failed", "error", err)
	return fail(http.StatusServiceUnavailable, "the request cannot be served now; the gateway's log says why")
}
