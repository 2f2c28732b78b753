// Package audit records every attempt that the gate decides, and reads it back.
//
// [Open] gives the log on disk: JSON Lines, chained under a key, shared by any
// number of processes. [Verify] checks it, and [Entries], [Last] and [Follow]
// read it. To send records somewhere else, implement [Sink]; [Redacting] keeps
// secrets from reaching it.
//
// The rest is for keeping an index or a copy of a log elsewhere, as Ambit does in its
// database: [Lines] feeds it, and [EntriesOf], [LastOf], [FollowOf] and a [Verifier] read it back.
package audit

import (
	"crypto/rand"
	"encoding/base32"
	"hash/maphash"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

// A Sink keeps records. Its methods are called concurrently.
type Sink interface {
	// Record keeps a decision before the call runs. An error denies the call.
	Record(*Record) error
	// Finish adds how the allowed call with that id ended.
	Finish(id string, o Outcome) error
}

// The values of [Record.Decision].
const (
	Allow = "allow"
	Deny  = "deny"
	// Ask means that the hook left the question to the host's own prompt, so the call may have run.
	Ask = "ask"
)

// AdminDoor is the [Record.Door] of an administrative act.
const AdminDoor = "admin"

// A Record is one attempt and the decision on it.
type Record struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Door is gateway, hook, api, library or admin.
	Door string `json:"door,omitempty"`
	// Method is the MCP method, or for the admin door the command.
	Method string `json:"method,omitempty"`

	Principal string `json:"principal"`
	// Chain is the agents, oldest first. Asserted is the unverified among them.
	Chain    []string `json:"chain"`
	Asserted []string `json:"asserted,omitempty"`
	// Roles and Claims come from the caller's token.
	Roles   []string       `json:"roles,omitempty"`
	Claims  jsontext.Value `json:"claims,omitzero"`
	Task    string         `json:"task,omitempty"`
	Session string         `json:"session,omitempty"`

	// Kind is resource or prompt, and empty for a tool.
	Kind      string         `json:"kind,omitempty"`
	Tool      string         `json:"tool"`
	Upstream  string         `json:"upstream,omitempty"`
	Arguments rawjson.Object `json:"arguments,omitzero"`
	// Defaulted names the arguments that equalled their schema's default.
	Defaulted []string `json:"defaulted,omitempty"`
	// Cwd and Root are the hook's working directory and project root.
	Cwd  string `json:"cwd,omitempty"`
	Root string `json:"root,omitempty"`
	// Bases are where a server that the hook's host runs may start relative paths.
	Bases []string `json:"bases,omitempty"`

	// Redacted names the arguments whose values differ from what was sent.
	// Altered names the other facts that do, by their JSON names; it holds
	// "arguments" when the whole set was replaced by ArgumentsDigest. Redaction
	// alone sets these three, so text that only looks redacted changes nothing.
	Redacted        []string `json:"redacted,omitempty"`
	Altered         []string `json:"altered,omitempty"`
	ArgumentsDigest string   `json:"arguments_digest,omitempty"`

	Decision string `json:"decision"`
	Layer    string `json:"layer"`
	Code     string `json:"code"`
	Rule     string `json:"rule"`
	Reason   string `json:"reason,omitempty"`
	// Agent and Argument are what a denial is about.
	Agent    string  `json:"agent,omitempty"`
	Argument string  `json:"argument,omitempty"`
	Approval string  `json:"approval,omitempty"`
	Would    []Would `json:"would,omitempty"`
	Steps    []Step  `json:"steps,omitempty"`
}

// IsCall is false for an administrative act, and for a request that the gateway
// passed on about an MCP task, whose call has a record of its own.
func (r *Record) IsCall() bool {
	return r.Door != AdminDoor && (r.Decision != Allow || r.Tool != "" || !strings.HasPrefix(r.Method, "tasks/"))
}

// Exact reports whether the record holds the caller and the call just as they
// were judged, so that they can be judged again.
func (r *Record) Exact() bool { return len(r.Redacted) == 0 && len(r.Altered) == 0 }

// Would is a denial that audit mode held back.
type Would struct {
	Layer    string `json:"layer,omitempty"`
	Code     string `json:"code,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Agent    string `json:"agent,omitempty"`
	Argument string `json:"argument,omitempty"`
}

// A Step is what one layer said of one subject, such as a role or a hop.
type Step struct {
	Layer   string `json:"layer,omitempty"`
	Subject string `json:"subject,omitempty"`
	Passed  bool   `json:"passed"`
	Rule    string `json:"rule,omitempty"`
	Detail  string `json:"detail,omitempty"`
}

// An Outcome is how an allowed call ended.
type Outcome struct {
	Status string
	// Layer and Code label a refusal by the tool server.
	Layer, Code string
	Detail      string
	Duration    time.Duration
	// Result is set only when the operator asks for results to be recorded.
	Result jsontext.Value
}

// The values of [Outcome.Status].
const (
	StatusOK        = "ok"
	StatusError     = "error"  // the tool's result says isError
	StatusFailed    = "failed" // a protocol or transport error
	StatusTimeout   = "timeout"
	StatusCancelled = "cancelled"
	StatusRefused   = "refused"   // by the tool server's own gate
	StatusContinued = "continued" // the server asked for more input

	// Readers give these two to attempts that have no recorded outcome.
	StatusDenied  = "denied"
	StatusUnknown = "unknown"
)

var (
	idSeed  = maphash.MakeSeed()
	idsMade atomic.Uint64
)

// NewID returns 16 characters that are unique across processes.
func NewID() string {
	var random [10]byte
	rand.Read(random[:])
	// A thousand ids in a row share ten bits, so an index of them is written in a few places and not all over.
	shared := maphash.Comparable(idSeed, idsMade.Add(1)/1024)
	random[0], random[1] = byte(shared), byte(shared>>8)&0xc0|random[1]&0x3f
	var id [16]byte
	base32.StdEncoding.Encode(id[:], random[:])
	for i := range id {
		id[i] |= 0x20 // lower case; the digits have this bit already
	}
	return string(id[:])
}
