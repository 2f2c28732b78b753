// Package task writes and reads task tokens: macaroons whose blocks say who
// started a task and what it may do. A holder can add a block, but never
// remove or change one.
//
// [Mint] starts a task, [Narrow] hands part of it on, and [Sign] turns a token
// into a credential for one call. A [Verifier] checks either kind. [Inspect]
// reads a token without checking it. The package does no I/O.
package task

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/macaroon.v2"

	"github.com/ambit-gate/ambit/scope"
)

// Limits on a token. Past them it is neither written nor read.
const (
	MaxBlocks = 64
	MaxSize   = 256 << 10 // bytes of text
)

var (
	// ErrInvalid wraps every reason for which a token or signed call is not believed.
	ErrInvalid = errors.New("invalid task token")

	// ErrExpired reports a genuine token whose time is up.
	ErrExpired = errors.New("the task has expired")
)

// A Task is what a token says. A Verifier shares one among many calls, so it
// must not be changed.
type Task struct {
	ID        string `json:"id"`
	KeyID     string `json:"key"`
	Principal string `json:"principal"`
	// Roles and Claims are those of the principal's own token when the task began.
	Roles  []string       `json:"roles,omitempty"`
	Claims jsontext.Value `json:"claims,omitzero"`
	// Chain is the hops of whoever started the task, oldest first, and
	// Asserted those of them that nothing vouched for.
	Chain    []string  `json:"chain,omitempty"`
	Asserted []string  `json:"asserted,omitempty"`
	Issued   time.Time `json:"issued"`
	// Blocks has at least one element. A call must pass them all.
	Blocks []Block `json:"blocks"`

	macaroon *macaroon.Macaroon // nil if its signature is not known
}

// A Block is one caveat. Ambit writes the first, and holders write the rest.
type Block struct {
	// Agent is the hop that a holder asserted, if any. The first block's hops are Task.Chain.
	Agent string `json:"agent,omitempty"`
	// Scope may be nil after the first block.
	Scope *scope.Scope `json:"scope,omitzero"`
	// Expires may be zero after the first block.
	Expires time.Time `json:"expires,omitzero"`
	// Proof requires signed calls.
	Proof bool `json:"proof,omitzero"`
	// Key names the block's counters. It is a digest of the task's id and the
	// blocks added up to here, so every descendant has the same one. It is no secret.
	Key string `json:"key"`
}

// Expires is when this token stops working: the earliest expiry of any block.
func (t *Task) Expires() time.Time {
	var expires time.Time
	for _, b := range t.Blocks {
		expires = earlier(expires, b.Expires)
	}
	return expires
}

// Ends is when the last of the task's tokens stops working, and so how long its state must be kept.
func (t *Task) Ends() time.Time { return t.Blocks[0].Expires }

// NeedsProof reports whether any block requires signed calls.
func (t *Task) NeedsProof() bool {
	return slices.ContainsFunc(t.Blocks, func(b Block) bool { return b.Proof })
}

// Agents returns the whole chain, oldest first. An agent named twice keeps its first place.
func (t *Task) Agents() []string {
	agents := append(make([]string, 0, len(t.Chain)+len(t.Blocks)-1), t.Chain...)
	for _, b := range t.Blocks {
		if b.Agent != "" && !slices.Contains(agents, b.Agent) {
			agents = append(agents, b.Agent)
		}
	}
	return agents
}

// holder is the agent that the token names last, or "" for a person's own.
func (t *Task) holder() string {
	for _, b := range slices.Backward(t.Blocks) {
		if b.Agent != "" {
			return b.Agent
		}
	}
	if len(t.Chain) == 0 {
		return ""
	}
	return t.Chain[len(t.Chain)-1]
}

// earlier returns the first of two deadlines, where zero means none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// FirstKey is the [Block.Key] of the first block of the task with this id.
func FirstKey(id string) string {
	digest := sha256.Sum256([]byte(id))
	return hex.EncodeToString(digest[:blockKeySize])
}
