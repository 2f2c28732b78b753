package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit-gate/ambit/internal/testkit"
)

var stalledCall = mcp.CallToolParams{Name: "get_catalog", Arguments: map[string]any{"catalog": stalledCatalog}}

func TestCatalogEveryAttemptIsRecordedWithItsTrueOutcome(t *testing.T) {
	t.Parallel()
	s := newShop(t, "state: ./state\nprincipals: {alice: [buyer]}\n")
	s.write("task.yaml", "allow: [READ]\n")
	narrowed := s.run(s.ambit("task", "new", "--user", "alice", "--agent", "billing", "task.yaml"), "task", "narrow", "--agent", "verifier")
	taskToken, bearer := strings.TrimSpace(narrowed.stdout), s.alice()
	gateway := s.serve()
	c := s.visitWith(gateway, "", addedHeaders{"Authorization": "Bearer " + bearer, "Ambit-Task": taskToken})

	c.calls("get_catalog", nil, shopAllowed)
	c.calls("get_product", nil, shopCapability)
	c.calls("delete_catalog", map[string]any{}, "tool-gate/tool-undeclared")
	c.calls("get_catalog", map[string]any{"catalog": "none"}, "error")
	c.calls("get_catalog", map[string]any{"catalog": "wine"}, shopNotMember)
	s.edit("ambit.yaml", "credential: forward", "credential: forward\n    timeout: 1s")
	if _, err := c.CallTool(t.Context(), new(stalledCall)); err == nil || !strings.Contains(err.Error(), "timed out") {
		t.Errorf("the stalled call: %v", err)
	}
	forged := startIssuer(t).Token(shopClaims(map[string]any{"iss": s.issuer.URL}))
	response := fetch(t, gateway.url, forged, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_catalogs"}}`, nil)
	wantEqual(t, "a forged token", response.status, http.StatusUnauthorized)

	var got []string
	for _, r := range s.toolRecords() {
		got = append(got, fmt.Sprintln(r.Principal, r.Chain, r.Tool, r.Decision, r.Outcome, r.Layer+"/"+r.Code))
		if r.Rule == "" || r.Principal != "" && r.Task == "" {
			t.Errorf("no deciding rule or no task in %+v", r)
		}
	}
	if want := []string{
		"alice [billing verifier] get_catalog allow ok /\n",
		"alice [billing verifier] get_product deny denied tool-gate/capability\n",
		"alice [billing verifier] delete_catalog deny denied tool-gate/tool-undeclared\n",
		"alice [billing verifier] get_catalog allow error /\n",
		"alice [billing verifier] get_catalog allow refused target-gate/access-denied\n",
		"alice [billing verifier] get_catalog allow timeout /\n",
		" [] list_catalogs deny denied tool-gate/identity-unreadable\n",
	}; !slices.Equal(got, want) {
		t.Errorf("recorded:\n%v\nwant:\n%v", got, want)
	}

	gateway.stop()
	s.ambit("audit", "verify")
	kept, state := gateway.log(), os.DirFS(s.path("state"))
	err := fs.WalkDir(state, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = fs.ReadFile(state, path)
			kept += string(data)
		}
		return err
	})
	testkit.NoError(t, err)
	for _, secret := range []string{bearer, taskToken, forged} {
		if signature := secret[len(secret)-30:]; strings.Contains(kept, signature) {
			t.Errorf("the log or the state directory holds the token that ends in %s", signature)
		}
	}
}

func TestCatalogRecordSurvivesAKillInFlight(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	gateway := s.serve()
	c := s.visit(gateway, s.alice("browser"))
	ended := make(chan error)
	go func() {
		_, err := c.CallTool(t.Context(), new(stalledCall))
		ended <- err
	}()
	testkit.Eventually(t, "the call reaches the catalog", func() bool { return s.reached.Load() > 0 })
	gateway.kill()
	if <-ended == nil {
		t.Error("the call was answered")
	}

	// The next gateway carries the same log on.
	next := s.serve()
	s.visit(next, s.alice()).calls("list_catalogs", nil, shopAllowed)
	next.stop()
	var got []string
	for _, r := range s.toolRecords() {
		got = append(got, fmt.Sprint(r.Chain, " ", r.Tool, string(r.Arguments), " ", r.Decision, " ", r.Outcome))
	}
	if want := []string{`[browser] get_catalog{"catalog":"stalled"} allow unknown`, "[] list_catalogs{} allow ok"}; !slices.Equal(got, want) {
		t.Errorf("recorded %q, want %q", got, want)
	}
	s.ambit("audit", "verify")
}
