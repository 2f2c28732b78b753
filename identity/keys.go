package identity

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/memo"
)

const (
	minRSABits = 2048
	// vouchedRoom is a count of tokens, just under that at which a map doubles. It takes half a megabyte.
	vouchedRoom = 13_000
)

var (
	errUnknownKey = errors.New("the issuer publishes no such signing key")
	errSignature  = errors.New("its signature is wrong")
)

// A keySet is the signing keys that an issuer published at one time.
type keySet struct {
	published string
	keys      []jose.JSONWebKey
	// vouched holds the tokens whose signature these keys have been seen to verify.
	vouched memo.Memo[digest, struct{}]
}

// parseKeys leaves out each key that is not a sound public signing key, so that
// one odd key does not take the others with it.
func parseKeys(body []byte) (*keySet, error) {
	var document struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if err := json.Unmarshal(body, &document); err != nil || document.Keys == nil {
		return nil, errors.New("the answer is not a JSON Web Key Set")
	}
	set := &keySet{published: string(body)}
	set.vouched.Room = vouchedRoom
	for _, raw := range document.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) != nil || !key.IsPublic() || key.Use != "" && key.Use != "sig" {
			continue
		}
		if public, ok := key.Key.(*rsa.PublicKey); !ok || public.N.BitLen() >= minRSABits {
			set.keys = append(set.keys, key)
		}
	}
	return set, nil
}

// check returns nil, errUnknownKey or errSignature. A nil set knows no key.
func (s *keySet) check(signed *signedToken) error {
	if s == nil {
		return errUnknownKey
	}
	if _, ok := s.vouched.Get(signed.digest); ok {
		return nil
	}
	result := errUnknownKey
	for _, key := range s.keys {
		if signed.keyID != "" && key.KeyID != "" && key.KeyID != signed.keyID {
			continue
		}
		if (key.Algorithm == "" || key.Algorithm == signed.algorithm) && signed.signedWith(key.Key) {
			s.vouched.Put(signed.digest, struct{}{})
			return nil
		}
		result = errSignature
	}
	return result
}

// checkSignature returns the key set that vouches for a token. If the known one
// does not, it asks the issuer again: a key may be new, or new under an old id.
func (r *remote) checkSignature(ctx context.Context, signed *signedToken, now time.Time) (*keySet, error) {
	keys := r.current(ctx, now)
	err := keys.check(signed)
	if err == nil {
		return keys, nil
	}
	// Two throttles, so that forged tokens do not hold back an ordinary rotation.
	limit := &r.unknownKeys
	if errors.Is(err, errSignature) {
		limit = &r.badSignatures
	}
	latest := r.refresh(ctx, now, limit)
	if latest.keys != keys {
		if err = latest.keys.check(signed); err == nil {
			r.forgive(limit)
			return latest.keys, nil
		}
	}
	if errors.Is(err, errSignature) {
		return nil, err
	}
	if latest.err != nil {
		return nil, latest.err
	}
	return nil, fmt.Errorf("%w: %.100q", err, signed.keyID)
}
