package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit/examples/catalog"
	"github.com/ambit-gate/ambit/internal/devissuer"
)

// catalogTools is every tool of the example, sorted.
var catalogTools = []string{"get_catalog", "get_product", "list_catalogs", "list_categories"}

// catalogArguments are, for each tool, ones that the catalog answers for alice and for carol.
var catalogArguments = map[string]map[string]any{
	"list_catalogs":   {},
	"get_catalog":     {"catalog": "garden"},
	"list_categories": {"catalog": "garden"},
	"get_product":     {"catalog": "garden", "sku": "G-1"},
}

// stalledCatalog is an id for which the catalog's API does not answer until the test ends.
const stalledCatalog = "stalled"

// A shop is the example catalog and its issuer, with the example's own config in a project.
type shop struct {
	*project
	issuer *devissuer.Issuer
	api    string
	// reached counts the requests to the catalog's API, of which each tool call makes one.
	reached atomic.Int64
	// headers holds the name of each header that reached the catalog.
	headers sync.Map
}

func startIssuer(t testing.TB) *devissuer.Issuer {
	t.Helper()
	issuer, err := devissuer.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(issuer.Close)
	return issuer
}

// newShop adds extra to the end of the example's config.
func newShop(t *testing.T, extra string) *shop {
	t.Helper()
	example, err := os.ReadFile("../examples/catalog/ambit.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s := &shop{project: newProject(t, map[string]string{"ambit.yaml": string(example) + extra}), issuer: startIssuer(t)}
	server := httptest.NewUnstartedServer(nil)
	s.api = "http://" + server.Listener.Addr().String()
	handler, err := catalog.New(t.Context(), s.issuer.URL, s.api)
	if err != nil {
		t.Fatal(err)
	}
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name := range r.Header {
			s.headers.Store(name, true)
		}
		if r.URL.Path != "/mcp" {
			s.reached.Add(1)
		}
		if r.URL.Path == "/catalogs/"+stalledCatalog {
			<-t.Context().Done()
		}
		handler.ServeHTTP(w, r)
	})
	server.Start()
	t.Cleanup(server.Close)
	s.env = append(s.env, "ISSUER_URL="+s.issuer.URL, "CATALOG_URL="+s.api)
	return s
}

// edit replaces text that must be in the file exactly once.
func (p *project) edit(name, old, with string) {
	p.t.Helper()
	text, err := os.ReadFile(p.path(name))
	if err != nil || strings.Count(string(text), old) != 1 {
		p.t.Fatalf("%s does not hold %q exactly once (%v)", name, old, err)
	}
	p.write(name, strings.Replace(string(text), old, with, 1))
}

// shopClaims are alice's as a buyer in the web app, with the changes made. A nil value removes a claim.
func shopClaims(changes map[string]any) map[string]any {
	claims := map[string]any{"sub": "alice", "aud": catalog.Audience, "azp": "web-app", "roles": []string{"buyer"}}
	maps.Copy(claims, changes)
	return claims
}

func (s *shop) token(changes map[string]any) string { return s.issuer.Token(shopClaims(changes)) }

// alice returns her token, through the agents, oldest first.
func (s *shop) alice(agents ...string) string {
	return s.token(map[string]any{"act": actClaim(agents...)})
}

// actClaim nests the agents, oldest first, as RFC 8693 does.
func actClaim(agents ...string) (act any) {
	for _, agent := range agents {
		outer := map[string]any{"sub": agent}
		if act != nil {
			outer["act"] = act
		}
		act = outer
	}
	return act
}

// fetchAs makes a plain request, with a bearer unless it is empty. With a body it is a POST of JSON.
func fetchAs(t testing.TB, bearer, url, body string) (*http.Response, string) {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response, string(answer)
}

// recordOf returns the audit record that a denial names.
func (s *shop) recordOf(a shopAnswer) record {
	s.t.Helper()
	records := s.records()
	i := slices.IndexFunc(records, func(r record) bool { return r.ID == a.id })
	if i < 0 {
		s.t.Fatalf("no record has the id %q", a.id)
	}
	return records[i]
}

// toolRecords returns the records of tool calls.
func (s *shop) toolRecords() []record {
	s.t.Helper()
	return slices.DeleteFunc(s.records(), func(r record) bool { return r.Method != "tools/call" })
}

// wantInLog waits for the gateway's log to reach this process, and asserts that one line has all the words.
func wantInLog(gateway *served, words ...string) {
	gateway.t.Helper()
	eventually(gateway.t, fmt.Sprintf("the gateway logs %q", words), func() bool {
		return slices.ContainsFunc(strings.Split(gateway.log(), "\n"), func(line string) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) })
		})
	})
}
