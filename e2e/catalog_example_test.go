package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// It follows the example's README, and what its program prints.
func TestCatalogExampleRunsAsItSays(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	run := filepath.Join(t.TempDir(), "run.exe")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", run, "../examples/catalog/run").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	const command = "go run ./cmd/ambit serve "
	out, exported := startUntil(t, exec.Command(run), command), map[string]string{}
	for _, match := range regexp.MustCompile(`export ((\w+)=(\S+))`).FindAllStringSubmatch(out, -1) {
		p.env, exported[match[2]] = append(p.env, match[1]), match[3]
	}
	wantContains(t, fetch(t, exported["CATALOG_URL"]+"/catalogs", exported["ALICE"], "", nil).body, "Garden tools")

	_, args, _ := strings.Cut(out, command)
	p.dir = ".."
	gateway := p.serve(strings.Fields(args)...)
	for token, want := range map[string]string{"ALICE": "", "BROWSER_FOR_ALICE": "tool-gate"} {
		c := gateway.connect(clientOptions{bearer: exported[token]})
		product := c.call("get_product", `{"catalog": "garden", "sku": "G-1"}`)
		if product.denial().str("layer") != want || strings.Contains(product.text(), "Steel spade") != (want == "") {
			t.Errorf("%s: %s", token, product)
		}
		if wine := c.call("get_catalog", `{"catalog": "wine"}`); wine.denial().str("layer") != "target-gate" {
			t.Errorf("%s: %s", token, wine)
		}
	}
}
