package task

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func proofToken() string {
	return testkit.Must(Narrow(testkit.Must(Mint(testKeys, grant())), Narrowing{Agent: "worker", Proof: true}))
}

// bothWays runs a test with an empty memo, and with one that has seen a good call.
func bothWays(t *testing.T, signed string, test func(*testing.T, *Verifier)) {
	for _, size := range []int{0, memoRoom} {
		v := newVerifier(testKeys, size)
		if _, proof, err := v.Verify(signed, request, now); err != nil || proof == nil || remembered(t, v, signed) != (size > 0) {
			t.Fatalf("with a memo of %d: proof %v, error %v", size, proof, err)
		}
		t.Run(fmt.Sprint("memo of ", size), func(t *testing.T) { test(t, v) })
	}
}

func TestSignedCallIsBoundToItsRequest(t *testing.T) {
	signed := testkit.Must(Sign(proofToken(), request, now))
	bothWays(t, signed, func(t *testing.T, v *Verifier) {
		for _, r := range []Request{
			{"prompts/get", request.Name, request.Arguments},
			{request.Method, "send_more", request.Arguments},
			{request.Method, request.Name, nil},
			{request.Method, request.Name, jsontext.Value(`{"to":"dana","amount":1234567890123456788}`)},
			{request.Method, request.Name, jsontext.Value(`{"to":"dana","amount":1234567890123456789.0}`)},
		} {
			_, _, err := v.Verify(signed, r, now)
			wantInvalid(t, err, "does not match")
		}
		for i, other := range map[int]string{2: "YXBw", 3: fmt.Sprint(now.Unix() + 1), 4: "another-nonce-0123", 5: ""} {
			parts := strings.Split(signed, ".")
			parts[i] = other
			_, _, err := v.Verify(strings.Join(parts, "."), request, now)
			wantInvalid(t, err, "does not match")
		}
		respelled := Request{request.Method, request.Name, jsontext.Value(`{ "amount": 1234567890123456789, "to": "d\u0061na" }`)}
		if _, _, err := v.Verify(signed, respelled, now); err != nil {
			t.Errorf("order, spaces and escapes must not matter: %v", err)
		}
	})
}

func TestNonceOutlivesTheCall(t *testing.T) {
	v, token := NewVerifier(testKeys), proofToken()
	signed := testkit.Must(Sign(token, request, now))
	for _, skew := range []time.Duration{-MaxSkew, 0, MaxSkew} {
		if _, proof, err := v.Verify(signed, request, now.Add(skew)); err != nil || proof.Expires.Before(now.Add(MaxSkew)) {
			t.Errorf("skew %v: %+v, %v", skew, proof, err)
		}
	}
	for _, skew := range []time.Duration{-MaxSkew - time.Second, MaxSkew + time.Second} {
		_, _, err := v.Verify(signed, request, now.Add(skew))
		wantInvalid(t, err, "1m1s from this clock")
	}
	if !IsToken(signed) || !IsSigned(signed) || signed == testkit.Must(Sign(token, request, now)) {
		t.Error("a signed call must be recognized, and have a nonce of its own")
	}
}

func TestCapturedCallYieldsNoToken(t *testing.T) {
	token := proofToken()
	signed := testkit.Must(Sign(token, request, now))
	p := testkit.Must(split(signed))
	body, signature := testkit.Must(base64.RawURLEncoding.DecodeString(p.body)), testkit.Must(Inspect(token)).macaroon.Signature()
	if bytes.Contains(body, signature[:8]) || bytes.Equal(p.call.mac, signature) {
		t.Fatal("the signature travels")
	}
	// The MAC is the true signature of the token with the message as a block.
	forged := withBlocks(token, string(testkit.Must(p.call.message(request))))
	if !bytes.HasSuffix(bytesOf(forged), p.call.mac) {
		t.Fatal("this test no longer builds the token that a MAC would sign")
	}
	bothWays(t, signed, func(t *testing.T, v *Verifier) {
		for presented, cause := range map[string]string{
			forged:               "block 3",
			tokenPrefix + p.body: "cut short",
			token:                "requires proof",
			tokenOf(append(bytes.Clone(body), blankSignature[:]...)): "signature does not match",
			withBlocks(token, `{"agent":"child"}`):                   "requires proof",
		} {
			_, _, err := v.Verify(presented, request, now)
			wantInvalid(t, err, cause)
		}
	})
	_, narrowErr := Narrow(signed, Narrowing{})
	_, signErr := Sign(signed, request, now)
	if !errors.Is(narrowErr, errNoSignature) || !errors.Is(signErr, errNoSignature) {
		t.Errorf("Narrow: %v, Sign: %v", narrowErr, signErr)
	}
}

func TestDelegateOfASignedCallMustSignToo(t *testing.T) {
	parent := testkit.Must(verify(testkit.Must(Sign(proofToken(), request, now))))
	child := testkit.Must(parent.Narrow(Narrowing{Agent: "delegate"}))
	_, err := verify(child)
	wantInvalid(t, err, "requires proof")
	if got := testkit.Must(verify(testkit.Must(Sign(child, request, now)))); got.holder() != "delegate" || !extends(got, parent) {
		t.Errorf("child = %+v", got)
	}
	if again := testkit.Must(parent.Narrow(Narrowing{Agent: "delegate"})); again != child {
		t.Error("narrowing changed the shared task")
	}
}

func TestSignedCallNamesTheHolder(t *testing.T) {
	token := proofToken()
	parts := strings.Split(testkit.Must(Sign(token, request, now)), ".")
	c := signedCall{agent: "app", time: now.Unix(), nonce: parts[4]}
	parts[2], parts[5] = "YXBw", base64.RawURLEncoding.EncodeToString(testkit.Must(c.sum(testkit.Must(Inspect(token)).macaroon.Signature(), request)))
	_, err := verify(strings.Join(parts, "."))
	wantInvalid(t, err, "names last")
}
