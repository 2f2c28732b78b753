//go:build outside

package e2e

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// nodePath is the absolute path of a file in the npm project.
func nodePath(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("node", name))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Fatalf("%v: run `npm ci` in e2e/node", err)
	}
	return path
}

func npmProgram(t testing.TB, name string) string { return nodePath(t, "node_modules/.bin/"+name) }

// runNode runs a script with input as JSON on its standard input, and decodes what it prints.
func runNode(t testing.TB, input, output any, script string, args ...string) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("node", append([]string{nodePath(t, script)}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(string(jsonOf(input))), &stderr
	printed, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(printed, output)
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, printed, &stderr)
	}
}

// unusedAddress is for a program that must be told its port.
func unusedAddress(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.NoError(t, err)
	defer l.Close()
	return l.Addr().String()
}

func awaitListener(t testing.TB, address string) {
	t.Helper()
	testkit.Eventually(t, address+" listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// openToAll is a config's start, in which alice's assistant may use whatever is declared.
const openToAll = `
user: alice
roles: {all: {allow: {"*": [READ]}}}
principals: {alice: [all]}
agents:
  assistant: {tools: ["*"], resources: ["*"], prompts: ["*"], max_risk: high}
`

// declareAll is the rest of an upstream's entry.
const declareAll = `
    sampling: true
    roots: true
    tools: {"*": {action: view, target: thing, risk: low}}
    resources: {"*": {action: view, target: thing, risk: low}}
    prompts: {"*": {action: view, target: thing, risk: low}}
`
