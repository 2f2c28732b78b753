package upstream

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/ambit-gate/ambit/internal/wire"
)

var (
	// ErrTimeout reports a request that was not answered in time, and was cancelled.
	ErrTimeout = errors.New("the server did not answer in time")
	// ErrCredential reports that no credential could be had for this caller.
	ErrCredential = errors.New("no credential for the server")
	// ErrFull reports that every process or session that the config allows is at work.
	ErrFull = errors.New("the server's connections are all in use")
	// errClosed reports a request to a closed pool.
	errClosed = errors.New("the connection to the server is closed")
)

var (
	// errNotRun marks the only failures after which a request may be sent again.
	errNotRun = errors.New("the server did not take the request")

	errUnreachable = errors.New("cannot reach the server")
	errNoAnswer    = errors.New("the server's reply held no answer")
	errReleased    = errors.New("the client's session ended")
	errIdle        = errors.New("the connection was idle")
)

// A StatusError is an HTTP refusal. A 403 is the server's own gate.
type StatusError struct{ Status int }

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered HTTP %d %s", e.Status, http.StatusText(e.Status))
}

// A ServerError is a JSON-RPC error where the method's result was needed.
type ServerError struct {
	Method string
	Reply  *wire.Message
}

func (e *ServerError) Error() string {
	text, _ := e.Reply.Error.Text("message")
	return fmt.Sprintf("the server refused %s: %.200q (%d)", e.Method, text, e.Reply.ErrorCode())
}

func statusOf(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Status
	}
	return 0
}

// outage reports whether err shows an HTTP server to be away, whatever was asked of it.
func outage(err error) bool {
	status := statusOf(err)
	return errors.Is(err, errUnreachable) || status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
}

// callersFault reports whether err concerns one caller's credential, and says nothing of the server.
func (p *Pool) callersFault(err error) bool {
	status := statusOf(err)
	return p.personal() && (errors.Is(err, ErrCredential) || status == http.StatusUnauthorized || status == http.StatusForbidden)
}
