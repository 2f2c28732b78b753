package task

import (
	"encoding/base32"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"gopkg.in/macaroon.v2"

	"github.com/ambit-gate/ambit/scope"
)

// DefaultTTL is how long a task lasts if nothing says otherwise.
const DefaultTTL = time.Hour

// A Grant is a new task. Its fields mean what those of [Task] and [Block] do.
type Grant struct {
	// ID is 1 to 128 letters, digits, "-" or "_". If empty, it is a new id that sorts by time.
	// Tokens with one ID share their budgets.
	ID        string
	Principal string
	Chain     []string
	Asserted  []string
	Roles     []string
	Claims    jsontext.Value
	Scope     *scope.Scope
	// Issued is now, if zero.
	Issued time.Time
	// The task ends at Expires or when the scope's ttl runs out, whichever is
	// first. With neither, it lasts DefaultTTL.
	Expires time.Time
	Proof   bool
}

// A Narrowing is a block for a holder to add. Every field is optional.
type Narrowing struct {
	Agent string
	// Scope applies on top of those already in the token. Its ttl counts from now.
	Scope   *scope.Scope
	Expires time.Time
	Proof   bool
}

var idEncoding = base32.NewEncoding("0123456789abcdefghijklmnopqrstuv").WithPadding(base32.NoPadding)

// newID returns a task id that sorts by time, so that a database keeps the tasks now at work on a few pages.
func newID() string {
	id := uuid.Must(uuid.NewV7()) // crypto/rand never fails
	return idEncoding.EncodeToString(id[:])
}

// Mint returns the token of a new task. The same key and grant give the same
// token, if ID and Issued are set, so a retry can be answered without storing it.
func Mint(k Keys, g Grant) (token string, err error) {
	if g.ID == "" {
		g.ID = newID()
	}
	if g.Issued.IsZero() {
		g.Issued = time.Now()
	}
	if g.Expires = deadline(g.Expires, g.Scope, g.Issued); g.Expires.IsZero() {
		g.Expires = g.Issued.Add(DefaultTTL)
	}
	if g.Claims, err = canonicalObject(g.Claims); err != nil {
		return "", fmt.Errorf("the task's claims: %w", err)
	}
	keyID, key, err := k.Current()
	if err != nil {
		return "", err
	}
	m, err := macaroon.New(key, []byte(formatVersion+":"+keyID+":"+g.ID), "", macaroon.V2)
	if err != nil {
		return "", err
	}
	return addBlock(m, struct {
		Principal string         `json:"principal"`
		Chain     []string       `json:"chain,omitempty"`
		Asserted  []string       `json:"asserted,omitempty"`
		Roles     []string       `json:"roles,omitempty"`
		Claims    jsontext.Value `json:"claims,omitempty"`
		Issued    time.Time      `json:"issued"`
		limits
	}{g.Principal, g.Chain, g.Asserted, g.Roles, g.Claims, g.Issued.UTC(), newLimits(g.Scope, g.Expires, g.Proof)})
}

// Narrow returns the token with one more block. It needs no key, and does not verify the token.
func Narrow(token string, n Narrowing) (string, error) {
	t, err := Inspect(token)
	if err != nil {
		return "", err
	}
	return t.Narrow(n)
}

var errNoSignature = errors.New("this is a signed call, not a token: only the token can be narrowed or sign calls")

// Narrow returns the task's token with one more block.
//
// It also works on a task verified from a signed call. The new token then
// requires proof as its parent does, so its recipient must [Sign] each call
// with it. The parent's signature cannot be worked out from it.
func (t *Task) Narrow(n Narrowing) (string, error) {
	if t.macaroon == nil {
		return "", errNoSignature
	}
	return addBlock(t.macaroon.Clone(), struct {
		Agent string `json:"agent,omitempty"`
		limits
	}{n.Agent, newLimits(n.Scope, deadline(n.Expires, n.Scope, time.Now()), n.Proof)})
}

// With is [Task.Narrow] for a program that goes on to use the task itself. Its scopes keep their line numbers.
func (t *Task) With(n Narrowing) (*Task, error) {
	token, err := t.Narrow(n)
	if err != nil {
		return nil, err
	}
	narrowed, err := Inspect(token)
	if err != nil {
		return nil, err
	}
	copy(narrowed.Blocks, t.Blocks)
	narrowed.Blocks[len(t.Blocks)].Scope = n.Scope
	return narrowed, nil
}

// Token returns the token that the task was read from.
func (t *Task) Token() (string, error) {
	if t.macaroon == nil {
		return "", errNoSignature
	}
	return encode(t.macaroon)
}

// limits are the members that any block may have.
type limits struct {
	Expires time.Time `json:"expires,omitzero"`
	Proof   string    `json:"proof,omitempty"`
	// Not omitempty, which would drop a scope that allows nothing.
	Scope *scope.Scope `json:"scope,omitzero"`
}

func newLimits(s *scope.Scope, expires time.Time, proof bool) limits {
	l := limits{Expires: expires.UTC()}
	if s != nil {
		l.Scope = s.WithoutTTL()
	}
	if proof {
		l.Proof = proofRequired
	}
	return l
}

func addBlock(m *macaroon.Macaroon, block any) (string, error) {
	data, err := json.Marshal(block)
	if err != nil {
		return "", err
	}
	if err := m.AddFirstPartyCaveat(data); err != nil {
		return "", err
	}
	return encode(m)
}
