package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A ClientKey names a legacy client's session without giving its id away.
type ClientKey [sha256.Size]byte

// NewClientKey returns a session's key. Under any other owner, the id names nothing.
func NewClientKey(id, owner string) ClientKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", id, owner))
}

// A Client is what one replica must know to go on with a session that another began.
type Client struct {
	Label        string         `json:"label"`
	Version      string         `json:"version"`
	Info         jsontext.Value `json:"info,omitzero"`
	Capabilities jsontext.Value `json:"capabilities,omitzero"`
	// Lists names the notifications of changed lists that it was promised.
	Lists []string `json:"lists"`
}

// AddClient stores a new session.
func (s *Store) AddClient(ctx context.Context, key ClientKey, c Client, expires time.Time) error {
	record, err := toRecord(c)
	if err != nil {
		return err
	}
	return s.write(ctx, string(key[:]), func(q session) error {
		_, err := q.exec(`INSERT INTO clients (digest, expires, ended, record) VALUES ($1, $2, 0, $3)`, key[:], expires.UnixMicro(), record)
		return err
	})
}

// Client returns a session, or [ErrNotFound] if it is unknown, ended or expired.
func (s *Store) Client(ctx context.Context, key ClientKey) (c Client, err error) {
	return readOne(ctx, s, fromRecord[Client], `SELECT record FROM clients WHERE digest = $1 AND ended = 0 AND expires > $2`, key[:], liveAfter(true))
}

const clientsLock = "clients"

// RenewClients makes sessions last until expires, and returns those that were not already over.
func (s *Store) RenewClients(ctx context.Context, keys []ClientKey, expires time.Time) (renewed []ClientKey, err error) {
	args := []any{expires.UnixMicro(), liveAfter(true)}
	for _, key := range keys {
		args = append(args, key[:])
	}
	err = s.write(ctx, clientsLock, func(q session) error {
		renewed, err = all(q, func(rows *sql.Rows) (ClientKey, error) { return scanClientKey(rows) },
			`UPDATE clients SET expires = $1 WHERE ended = 0 AND expires > $2 AND digest IN `+parameters(3, len(keys))+` RETURNING digest`, args...)
		return err
	})
	return renewed, err
}

// EndClient ends a session for good.
func (s *Store) EndClient(ctx context.Context, key ClientKey) error {
	return s.write(ctx, clientsLock, func(q session) error {
		place, err := one(q, column[int64], `UPDATE upkeep SET value = value + 1 WHERE name = 'endings' RETURNING value`)
		if err == nil {
			_, err = q.exec(`UPDATE clients SET ended = $2, record = '' WHERE digest = $1`, key[:], place)
		}
		return err
	})
}

// EndedClients returns the sessions that were ended after a place, which starts at 0, and the place to ask from next.
func (s *Store) EndedClients(ctx context.Context, after int64) (ended []ClientKey, next int64, err error) {
	next = after
	err = s.read(ctx, func(q session) error {
		ended, err = all(q, func(rows *sql.Rows) (ClientKey, error) { return scanClientKey(rows, &next) },
			`SELECT digest, ended FROM clients WHERE ended > $1 ORDER BY ended`, after)
		return err
	})
	if err != nil {
		return nil, after, err
	}
	return ended, next, nil
}

func scanClientKey(rows *sql.Rows, others ...any) (key ClientKey, err error) {
	var digest []byte
	err = rows.Scan(append([]any{&digest}, others...)...)
	copy(key[:], digest)
	return key, err
}
