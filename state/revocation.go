package state

import "time"

// A Caller is everything about a call that can be revoked.
type Caller struct {
	Principal string
	Agents    []string
	Tasks     []string
}

// A Subject is the kind of thing that a revocation names.
type Subject string

// The things that can be revoked.
const (
	SubjectTask  Subject = "task"
	SubjectAgent Subject = "agent"
	SubjectUser  Subject = "user"
)

// A Revocation denies every call by a task, an agent or a person.
type Revocation struct {
	Subject Subject   `json:"subject"`
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	By      string    `json:"by"`
	Reason  string    `json:"reason,omitempty"`
	// Expires is when a revoked task has ended anyway. It is zero if unknown, and for agents and people.
	Expires time.Time `json:"expires,omitzero"`
}
