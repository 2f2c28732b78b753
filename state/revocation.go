package state

import (
	"fmt"
	"strings"
	"time"
)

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

// String says who revoked what, and why.
func (r Revocation) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s was revoked by %s: %s", r.Subject, r.ID, r.By, r.Reason), ": ")
}

// Check refuses a revocation that could never cover a caller.
func (r Revocation) Check() error {
	if r.Subject != SubjectTask && r.Subject != SubjectAgent && r.Subject != SubjectUser {
		return fmt.Errorf("cannot revoke a %q: only a task, an agent or a user", r.Subject)
	}
	if r.ID == "" {
		return fmt.Errorf("the %s to revoke has no id", r.Subject)
	}
	return nil
}

// A RevocationSet lets a Store answer Revoked from memory.
type RevocationSet map[revocationKey]Revocation

type revocationKey struct {
	subject Subject
	id      string
}

// Add puts r in the set. A repeat keeps the first record, and can only make it last longer.
func (s RevocationSet) Add(r Revocation) {
	key := revocationKey{r.Subject, r.ID}
	if first, ok := s[key]; ok {
		if !first.Expires.IsZero() && (r.Expires.IsZero() || r.Expires.After(first.Expires)) {
			first.Expires = r.Expires
		}
		r = first
	}
	s[key] = r
}

// Covering returns a revocation that covers the caller, or nil.
func (s RevocationSet) Covering(caller Caller) *Revocation {
	if r := s.first(SubjectUser, caller.Principal); r != nil {
		return r
	}
	if r := s.first(SubjectAgent, caller.Agents...); r != nil {
		return r
	}
	return s.first(SubjectTask, caller.Tasks...)
}

func (s RevocationSet) first(subject Subject, ids ...string) *Revocation {
	for _, id := range ids {
		if r, ok := s[revocationKey{subject, id}]; ok {
			return new(r)
		}
	}
	return nil
}
