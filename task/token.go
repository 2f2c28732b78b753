package task

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/macaroon.v2"

	"github.com/ambit-gate/ambit/rawjson"
)

const (
	tokenPrefix   = "ambit_"
	formatVersion = "1"
	maxNameSize   = 128
)

var errTooLarge = fmt.Errorf("it is longer than %d bytes", MaxSize)

// IsToken reports whether s looks like a task token or a signed call, and not
// like some other bearer.
func IsToken(s string) bool { return strings.HasPrefix(trim(s), tokenPrefix) }

// IsSigned reports whether s looks like a signed call, which cannot be verified without its request.
func IsSigned(s string) bool { return strings.HasPrefix(trim(s), callPrefix) }

// Inspect reads a token, or the token inside a signed call, without verifying
// it. Anyone can write a token that Inspect accepts: decide nothing from it.
func Inspect(token string) (*Task, error) {
	p, err := split(token)
	if err != nil {
		return nil, invalid(err)
	}
	e, err := p.decode()
	if err != nil {
		return nil, invalid(err)
	}
	t, err := e.task(nil)
	if err != nil {
		return nil, invalid(err)
	}
	if p.call != nil {
		t.macaroon = nil
	}
	return t, nil
}

func invalid(cause error) error { return fmt.Errorf("%w: %w", ErrInvalid, cause) }

// trim drops what a file or a pipe puts around a token.
func trim(s string) string { return strings.TrimSpace(strings.TrimPrefix(s, "\ufeff")) }

// A presentation is a token or a signed call, split but not yet decoded.
type presentation struct {
	body string      // base64
	call *signedCall // nil for a bearer, whose body ends in the signature
}

func split(s string) (presentation, error) {
	s = trim(s)
	if rest, ok := strings.CutPrefix(s, callPrefix); ok {
		return splitCall(rest)
	}
	body, ok := strings.CutPrefix(s, tokenPrefix)
	if !ok {
		return presentation{}, fmt.Errorf("it does not start with %q", tokenPrefix)
	}
	if len(s) > MaxSize {
		return presentation{}, errTooLarge
	}
	return presentation{body: body}, nil
}

// An envelope is a macaroon of the right shape, whose blocks have not been read.
type envelope struct {
	*macaroon.Macaroon
	keyID, taskID string
}

func (p presentation) decode() (envelope, error) {
	data, err := macaroon.Base64Decode([]byte(p.body))
	if err != nil {
		return envelope{}, errors.New("it is not base64url")
	}
	decode := decodeBinary
	if bytes.HasPrefix(data, []byte("{")) {
		decode = decodeJSON
	}
	m, err := decode(data, p.call != nil)
	if err != nil {
		return envelope{}, err
	}
	return newEnvelope(m)
}

// The library's own errors are dropped below, because they may quote the token.
var (
	errNotMacaroon = errors.New("it is not a version 2 macaroon")
	errDamaged     = errors.New("it is damaged, cut short, or followed by other bytes")
)

// blankSignature is the field that ends a binary macaroon: type, length, and zeros for the value.
var blankSignature = [2 + sha256.Size]byte{6, sha256.Size}

func decodeBinary(data []byte, unsigned bool) (*macaroon.Macaroon, error) {
	if len(data) == 0 || data[0] != byte(macaroon.V2) {
		return nil, errNotMacaroon
	}
	if unsigned {
		data = append(data, blankSignature[:]...)
	}
	// A Slice must use up its input, where a single Macaroon ignores what follows.
	var all macaroon.Slice
	if err := all.UnmarshalBinary(data); err != nil || len(all) != 1 {
		return nil, errDamaged
	}
	return all[0], nil
}

// decodeJSON serves holders whose library cannot write the binary form. That
// of npm doubles its buffer on every write, and runs out of memory.
func decodeJSON(data []byte, unsigned bool) (*macaroon.Macaroon, error) {
	members, err := rawjson.Parse(data)
	if err != nil {
		return nil, errDamaged
	}
	if unsigned {
		if members.Get("s") != nil || members.Get("s64") != nil {
			return nil, errors.New("a signed call must leave out the token's signature")
		}
		data = members.With("s64", rawjson.Quote(base64.RawURLEncoding.EncodeToString(blankSignature[2:]))).JSON()
	}
	var m macaroon.Macaroon
	if err := m.UnmarshalJSON(data); err != nil {
		return nil, errDamaged
	}
	if m.Version() != macaroon.V2 {
		return nil, errNotMacaroon
	}
	return &m, nil
}

func newEnvelope(m *macaroon.Macaroon) (envelope, error) {
	version, rest, _ := strings.Cut(string(m.Id()), ":")
	keyID, taskID, _ := strings.Cut(rest, ":")
	thirdParty := func(c macaroon.Caveat) bool { return len(c.VerificationId) > 0 || c.Location != "" }
	switch {
	case version != formatVersion:
		return envelope{}, errors.New("it is not in version " + formatVersion + " of the token format")
	case !isName(keyID) || !isName(taskID):
		return envelope{}, fmt.Errorf(`the ids of its key and task must be 1 to %d letters, digits, "-" or "_"`, maxNameSize)
	case len(m.Caveats()) == 0:
		return envelope{}, errors.New("it has no blocks")
	case len(m.Caveats()) > MaxBlocks:
		return envelope{}, fmt.Errorf("it has more than %d blocks", MaxBlocks)
	case slices.ContainsFunc(m.Caveats(), thirdParty):
		return envelope{}, errors.New("it has a third-party caveat")
	}
	return envelope{m, keyID, taskID}, nil
}

func isName(s string) bool {
	return s != "" && len(s) <= maxNameSize && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// encode writes a token. It reads it back first, so that nothing is handed out that would be refused.
func encode(m *macaroon.Macaroon) (string, error) {
	data, err := m.MarshalBinary()
	if err != nil {
		return "", err
	}
	token := tokenPrefix + base64.RawURLEncoding.EncodeToString(data)
	if _, err := Inspect(token); err != nil {
		return "", err
	}
	return token, nil
}
