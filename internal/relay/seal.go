package relay

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A round is the state of a call that came back for more input. It travels
// through the client as the requestState, so any replica can take the next round.
type round struct {
	Decision string         `json:"decision"`
	Expires  int64          `json:"expires"`
	State    jsontext.Value `json:"state,omitzero"`
}

// A seal is the key that ties a round to one caller's one call.
type seal []byte

// sealedFor is everything that the next round must have in common with this one.
func (x *exchange) sealedFor(r *route, s wire.Subject) []byte {
	return append(fmt.Appendf(nil, "%q %q %q %q ", app.Identity(&x.caller), x.msg.Method, r.target.Name, s.Name), s.Arguments.Canonical()...)
}

func (s seal) mac(payload, call []byte) []byte {
	digest := sha256.Sum256(call)
	h := hmac.New(sha256.New, s)
	h.Write(digest[:])
	h.Write(payload)
	return h.Sum(nil)
}

func (s seal) close(r round, call []byte) jsontext.Value {
	r.Expires = time.Now().Add(ambit.MaxContinuation).Unix()
	payload := encode(r)
	return rawjson.Quote(base64.RawURLEncoding.EncodeToString(append(s.mac(payload, call), payload...)))
}

func (s seal) open(state jsontext.Value, call []byte) (r round, err error) {
	text, _ := rawjson.Text(state)
	data, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(data) < sha256.Size || !hmac.Equal(data[:sha256.Size], s.mac(data[sha256.Size:], call)) {
		return r, errors.New("requestState is invalid: it was altered, or is for another caller or call")
	}
	if err := json.Unmarshal(data[sha256.Size:], &r); err != nil {
		return r, fmt.Errorf("requestState is invalid: %w", err)
	}
	if time.Now().Unix() >= r.Expires {
		return r, errors.New("requestState has expired: make the call again")
	}
	return r, nil
}
