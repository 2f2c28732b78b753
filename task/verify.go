package task

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"time"

	"gopkg.in/macaroon.v2"
)

// usualSize is the length up to which a token is hashed with no allocation.
const usualSize = 1024

// A Verifier checks tokens and signed calls. It is safe for concurrent use.
type Verifier struct {
	keys   Keys
	tasks  taskMemo
	scopes scopeMemo
}

// NewVerifier returns a Verifier of the tasks that these keys signed.
func NewVerifier(keys Keys) *Verifier { return newVerifier(keys, memoRoom) }

func newVerifier(keys Keys, room int) *Verifier {
	v := &Verifier{keys: keys}
	v.tasks.usual.Room, v.tasks.usual.Size = room, memoEntry.bytes
	v.tasks.large.Room, v.tasks.large.Size = largeRooms*room, memoEntry.bytes
	v.scopes.Room, v.scopes.Size = room, func(e scopeEntry) int { return e.size }
	return v
}

// Verify checks a token, or a signed call against the request that it came with.
//
// The Proof is non-nil for a signed call, and the caller must then see that it
// is used once. With [ErrExpired] the Task is still returned, so that the attempt
// can be recorded by name. Every other error wraps [ErrInvalid].
func (v *Verifier) Verify(presented string, r Request, now time.Time) (*Task, *Proof, error) {
	p, err := split(presented)
	if err != nil {
		return nil, nil, invalid(err)
	}
	t, err := v.authenticate(p, r)
	if err != nil {
		return nil, nil, invalid(err)
	}
	var proof *Proof
	if p.call != nil {
		proof, err = p.call.proof(t, now)
	} else if t.NeedsProof() {
		err = errors.New("it requires proof: sign each call with it, and do not send the token itself")
	}
	if err != nil {
		return nil, nil, invalid(err)
	}
	if !now.Before(t.Expires()) {
		return t, nil, ErrExpired
	}
	return t, proof, nil
}

// authenticate returns the task if the presenter knows its signature.
func (v *Verifier) authenticate(p presentation, r Request) (*Task, error) {
	id := memoKey{sha256.Sum256(append(make([]byte, 0, usualSize), p.body...)), p.call != nil}
	if known, ok := v.tasks.get(id); ok {
		// The key is looked up every time, so that retiring it bites at once.
		key, err := v.keys.Key(known.task.KeyID)
		if err != nil {
			return nil, err
		}
		if hmac.Equal(key, known.key) {
			if p.call != nil {
				err = p.call.checkMAC(known.task.macaroon.Signature(), r)
			}
			return known.task, err
		}
	}

	e, err := p.decode()
	if err != nil {
		return nil, err
	}
	key, err := v.keys.Key(e.keyID)
	if err != nil {
		return nil, err
	}
	if err := e.authenticate(key, p.call, r); err != nil {
		return nil, err
	}
	// Only now are the blocks read: a stranger cannot make us compile a scope.
	t, err := e.task(&v.scopes)
	if err != nil {
		return nil, err
	}
	v.tasks.put(id, memoEntry{t, key, bytesPerCharacter*len(p.body) + t.patternMemory()})
	return t, nil
}

// authenticate checks the envelope's signature, or the call's in its place. The envelope then holds the true one.
func (e *envelope) authenticate(key []byte, call *signedCall, r Request) (err error) {
	if call == nil {
		// Blocks are judged with each call, and not here.
		if e.Verify(key, func(string) error { return nil }, nil) != nil {
			return errors.New("its signature does not match")
		}
		return nil
	}
	if e.Macaroon, err = resign(e.Macaroon, key); err != nil {
		return err
	}
	return call.checkMAC(e.Signature(), r)
}

// resign builds m again under key. A signed call leaves the signature out, so
// it has to be worked out, and the library's own check would not reveal it.
func resign(m *macaroon.Macaroon, key []byte) (*macaroon.Macaroon, error) {
	genuine, err := macaroon.New(key, m.Id(), "", macaroon.V2)
	if err != nil {
		return nil, err
	}
	for _, caveat := range m.Caveats() {
		if err := genuine.AddFirstPartyCaveat(caveat.Id); err != nil {
			return nil, err
		}
	}
	return genuine, nil
}
