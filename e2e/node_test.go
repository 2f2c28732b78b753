//go:build outside

package e2e

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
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
	cmd.Stdin, cmd.Stderr = bytes.NewReader(mustJSON(t, input)), &stderr
	printed, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(printed, output)
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, printed, &stderr)
	}
}

func mustJSON(t testing.TB, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// background runs a program until the test ends, and returns what it has printed so far.
func background(t testing.TB, name string, args ...string) *lockedBuffer {
	t.Helper()
	cmd, printed := exec.Command(name, args...), new(lockedBuffer)
	cmd.Stdout, cmd.Stderr = printed, printed
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return printed
}

// unusedAddress is for a program that must be told its port.
func unusedAddress(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

func awaitListener(t testing.TB, address string) {
	t.Helper()
	eventually(t, address+" listens", func() bool {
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
