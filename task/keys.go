package task

import (
	"bytes"
	"fmt"
)

// Keys supplies the keys that sign tasks.
type Keys interface {
	// Current returns the key for new tasks. Its id is letters, digits, "-" and "_".
	Current() (id string, key []byte, err error)

	// Key returns a key by id, or an error if it is unknown or retired.
	// It runs on every call that presents a token.
	Key(id string) ([]byte, error)
}

const (
	staticKeyID = "static"
	minKeySize  = 32
)

// StaticKey returns Keys that never rotate. The key must be at least 32 random
// bytes: anyone who holds a token can test guesses at it offline.
func StaticKey(key []byte) Keys { return staticKey(bytes.Clone(key)) }

type staticKey []byte

func (k staticKey) Current() (string, []byte, error) {
	key, err := k.Key(staticKeyID)
	return staticKeyID, key, err
}

func (k staticKey) Key(id string) ([]byte, error) {
	if len(k) < minKeySize {
		return nil, fmt.Errorf("the signing key has %d bytes, and needs at least %d", len(k), minKeySize)
	}
	if id != staticKeyID {
		return nil, fmt.Errorf("signing key %q is unknown", id)
	}
	return k, nil
}
