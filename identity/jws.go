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
	payload          []byte
	covered          []byte // by the signature
	signature        []byte
}

// parseToken decodes into the room past the token's end, if there is enough.
func parseToken(token []byte, sum digest) (t signedToken, err error) {
	protected, payload, signature, err := jwsbb.SplitCompact(token)
	if err != nil {
		return t, errNotJWT
	}
	parts, room := [...][]byte{protected, payload, signature}, token[len(token):]
	for i, part := range parts {
		if parts[i], err = base64.RawURLEncoding.AppendDecode(room, part); err != nil {
			return t, errNotJWT
		}
		room = parts[i][len(parts[i]):]
	}
	t = signedToken{digest: sum, covered: token[:len(protected)+len(".")+len(payload)], payload: parts[1], signature: parts[2]}
	header, err := rawjson.ParseFlat(make(rawjson.Object, 0, 8), parts[0])
	if err != nil {
		return t, errNotJWT
	}
	if t.algorithm, _ = header.Text("alg"); !slices.Contains(algorithms, t.algorithm) {
		return t, fmt.Errorf("its algorithm %.20q is not an asymmetric signature", t.algorithm)
	}
	if header.Get("crit") != nil {
		return t, errors.New(`its header has "crit", and no extension is supported`)
	}
	t.keyID, _ = header.Text("kid")
	return t, nil
}

func (t *signedToken) signedWith(key any) bool {
	return jwsbb.Verify(key, t.algorithm, t.covered, t.signature) == nil
}
