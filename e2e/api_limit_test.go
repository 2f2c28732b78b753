package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestAPIBoundsRequestsInFlight(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "limits: {requests_per_principal: 1}\n")
	token := d.newTask(deskEverything, "--agent", "planner")
	question := jsonText(`{"subject":{"type":"identity","id":"alice"},"action":{"name":"tools/call"},"resource":{"type":"tool","id":"read_mail"}}`)

	host := strings.TrimPrefix(d.base, "http://")
	slow, err := net.Dial("tcp", host)
	testkit.NoError(t, err)
	defer slow.Close()
	replies := bufio.NewReader(slow)
	expect := func(status int) {
		t.Helper()
		reply, err := http.ReadResponse(replies, nil)
		if err != nil || reply.StatusCode != status {
			t.Fatalf("got %v, %v; want %d", reply, err, status)
		}
		reply.Body.Close()
	}
	// The server says to continue only when it starts to read the body, by which time the request is counted.
	fmt.Fprintf(slow, "POST /access/v1/evaluation HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Content-Length: %d\r\nExpect: 100-continue\r\n\r\n", host, token, len(question))
	expect(http.StatusContinue)

	d.expectStatus(d.api("/access/v1/evaluation", token, question), http.StatusTooManyRequests, "requests_per_principal")
	d.expectStatus(d.api("/v1/ext_authz", token, forwardedCall("read_mail")), http.StatusTooManyRequests, "requests_per_principal")
	d.expectStatus(d.api("/access/v1/evaluation", deskSecret, question), http.StatusOK, `"decision":true`)

	fmt.Fprint(slow, question)
	expect(http.StatusOK)
	d.expectStatus(d.api("/access/v1/evaluation", token, question), http.StatusOK, `"decision":true`)
}
