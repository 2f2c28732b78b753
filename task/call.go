package task

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

// MaxSkew is how far a signed call's time may be from the verifier's.
const MaxSkew = time.Minute

const (
	// A token's body has no dot, so no token starts like this.
	callPrefix = tokenPrefix + "call."

	// A call's MAC is the signature that the token would have with the message
	// as one more caveat. No block can start like this, so that token is worthless.
	messagePrefix = "ambit-call-v1\n"

	minNonceSize = 16
	maxCallSize  = MaxSize + 2048
)

// A Request is what a signed call is bound to.
type Request struct {
	// Method is the MCP method, such as "tools/call".
	Method string
	// Name is the tool, prompt or resource URI, if the method has one.
	Name string
	// Arguments that are absent or null count as {}.
	Arguments jsontext.Value
}

// A Proof is the part of a signed call that must be used only once. Whoever
// verifies the call must refuse a Nonce that it has seen, until Expires.
type Proof struct {
	Nonce   string
	Expires time.Time
}

type signedCall struct {
	agent string
	time  int64 // Unix seconds
	nonce string
	mac   []byte
}

// Sign returns a credential for one request, to present in place of the token.
// It does not contain the token's signature.
func Sign(token string, r Request, now time.Time) (string, error) {
	return sign(token, r, now, rand.Text())
}

func sign(token string, r Request, now time.Time, nonce string) (string, error) {
	t, err := Inspect(token)
	if err != nil {
		return "", err
	}
	if t.macaroon == nil {
		return "", errNoSignature
	}
	c := signedCall{agent: t.holder(), time: now.Unix(), nonce: nonce}
	mac, err := c.sum(t.macaroon.Signature(), r)
	if err != nil {
		return "", err
	}
	data, err := t.macaroon.MarshalBinary()
	if err != nil {
		return "", err
	}
	text := base64.RawURLEncoding.EncodeToString
	body := data[:len(data)-len(blankSignature)]
	return callPrefix + strings.Join([]string{text(body), text([]byte(c.agent)), strconv.FormatInt(c.time, 10), c.nonce, text(mac)}, "."), nil
}

func splitCall(s string) (presentation, error) {
	if len(s) > maxCallSize {
		return presentation{}, errTooLarge
	}
	parts := strings.SplitN(s, ".", 6)
	if len(parts) != 5 {
		return presentation{}, errors.New("a signed call has five parts: token, agent, time, nonce and MAC")
	}
	agent, agentErr := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	mac, macErr := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[4], "="))
	seconds, timeErr := strconv.ParseInt(parts[2], 10, 64)
	switch nonce := parts[3]; {
	case agentErr != nil || macErr != nil:
		return presentation{}, errors.New("a signed call's agent and MAC must be base64url")
	case timeErr != nil || seconds < 0 || seconds > lastSecond:
		return presentation{}, errors.New("a signed call's time must be whole Unix seconds")
	case len(nonce) < minNonceSize || !isName(nonce):
		return presentation{}, fmt.Errorf(`a signed call's nonce must be %d to %d letters, digits, "-" or "_"`, minNonceSize, maxNameSize)
	}
	return presentation{parts[0], &signedCall{string(agent), seconds, parts[3], mac}}, nil
}

// message is the text that the MAC covers.
func (c *signedCall) message(r Request) ([]byte, error) {
	arguments, err := canonicalObject(r.Arguments)
	if err != nil {
		return nil, fmt.Errorf("the call's arguments: %w", err)
	}
	b := append(make([]byte, 0, 256+len(arguments)), messagePrefix+"["...)
	b, methodErr := jsontext.AppendQuote(b, r.Method)
	b, nameErr := jsontext.AppendQuote(append(b, ','), r.Name)
	b = append(append(b, ','), arguments...)
	b, agentErr := jsontext.AppendQuote(append(b, ','), c.agent)
	b = strconv.AppendInt(append(b, ','), c.time, 10)
	b, nonceErr := jsontext.AppendQuote(append(b, ','), c.nonce)
	return append(b, ']'), errors.Join(methodErr, nameErr, agentErr, nonceErr)
}

func (c *signedCall) sum(signature []byte, r Request) ([]byte, error) {
	message, err := c.message(r)
	if err != nil {
		return nil, err
	}
	h := hmac.New(sha256.New, signature)
	h.Write(message)
	return h.Sum(nil), nil
}

func (c *signedCall) checkMAC(signature []byte, r Request) error {
	want, err := c.sum(signature, r)
	if err == nil && !hmac.Equal(c.mac, want) {
		return errors.New("the signed call does not match this request and token")
	}
	return err
}

// proof checks what the MAC has vouched for.
func (c *signedCall) proof(t *Task, now time.Time) (*Proof, error) {
	if c.agent != t.holder() {
		return nil, errors.New("the signed call's agent is not the one that the token names last")
	}
	at := time.Unix(c.time, 0)
	if skew := now.Sub(at).Abs(); skew > MaxSkew {
		return nil, fmt.Errorf("the signed call's time is %v from this clock, and the limit is %v", skew.Round(time.Second), MaxSkew)
	}
	return &Proof{Nonce: c.nonce, Expires: at.Add(MaxSkew)}, nil
}

// canonicalObject is RFC 8785, except that numbers stay as they are written:
// that RFC would round them to 64-bit floats.
func canonicalObject(v jsontext.Value) (jsontext.Value, error) {
	if len(v) == 0 || string(v) == "null" {
		return jsontext.Value("{}"), nil
	}
	object, err := rawjson.Parse(v)
	if err != nil {
		return nil, err
	}
	return object.Canonical(), nil
}
