package app

import (
	"context"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/rawjson"
)

// RotateKey records and makes a new signing key. The old one outlasts every task that it signed.
func (s *Snapshot) RotateKey(ctx context.Context, by ambit.Caller) error {
	// A task may have begun under a longer max_ttl than today's.
	last, err := s.app.Store.LastExpiry(ctx)
	if err != nil {
		return err
	}
	return s.recorded(by, "keys/rotate", nil, func() error {
		_, err := s.app.Keys.Rotate(max(s.Config.Tasks.MaxTTL, time.Until(last)))
		return err
	})
}

// RetireKey records and removes a signing key, which ends every task that it signed.
func (s *Snapshot) RetireKey(by ambit.Caller, id string) error {
	details := rawjson.Object{{Name: "id", Value: rawjson.Quote(id)}}
	return s.recorded(by, "keys/retire", details, func() error { return s.app.Keys.Retire(id) })
}
