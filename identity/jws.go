package identity

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/lestrrat-go/jwx/v3/jws/jwsbb"

	"github.com/ambit-gate/ambit/rawjson"
)

// Only asymmetric algorithms: a published key must never serve as a shared secret.
var algorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

// The parsers' own errors are dropped for this one, as they may quote the token.
var errNotJWT = errors.New("it is not a signed JWT; opaque and encrypted tokens cannot be read")

// A signedToken is a JWT that has been taken apart, but is not yet believed.
type signedToken struct {
	digest           digest // of the whole token
	algorithm, keyID string
	claims           rawjson.Object
	covered          []byte // by the signature
	signature        []byte
}

func parseToken(token []byte, sum digest) (*signedToken, error) {
	protected, payload, signature, err := jwsbb.SplitCompact(token)
	if err != nil {
		return nil, errNotJWT
	}
	t := &signedToken{digest: sum, covered: token[:len(protected)+len(".")+len(payload)]}
	for _, part := range []*[]byte{&protected, &payload, &signature} {
		if *part, err = base64.RawURLEncoding.AppendDecode(nil, *part); err != nil {
			return nil, errNotJWT
		}
	}
	header, err := rawjson.Parse(protected)
	if err != nil {
		return nil, errNotJWT
	}
	if t.algorithm, _ = header.Text("alg"); !slices.Contains(algorithms, t.algorithm) {
		return nil, fmt.Errorf("its algorithm %.20q is not an asymmetric signature", t.algorithm)
	}
	if header.Get("crit") != nil {
		return nil, errors.New(`its header has "crit", and no extension is supported`)
	}
	if t.claims, err = rawjson.Parse(payload); err != nil {
		return nil, errors.New("its claims are not a JSON object with distinct names")
	}
	t.keyID, _ = header.Text("kid")
	t.signature = signature
	return t, nil
}

func (t *signedToken) signedWith(key any) bool {
	return jwsbb.Verify(key, t.algorithm, t.covered, t.signature) == nil
}
