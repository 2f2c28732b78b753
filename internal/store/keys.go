package store

import (
	"context"
	"errors"
)

// ErrOtherKeys reports a process whose key file is not the one that the database's other users have.
var ErrOtherKeys = errors.New("this database is in use with another key file, so tasks and audit records would not pass between replicas: " +
	"mount the same file in every replica, and name it with `keys`")

// ClaimKeys ties the database to the key file that has this audit key, or returns [ErrOtherKeys] if it is tied to another.
func (s *Store) ClaimKeys(ctx context.Context, auditKey []byte) error {
	return s.read(ctx, func(q session) error { return claimKeys(q, auditKey) })
}

// claimKeys needs no lock: of two first claims, one inserts nothing.
func claimKeys(q session, auditKey []byte) error {
	const held = `SELECT value FROM upkeep WHERE name = 'keys'`
	fingerprint := int64(NewTag("keys", string(auditKey)))
	claimed, err := one(q, column[int64], held)
	if errors.Is(err, ErrNotFound) {
		if _, err = q.exec(`INSERT INTO upkeep (name, value) VALUES ('keys', $1) ON CONFLICT DO NOTHING`, fingerprint); err == nil {
			claimed, err = one(q, column[int64], held)
		}
	}
	if err == nil && claimed != fingerprint {
		return ErrOtherKeys
	}
	return err
}
