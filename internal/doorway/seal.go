package doorway

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Round is the state of a call that came back for more input. It travels
// through the client as the requestState, so any replica can take the next round.
type Round struct {
	// Decision is the id of the decision that let the last round run, if one has.
	Decision string `json:"decision,omitempty"`
	// Approval is set if the question put to the client was the gate's own, about that approval.
	Approval string `json:"approval,omitempty"`
	// Form is set if that question was a form, and not a link.
	Form    bool  `json:"form,omitzero"`
	Expires int64 `json:"expires"`
	// State is the server's own requestState.
	State jsontext.Value `json:"state,omitzero"`
}

// A Seal is the key that ties a round to one caller's one call.
type Seal []byte

// subject is everything that the next round must have in common with this one.
func subject(caller *ambit.Caller, call *ambit.Call) []byte {
	return append(fmt.Appendf(nil, "%q %q %q %q ", Identity(caller), call.Method, call.Upstream, call.Name), call.Arguments.Canonical()...)
}

func (s Seal) mac(payload, call []byte) []byte {
	digest := sha256.Sum256(call)
	h := hmac.New(sha256.New, s)
	h.Write(digest[:])
	h.Write(payload)
	return h.Sum(nil)
}

// Close returns the requestState, as a JSON string, for the next round of the call.
func (s Seal) Close(r Round, caller *ambit.Caller, call *ambit.Call) jsontext.Value {
	r.Expires = time.Now().Add(ambit.MaxContinuation).Unix()
	payload, _ := json.Marshal(r) // its state was parsed, so it encodes
	return rawjson.Quote(base64.RawURLEncoding.EncodeToString(append(s.mac(payload, subject(caller, call)), payload...)))
}

// Open returns the round in a requestState, if [Seal.Close] made it for this same caller and call.
func (s Seal) Open(state jsontext.Value, caller *ambit.Caller, call *ambit.Call) (r Round, err error) {
	text, _ := rawjson.Text(state)
	data, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(data) < sha256.Size || !hmac.Equal(data[:sha256.Size], s.mac(data[sha256.Size:], subject(caller, call))) {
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
