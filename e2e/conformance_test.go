//go:build outside

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestConformance runs the official suite through the gateway, before the Go SDK's fixture.
func TestConformance(t *testing.T) {
	fixture := filepath.Join(t.TempDir(), "everything-server")
	if out, err := exec.Command("go", "build", "-o", fixture, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	overHTTP := func(t *testing.T, stateless bool) string {
		address := unusedAddress(t)
		background(t, exec.Command(fixture, "-http="+address, fmt.Sprint("-stateless=", stateless)))
		awaitListener(t, address)
		return "http://" + address
	}
	stdio := func(*testing.T) string { return fmt.Sprintf("command: [%q]", fixture) }
	legacyOnly := func(t *testing.T) string { return "url: " + overHTTP(t, false) + "/mcp" }
	stateless := func(t *testing.T) string { return "url: " + overHTTP(t, true) + "/mcp" }
	modernOnly := func(t *testing.T) string { return "url: " + refusingLegacy(t, overHTTP(t, true)) + "/mcp" }

	for _, c := range []struct {
		name, revision string
		upstream       func(*testing.T) string
		scored         int
		// unbridged may fail. docs/gateway.md names them.
		unbridged []string
	}{
		{"legacy", "2025-11-25", legacyOnly, 30, nil},
		{"modern", "2026-07-28", stateless, 37, nil},
		{"legacy to stdio", "2025-11-25", stdio, 30, nil},
		{"modern to stdio", "2026-07-28", stdio, 37, nil},
		// A legacy server's requests have no names, and need not arrive together.
		{"modern to legacy", "2026-07-28", legacyOnly, 37, []string{
			"input-required-result-basic-elicitation", "input-required-result-multiple-input-requests",
		}},
		// These tools of the fixture send a request of their own, which a modern server cannot.
		{"legacy to modern", "2025-11-25", modernOnly, 30, []string{
			"elicitation-sep1034-defaults", "elicitation-sep1330-enums", "tools-call-elicitation", "tools-call-sampling",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			gateway := newProject(t, map[string]string{"ambit.yaml": openToAll + "upstreams:\n  fixture:\n    " + c.upstream(t) + declareAll}).serve("--agent", "assistant")
			cmd := exec.Command(npmProgram(t, "conformance"), "server", "--url", gateway.url, "--requirements", c.revision)
			cmd.Dir = t.TempDir()
			out, _ := cmd.CombinedOutput()
			summary, unscored, _ := strings.Cut(string(out), "Not scored for")

			scored, failed := 0, []string{}
			for _, line := range regexp.MustCompile(`(?m)^(✓|✗) ([\w-]+): \d+ passed`).FindAllStringSubmatch(summary, -1) {
				if strings.Contains(unscored, " "+line[2]+" (") {
					continue
				}
				if scored++; line[1] == "✗" {
					failed = append(failed, line[2])
				}
			}
			t.Logf("%d/%d scored scenarios pass", scored-len(failed), scored)
			if scored != c.scored || slices.ContainsFunc(failed, func(name string) bool { return !slices.Contains(c.unbridged, name) }) {
				t.Errorf("of %d scored scenarios, %v failed; want %d, and none but %v\n%s", scored, failed, c.scored, c.unbridged, out)
			}
			for _, name := range []string{"http-header-validation", "http-custom-header-server-validation"} {
				if c.revision == "2026-07-28" && !strings.Contains(unscored, "✓ "+name) {
					t.Errorf("%s did not pass", name)
				}
			}
		})
	}
}

// refusingLegacy makes a server of both eras into one that has no handshake.
func refusingLegacy(t *testing.T, address string) string {
	target, _ := url.Parse(address)
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The proxy cuts replies short if it is still reading the request.
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Mcp-Protocol-Version") != "2026-07-28" {
			http.Error(w, "only 2026-07-28 is spoken here", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL
}
