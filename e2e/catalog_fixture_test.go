package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit/examples/catalog"
	"github.com/ambit-gate/ambit/internal/devissuer"
	"github.com/ambit-gate/ambit/internal/testkit"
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

// newShop adds extra to the end of the example's config.
func newShop(t *testing.T, extra string) *shop {
	t.Helper()
	example := readRepositoryFile(t, "examples/catalog/ambit.yaml")
	s := &shop{project: newProject(t, map[string]string{"ambit.yaml": example + extra}), issuer: startIssuer(t)}
	server := httptest.NewUnstartedServer(nil)
	s.api = "http://" + server.Listener.Addr().String()
	handler, err := catalog.New(t.Context(), s.issuer.URL, s.api)
	testkit.NoError(t, err)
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
