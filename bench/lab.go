package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ambit-gate/ambit/internal/devissuer"
)

const audience = "bench"

// A lab is the issuer, the upstream and the contenders before it. ToolHive's are nil unless asked for.
type lab struct {
	dir     string
	issuer  *devissuer.Issuer
	started []*contender

	upstream, bare, ambit, ambitWithRego *contender
	toolhiveProxy, toolhiveVMCP          *contender
}

func newLab(ctx context.Context) (_ *lab, err error) {
	l := new(lab)
	if l.issuer, err = devissuer.Start(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	if l.dir, err = os.MkdirTemp("", "ambit-bench"); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if l.upstream, err = l.start(ctx, "upstream", func(address string) []string { return []string{self, "be", "upstream", address} }); err != nil {
		return nil, err
	}
	if l.bare, err = l.start(ctx, "bare", func(address string) []string { return []string{self, "be", "proxy", address, l.upstreamURL()} }); err != nil {
		return nil, err
	}
	if err := l.startAmbit(ctx); err != nil {
		return nil, err
	}
	if *toolhive {
		err = l.startToolHive(ctx)
	}
	return l, err
}

func (l *lab) upstreamURL() string { return "http://" + l.upstream.address }

func (l *lab) close() {
	for _, c := range l.started {
		c.stop()
	}
	l.issuer.Close()
	_ = os.RemoveAll(l.dir)
}

func (l *lab) write(name, text string) error {
	return os.WriteFile(filepath.Join(l.dir, name), []byte(text), 0o600)
}

func goCommand(ctx context.Context, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}

// ambitConfig leaves every setting at its default.
const ambitConfig = `
state: %s
issuers:
  - {url: %q, audience: [bench], roles_claim: roles}
roles:
  reader: {allow: {"*": [READ]}}
agents:
  planner: {tools: ["*"], max_risk: high, start_tasks: true}
  worker: {tools: ["tool_*"], categories: [READ], max_risk: medium, start_tasks: true}
  helper: {tools: ["tool_00*", "tool_01*"], max_risk: low, start_tasks: true}
upstreams:
  bench:
    url: %s/mcp
    tools: {"*": {action: view, target: note, risk: low}}
`

const operatorRule = `package operator

deny contains "the amount is over the limit" if input.arguments.amount > 1000000000
`

func (l *lab) startAmbit(ctx context.Context) (err error) {
	binary := filepath.Join(l.dir, "ambit")
	if *ambitPath != "" {
		binary, err = filepath.Abs(*ambitPath)
	} else {
		_, err = goCommand(ctx, nil, "build", "-o", binary, "github.com/ambit-gate/ambit/cmd/ambit")
	}
	if err != nil {
		return err
	}
	serve := func(name, extra string) (*contender, error) {
		if err := l.write(name+".yaml", fmt.Sprintf(ambitConfig, name+"-state", l.issuer.URL, l.upstreamURL())+extra); err != nil {
			return nil, err
		}
		return l.start(ctx, name, func(address string) []string {
			return []string{binary, "serve", "-c", name + ".yaml", "--listen", address}
		})
	}
	if l.ambit, err = serve("ambit", ""); err != nil {
		return err
	}
	if err := l.write("operator.rego", operatorRule); err != nil {
		return err
	}
	l.ambitWithRego, err = serve("ambit-rego", "policy: {files: [operator.rego]}\n")
	return err
}
