package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// A directory supplies both roles and capabilities. It knows only the queries in answers.
type directory struct {
	url     string
	mu      sync.Mutex
	answers map[string]string
	reads   map[string]int
}

// directoryDown, as an answer, is an HTTP 503.
const directoryDown = "down"

func newDirectory(t *testing.T, answers map[string]string) *directory {
	d := &directory{answers: answers, reads: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.reads[r.URL.RawQuery]++
		switch answer := d.answers[r.URL.RawQuery]; answer {
		case "":
			w.WriteHeader(http.StatusNotFound)
		case directoryDown:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			_, _ = io.WriteString(w, answer)
		}
	}))
	t.Cleanup(server.Close)
	d.url = server.URL
	return d
}

func (d *directory) config() string {
	return fmt.Sprintf("suppliers:\n  roles: {url: %[1]q, timeout: 1m}\n  capabilities: {url: %[1]q, timeout: 1m}\n", d.url)
}

func (d *directory) set(query, answer string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answers[query] = answer
}

func (d *directory) takeReads() (reads map[string]int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	reads, d.reads = d.reads, map[string]int{}
	return reads
}

const (
	suppliedBuyer = `{"roles": ["buyer"]}`
	suppliedGets  = `{"tools": ["get_*"], "max_risk": "medium"}`
)

func TestSupplierOfCapabilitiesHidesItsOutageFromTheCaller(t *testing.T) {
	t.Parallel()
	d := newDirectory(t, map[string]string{"agent=scout": suppliedGets})
	s := newShop(t, d.config())
	gateway := s.serve()
	scout, alice := s.visit(gateway, s.alice("scout")), s.visit(gateway, s.alice())
	words := map[string]bool{}
	for answer, logged := range map[string]string{
		`{"tools": [], "max_risk": "low"}`:      "capability",
		"":                                      "capability",
		directoryDown:                           "capability-unavailable",
		`{"tools": ["*"]}`:                      "capability-unavailable",
		`{"tools": ["*"], "max_risk": "grave"}`: "capability-unavailable",
		`<html>`:                                "capability-unavailable",
	} {
		d.set("agent=scout", suppliedGets)
		scout.may(shopCapability, "get_catalog", "get_product")

		d.set("agent=scout", answer)
		got := scout.calls("get_catalog", nil, shopCapability)
		scout.may(shopCapability)
		alice.calls("get_catalog", nil, shopAllowed)
		words[got.text+got.agent] = true
		if r := s.recordOf(got); r.Layer != "tool-gate" || r.Code != logged {
			t.Errorf("%q is recorded as %s/%s, want %s", answer, r.Layer, r.Code, logged)
		}
	}
	if len(words) != 1 {
		t.Errorf("the caller can tell the cases apart: %v", words)
	}
}

func TestSupplierOfRolesHasThreeOutcomes(t *testing.T) {
	t.Parallel()
	d := newDirectory(t, map[string]string{})
	s := newShop(t, d.config())
	gateway := s.serve()
	alice := s.visit(gateway, s.token(map[string]any{"roles": nil}))
	const outage = "tool-gate/ceiling-unavailable"
	for answer, want := range map[string]string{
		`{"roles": []}`: shopCeiling, "": shopCeiling, `{"roles": ["undefined"]}`: shopCeiling,
		directoryDown: outage, `{}`: outage,
	} {
		d.set("principal=alice", suppliedBuyer)
		alice.may("", catalogTools...)

		d.set("principal=alice", answer)
		r := s.recordOf(alice.calls("get_catalog", nil, want))
		alice.may(want)
		if r.Layer+"/"+r.Code != want {
			t.Errorf("%q is recorded as %s/%s, want %s", answer, r.Layer, r.Code, want)
		}
	}
}

func TestSupplierCombinesWithTheConfig(t *testing.T) {
	t.Parallel()
	d := newDirectory(t, map[string]string{"agent=browser": suppliedGets, "principal=alice": `{"roles": ["pricer"]}`})
	s := newShop(t, d.config()+"principals: {alice: [lister]}\n")
	s.edit("ambit.yaml", "roles:\n", `roles:
  lister: {allow: {catalog: [list]}}
  viewer: {allow: {catalog: [view]}}
  pricer: {allow: {product: [view]}}
`)
	gateway := s.serve()
	// Roles add up, and capabilities must both pass.
	alice := s.visit(gateway, s.token(map[string]any{"roles": "viewer"}))
	alice.may("", catalogTools...)
	s.visit(gateway, s.alice("browser")).may(shopCapability, "get_catalog")
	s.visit(gateway, s.alice("superbot")).may(shopCapability)

	d.set("principal=alice", directoryDown)
	alice.may("tool-gate/ceiling-unavailable")
}

func TestSupplierIsReadOnceForEachRequest(t *testing.T) {
	t.Parallel()
	d := newDirectory(t, map[string]string{"principal=alice": suppliedBuyer, "agent=scout": suppliedGets, "agent=guide": suppliedGets})
	s := newShop(t, d.config())
	gateway := s.serve()
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		c := s.visitWith(gateway, version, addedHeaders{"Authorization": "Bearer " + s.alice("scout"), "Ambit-Chain": "scout, guide"})
		d.takeReads()
		for range 2 {
			for name, request := range map[string]func(){
				"a list":          func() { c.lists("get_catalog", "get_product") },
				"an allowed call": func() { c.calls("get_product", nil, shopAllowed) },
				"a denied call":   func() { c.calls("list_catalogs", nil, shopCapability) },
			} {
				request()
				if got := d.takeReads(); !maps.Equal(got, map[string]int{"principal=alice": 1, "agent=scout": 1, "agent=guide": 1}) {
					t.Errorf("%s, %s: read %v", version, name, got)
				}
			}
		}
	}
}

func TestSupplierOutageWithAnUnfilteredRoster(t *testing.T) {
	t.Parallel()
	d := newDirectory(t, map[string]string{"agent=scout": suppliedGets})
	s := newShop(t, d.config()+"roster: {on_outage: unfiltered}\n")
	gateway := s.serve()
	scout := s.visit(gateway, s.alice("scout"))
	scout.may(shopCapability, "get_catalog", "get_product")

	d.set("agent=scout", directoryDown)
	scout.lists(catalogTools...)
	scout.callsOnly(shopCapability)

	d.set("agent=scout", "")
	scout.may(shopCapability)

	d.set("principal=alice", directoryDown)
	scout.lists(catalogTools...)
	scout.callsOnly("tool-gate/ceiling-unavailable")
	s.visit(gateway, s.token(map[string]any{"act": "scout"})).may(shopUnreadable)
}

func TestSupplierSecretsStayOutOfTheLogs(t *testing.T) {
	t.Parallel()
	// It hangs up on every request, which makes an error that would quote the address.
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(server.Close)
	s := newShop(t, fmt.Sprintf("suppliers: {roles: {url: '%s/roles?k=plum', headers: {X-Pass: plum}}}\n", server.URL))
	gateway := s.serve()
	s.visit(gateway, s.alice()).may("tool-gate/ceiling-unavailable")
	wantInLog(gateway, "ceiling-unavailable", "the supplier cannot be reached")
	if logs := gateway.log() + s.ambit("audit", "export"); strings.Contains(logs, "plum") {
		t.Errorf("a secret is in:\n%s", logs)
	}
}
