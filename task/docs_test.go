package task

import (
	"encoding/hex"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// Every vector after token-1 came from npm's macaroon and Node's crypto, and not from this package.
func TestVectorsInTheManual(t *testing.T) {
	_, text, _ := strings.Cut(string(testkit.Must(os.ReadFile("../docs/tokens.md"))), "```text vectors")
	vector := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(line, " ")
		vector[name] = strings.TrimSpace(value)
	}
	keys := StaticKey(testkit.Must(hex.DecodeString(vector["signing-key"])))
	at := time.Unix(testkit.Must(strconv.ParseInt(vector["time"], 10, 64)), 0)
	r := Request{"tools/call", "send_money", jsontext.Value(vector["arguments"])}

	first := testkit.Must(Mint(keys, Grant{
		ID: "t1", Principal: "alice", Chain: []string{"planner"}, Roles: []string{"editor"}, Scope: parseScope(`{"allow":["WRITE"]}`), Issued: issued,
	}))
	second := testkit.Must(Narrow(first, Narrowing{Agent: "payer", Expires: issued.Add(10 * time.Minute), Proof: true}))
	call, task := testkit.Must(sign(second, r, at, vector["nonce"])), testkit.Must(Inspect(second))
	for name, got := range map[string]string{
		"identifier":  string(task.macaroon.Id()),
		"block-1":     string(task.macaroon.Caveats()[0].Id),
		"block-2":     string(task.macaroon.Caveats()[1].Id),
		"signature-1": hex.EncodeToString(testkit.Must(Inspect(first)).macaroon.Signature()),
		"signature-2": hex.EncodeToString(task.macaroon.Signature()),
		"key-1":       task.Blocks[0].Key,
		"key-2":       task.Blocks[1].Key,
		"token-1":     first,
		"token-2":     second,
		"array":       strings.TrimPrefix(string(testkit.Must(testkit.Must(split(call)).call.message(r))), "ambit-call-v1\n"),
		"call":        call,
	} {
		if got != vector[name] {
			t.Errorf("%s = %s, and the manual says %s", name, got, vector[name])
		}
	}
	if testkit.Must(sign(vector["token-2-json"], r, at, vector["nonce"])) != call {
		t.Error("token-2-json is not token-2")
	}
	for _, name := range []string{"call", "call-json"} {
		if got, _, err := NewVerifier(keys).Verify(vector[name], r, at); err != nil || !sameAuthority(got, task) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
