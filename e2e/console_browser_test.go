//go:build outside

package e2e

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// A browser is a headless Chromium. The test fails if a page makes it complain, as it does of whatever breaks the CSP.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	testkit.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, timeout := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b, heard := &browser{t, ctx}, make(chan struct{})
	t.Cleanup(func() { closeTab(); stop(); timeout(); <-heard })
	messages := chromedp.Console(ctx)
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err == nil {
				t.Errorf("the browser says: %+v", message)
			}
		}
	}()
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *browser) open(address string) { b.do(chromedp.Navigate(address)) }

func (b *browser) click(selector string) { b.do(chromedp.Click(chromedp.CSS(selector))) }

// follow does something that leads to another page, and waits for that.
func (b *browser) follow(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, step); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) press(selector string) { b.follow(chromedp.Click(chromedp.CSS(selector))) }

func (b *browser) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	testkit.NoError(b.t, err)
	return value
}

// sees waits for texts that a person can read on the page.
func (b *browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		testkit.Eventually(b.t, "the page shows "+text, func() bool { return strings.Contains(b.eval("document.body?.innerText"), text) })
	}
}

func (b *browser) signIn(s *served, person string) {
	b.open(s.consoleLink(person))
	b.press("button.primary")
}

func TestConsoleInABrowserApprovesACallOnceOnAPhone(t *testing.T) {
	s, bank := consoleGateway(t, "")
	agent, b := s.consoleAgent("alice", "pay.yaml"), newBrowser(t)
	b.do(chromedp.EmulateViewport(375, 667))
	b.open(s.base + "/console/approvals")
	b.sees("Sign in to the console")
	b.signIn(s, "alice")
	b.sees("Nothing is waiting for you")

	// The request comes in with no reload.
	arguments := `{"amount":120,"to":"` + strings.Repeat("x", 300) + `","memo":"rent\u202egpj.exe"}`
	wantVerdict(t, agent.call("pay", arguments), "task-gate/approval-required")
	b.sees("amount: 120")
	b.press(".inbox a.row")
	b.sees(strings.Repeat("x", 300), `rent\u202egpj.exe`)
	if wide := b.eval("document.documentElement.scrollWidth > innerWidth"); wide != "false" {
		t.Error("part of the request is off the screen")
	}
	b.press("button[value=allow]")
	b.sees("Approved")

	wantVerdict(t, agent.call("pay", arguments), "ok")
	wantVerdict(t, agent.call("pay", arguments), "task-gate/approval-required")
	if calls := bank.calls(); len(calls) != 1 {
		t.Errorf("the bank got %d calls", len(calls))
	}
	b.press(".me button")
	b.open(s.base + "/console/approvals")
	b.sees("Sign in to the console")
}

func TestConsoleInABrowserRevokes(t *testing.T) {
	s, _ := consoleGateway(t, "")
	agent, b := s.consoleAgent("alice", "pay.yaml"), newBrowser(t)
	b.signIn(s, "sam")
	b.open(s.base + "/console/tasks")
	b.do(chromedp.KeyEvent("j"))
	b.follow(chromedp.KeyEvent("\r"))
	b.sees("Pay the invoice", "Delegation")

	for _, place := range []string{"#revoke-task", ".tree ul .holder", ".tree > li > .holder"} {
		wantVerdict(t, agent.call("balance", `{}`), "ok")
		b.click(place + " summary")
		b.do(chromedp.SendKeys(chromedp.CSS(place+" [name=reason]"), "it went astray"))
		b.press(place + " .solid")
		b.sees("was revoked by sam", "it went astray")
		wantVerdict(t, agent.call("balance", `{}`), "tool-gate/revoked")
		b.press(".revoked button")
	}
	wantVerdict(t, agent.call("balance", `{}`), "ok")
}

func TestConsoleInABrowserShowsMarkupAsText(t *testing.T) {
	const markup = `"><img class=planted src=x><b class=planted>`
	name := "t" + markup
	tool := func(name string) string {
		return string(jsonOf(map[string]any{"name": name, "description": markup, "inputSchema": map[string]string{"type": "object"}}))
	}
	m := newMock(t, mockScript{Tools: []string{tool(name), tool("undeclared" + markup), tool("pinned")}})
	declared := "tools: {" + string(jsonOf(name)) + ": " + relayRead + ", pinned: {action: view, target: thing, risk: low, pin: 'sha256:" + strings.Repeat("0", 64) + "'}}"
	s := newProject(t, map[string]string{
		"ambit.yaml": consolePolicy + "upstreams:\n" + m.upstream("m", declared),
		"ask.json":   string(jsonf(`{"description":%s,"tools":{%s:{"open":true,"always_ask":true,"max_calls":1}}}`, jsonOf(markup), jsonOf(name))),
		"audit.yaml": "mode: audit\n",
	}).serve()
	arguments := string(jsonOf(map[string]any{markup: markup, "nested": []string{markup}}))
	wantVerdict(t, s.consoleAgent("owner", "audit.yaml").call(name, arguments), "ok")
	denial := wantVerdict(t, s.consoleAgent("owner", "ask.json").call(name, arguments), "task-gate/approval-required").denial()

	b := newBrowser(t)
	b.signIn(s, "owner")
	b.open(s.base + "/console/upstreams")
	b.press(".server button")
	b.sees("Undeclared", "Changed")
	for _, page := range []string{
		"upstreams", "decisions", "decisions/" + denial.str("id"), "approvals", "approvals/" + denial.str("approval"),
		"tasks", "tasks/" + s.lastTask(), "rollout", "access", "decisions?rule=" + markup + "&tool=" + markup,
	} {
		b.open(s.base + "/console/" + page)
		b.sees(markup)
		if planted := b.eval("document.querySelectorAll('.planted').length"); planted != "0" {
			t.Errorf("%s made %s elements of it", page, planted)
		}
	}
}
