package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A TicketKind keeps a secret that was made for one use from serving another.
type TicketKind string

// A link is traded, once, for a session.
const (
	LinkTicket    TicketKind = "link"
	SessionTicket TicketKind = "session"
)

// A Ticket lets a person into the console. The store has only a digest of its secret.
type Ticket struct {
	Principal string `json:"principal"`
	// Issuer, Roles and Claims come from the person's token, if they brought one.
	Issuer  string         `json:"issuer,omitempty"`
	Roles   []string       `json:"roles,omitempty"`
	Claims  jsontext.Value `json:"claims,omitzero"`
	Expires time.Time      `json:"expires"`
}

func (k TicketKind) digest(secret string) []byte {
	digest := sha256.Sum256([]byte(string(k) + " " + secret))
	return digest[:]
}

// AddTicket stores a ticket, and returns its new secret.
func (s *Store) AddTicket(ctx context.Context, kind TicketKind, t Ticket) (secret string, err error) {
	record, err := toRecord(t)
	if err != nil {
		return "", err
	}
	secret = rand.Text()
	return secret, s.write(ctx, "tickets", func(q session) error {
		_, err := q.exec(`INSERT INTO tickets (digest, expires, record) VALUES ($1, $2, $3)`, kind.digest(secret), t.Expires.UnixMicro(), record)
		return err
	})
}

// Ticket returns the ticket with this secret, or [ErrNotFound] if it is unknown, taken or expired.
func (s *Store) Ticket(ctx context.Context, kind TicketKind, secret string) (t Ticket, err error) {
	return readOne(ctx, s, fromRecord[Ticket], `SELECT record FROM tickets WHERE digest = $1 AND expires > $2`, kind.digest(secret), liveAfter(true))
}

// TakeTicket is [Store.Ticket], and ends the ticket. Of many who try at once, one gets it.
func (s *Store) TakeTicket(ctx context.Context, kind TicketKind, secret string) (t Ticket, err error) {
	// A wrong guess must not queue for the lock that calls need.
	if _, err := s.Ticket(ctx, kind, secret); err != nil {
		return t, err
	}
	err = s.write(ctx, "tickets", func(q session) error {
		t, err = one(q, fromRecord[Ticket], `DELETE FROM tickets WHERE digest = $1 RETURNING record`, kind.digest(secret))
		return err
	})
	return t, err
}
