package supplier

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/policy"
)

func serve(t *testing.T, handler http.HandlerFunc) *config.Supplier {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &config.Supplier{URL: server.URL + "/facts?key=hunter2", Headers: map[string]string{"x-api-key": "hunter2"}, Timeout: time.Minute}
}

func answering(t *testing.T, status int, body string) *config.Supplier {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func wantOutage(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want an error that says %q and holds no secret", err, says)
	}
}

func TestDocumentedAnswers(t *testing.T) {
	doc, err := os.ReadFile("../../docs/suppliers.md")
	testkit.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```json(.*?)```").FindAllStringSubmatch(string(doc), -1)
	roles, err := Roles(answering(t, http.StatusOK, blocks[0][1]))(t.Context(), "alice")
	if err != nil || !slices.Equal(roles, []string{"buyer"}) {
		t.Errorf("roles: %v, %v", roles, err)
	}
	want := &policy.Capability{Tools: []string{"list_*", "get_catalog"}, Categories: []string{"READ"}, MaxRisk: "low"}
	if got, err := Capabilities(answering(t, http.StatusOK, blocks[1][1]))(t.Context(), "support"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("capability: %+v, %v", got, err)
	}
}

func TestKnownAndEmpty(t *testing.T) {
	for _, c := range []struct {
		status            int
		roles, capability string
	}{
		{http.StatusNotFound, `{"roles": ["admin"]}`, `{"tools": ["*"], "max_risk": "high"}`},
		{http.StatusNoContent, "", ""},
		{http.StatusOK, `{"roles": [], "name": "Alice"}`, `{"tools": []}`},
	} {
		if roles, err := Roles(answering(t, c.status, c.roles))(t.Context(), "alice"); len(roles) > 0 || err != nil {
			t.Errorf("%d %s: %v, %v", c.status, c.roles, roles, err)
		}
		if got, err := Capabilities(answering(t, c.status, c.capability))(t.Context(), "bot"); got != nil || err != nil {
			t.Errorf("%d %s: %v, %v", c.status, c.capability, got, err)
		}
	}
}

func TestEmptyCutStaysACut(t *testing.T) {
	got, err := Capabilities(answering(t, http.StatusOK, `{"tools": ["*"], "categories": [], "max_risk": "low"}`))(t.Context(), "bot")
	if err != nil || got.Categories == nil || got.Actions != nil {
		t.Errorf("%#v, %v", got, err)
	}
}

func TestUnreadableAnswersAreOutages(t *testing.T) {
	for body, says := range map[string]string{
		``: "unreadable", `<html>`: "unreadable", `["admin"]`: "unreadable", `{"roles": "admin"}`: "/roles",
		`{}`: `no "roles"`, `null`: `no "roles"`, `{"roles": null}`: `no "roles"`, `{"Roles": ["admin"]}`: `no "roles"`,
		`{"roles": [], "roles": ["admin"]}`: "duplicate", `{"roles": []} {}`: "unreadable",
		`{"roles": []}` + strings.Repeat(" ", maxAnswer): "over the limit",
	} {
		_, err := Roles(answering(t, http.StatusOK, body))(t.Context(), "alice")
		wantOutage(t, err, says)
	}
	for more, says := range map[string]string{
		`"categoris": []`: "categoris", `"Categories": []`: "Categories", `"scope": {}`: "scope", `"max_risk": "high"`: "duplicate",
		`"categories": null`: "null is not a list", `"actions": null`: "null is not a list", `"actions": "view"`: "/actions",
	} {
		_, err := Capabilities(answering(t, http.StatusOK, `{"tools": ["*"], "max_risk": "low", `+more+`}`))(t.Context(), "bot")
		wantOutage(t, err, says)
	}
}

func TestFailuresAreOutages(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	stalled := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	stalled.Timeout = 10 * time.Millisecond
	for says, s := range map[string]*config.Supplier{
		"HTTP 401":                       answering(t, http.StatusUnauthorized, `{"roles": ["admin"]}`),
		"HTTP 500":                       answering(t, http.StatusInternalServerError, "the key hunter2 is wrong"),
		"HTTP 302":                       serve(t, http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP),
		context.DeadlineExceeded.Error(): stalled,
		"cannot be reached":              serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"broke off": serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, `{"roles": ["admin"]}`)
		}),
	} {
		_, err := Roles(s)(t.Context(), "alice")
		wantOutage(t, err, says)
		_, err = Capabilities(s)(t.Context(), "bot")
		wantOutage(t, err, says)
	}
}

func TestAnyNameStaysOneQueryValue(t *testing.T) {
	requests := make(chan *http.Request, 1)
	ask := Roles(serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		http.NotFound(w, r)
	}))
	testkit.Check(t, func(rt *rapid.T) {
		name := rapid.StringOf(rapid.RuneFrom([]rune("key=&;#?/.%2+ \r\né"))).Draw(rt, "name")
		if _, err := ask(t.Context(), name); err != nil {
			rt.Fatal(err)
		}
		r := <-requests
		if r.URL.Path != "/facts" || r.Header.Get("X-Api-Key") != "hunter2" ||
			!reflect.DeepEqual(r.URL.Query(), url.Values{"key": {"hunter2"}, "principal": {name}}) {
			rt.Fatalf("asked %s with %v", r.URL, r.Header)
		}
	})
}
