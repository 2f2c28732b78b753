package api

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/task"
)

const maxIdempotencyKey = 255

var blockKeys = []string{"agent", "scope", "proof"}

// askForToken reads who asks for a token, and for what.
func (a *api) askForToken(r *request) (caller ambit.Caller, block task.Narrowing, err error) {
	r.limit = task.MaxSize
	credential, err := r.authenticate()
	if err != nil {
		return caller, block, err
	}
	caller = credential.Caller
	if !a.tokens.allow(caller.Principal) {
		r.reply.Set("Retry-After", "1")
		return caller, block, fail(http.StatusTooManyRequests, "one person may get %d tokens a second: try again shortly", tokensPerSecond)
	}
	body, err := r.object()
	if err != nil {
		return caller, block, err
	}
	if block, err = readBlock(body); err != nil {
		return caller, block, badRequest(err)
	}
	return caller, block, nil
}

// readBlock refuses null, which is what a variable that was never set turns into.
func readBlock(body rawjson.Object) (block task.Narrowing, err error) {
	for _, m := range body {
		switch m.Name {
		case "agent":
			block.Agent, err = requiredText(body, "", m.Name)
		case "scope":
			if block.Scope, err = scope.Parse(m.Value); err != nil {
				err = fmt.Errorf("scope: %w", err)
			}
		case "proof":
			text, _ := rawjson.Text(m.Value)
			if block.Proof = text == "required" || m.Value.Kind() == 't'; !block.Proof && m.Value.Kind() != 'f' {
				err = errors.New(`proof must be "required", true or false`)
			}
		default:
			err = fmt.Errorf("unknown key %.64q%s: the keys are %s", m.Name, source.Suggest(m.Name, blockKeys), strings.Join(blockKeys, ", "))
		}
		if err != nil {
			return block, err
		}
	}
	return block, nil
}

func (a *api) startTask(r *request) (any, error) {
	caller, block, err := a.askForToken(r)
	if err != nil {
		return nil, err
	}
	if block.Scope == nil {
		return nil, fail(http.StatusBadRequest, "scope is required")
	}
	wanted := ambit.TaskRequest{Scope: block.Scope, Proof: block.Proof}
	if block.Agent != "" {
		wanted.Agents = []string{block.Agent}
	}
	var digest []byte
	if keys := r.http.Header["Idempotency-Key"]; keys != nil {
		if len(keys) > 1 || keys[0] == "" || len(keys[0]) > maxIdempotencyKey {
			return nil, fail(http.StatusBadRequest, "Idempotency-Key must be one header of 1 to %d bytes", maxIdempotencyKey)
		}
		wanted.ID, digest = a.app.TaskIDFor(&caller, keys[0]), fmt.Appendf(nil, "%x", sha256.Sum256(r.body.Canonical()))
	}
	token, _, err := r.StartTask(r.context(), caller, wanted, string(digest))
	switch {
	case errors.Is(err, app.ErrOtherRequest):
		return nil, fail(http.StatusUnprocessableEntity, "this Idempotency-Key is taken: %v. Repeat that request, or use a new key", err)
	case errors.Is(err, app.ErrConfig), errors.Is(err, ambit.ErrTTL):
		return nil, badRequest(err)
	case err != nil:
		return nil, err
	}
	return app.Describe(token)
}

func (a *api) narrowTask(r *request) (any, error) {
	caller, block, err := a.askForToken(r)
	if err != nil {
		return nil, err
	}
	holder := caller
	if block.Agent != "" {
		holder = caller.Asserting(block.Agent)
	}
	if err := admit(r.context(), r.Gate, holder, "task/narrow"); err != nil {
		return nil, err
	}
	if caller.Task == nil {
		return nil, fail(http.StatusBadRequest, "there is no task to narrow: send its token as the bearer, or in the Ambit-Task header")
	}
	if block == (task.Narrowing{}) && slices.Equal(caller.Agents(), caller.Task.Agents()) {
		return nil, fail(http.StatusBadRequest, "say how to narrow the token: with agent, scope or proof")
	}
	token, err := caller.Narrow(block)
	if err != nil {
		return nil, badRequest(err)
	}
	finish, err := r.Gate.RecordAction(holder, "task/narrow", r.body)
	if err != nil {
		return nil, err
	}
	finish(nil)
	return app.Describe(token)
}
