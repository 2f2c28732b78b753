package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/internal/testkit"
)

const learnDana, learnEli = "DE89370400440532013000", "FR1420041010050500013M02606"

// A learnTutorial is the project that docs/learn.md sets up, and that page's fenced blocks by their mark.
type learnTutorial struct {
	*served
	bank   *mock
	blocks map[string][]string
}

func newLearnTutorial(t *testing.T) *learnTutorial {
	l := &learnTutorial{blocks: fenced(t, "docs/learn.md"), bank: newMock(t, mockScript{
		Tools: []string{"get_contacts", `{"name":"send_money","inputSchema":{"type":"object","properties":{"currency":{"default":"EUR"}}}}`},
		Results: map[string]string{
			"get_contacts": `{"content":[],"structuredContent":{"contacts":[{"iban":"` + learnDana + `"},{"iban":"` + learnEli + `"}]}}`,
		},
	})}
	p := newProject(t, map[string]string{"ambit.yaml": l.blocks["yaml config"][0]})
	p.env = append(p.env, "BANK_URL="+l.bank.url)
	l.served = p.serve()
	return l
}

// shell runs one of the page's blocks of commands, and returns what the last printed.
func (l *learnTutorial) shell(block int) (out string) {
	l.t.Helper()
	for line := range strings.Lines(l.blocks["sh"][block]) {
		command, file, _ := strings.Cut(strings.TrimSpace(line), " > ")
		words, err := shell.Split(command)
		testkit.NoError(l.t, err)
		if out = words[1] + "\n"; words[0] != "echo" {
			out = l.ambit(words[1:]...) + "\n"
		}
		if file != "" {
			l.write(file, out)
		}
	}
	return out
}

// refund is the agent's work. It returns the payment's verdict.
func (l *learnTutorial) refund(to string) string {
	c := l.connect(clientOptions{bearer: strings.TrimSpace(l.read("token"))})
	c.call("get_contacts", `{}`)
	return c.call("send_money", `{"recipient":"`+to+`","amount":42.50,"subject":"Dinner","currency":"EUR"}`).verdict()
}

func TestLearnTutorial(t *testing.T) {
	t.Parallel()
	l := newLearnTutorial(t)
	l.shell(0)
	l.refund(learnDana)
	l.shell(1)
	if got := l.read("refund.yaml"); got != l.blocks["yaml scope"][0] {
		t.Errorf("the page shows another scope than:\n%s", got)
	}

	l.shell(0)
	l.refund("GB00STRANGER")
	records, calls := len(l.records()), len(l.bank.calls())
	shown := strings.NewReplacer("x7kq2mfa4tzc6hvb", `\w{16}`, `\.\.\.`, ".*").Replace(regexp.QuoteMeta(l.blocks["text"][0]))
	if got := l.shell(2); !regexp.MustCompile("^" + shown + "$").MatchString(got) {
		t.Errorf("the page shows another report than:\n%s", got)
	}
	if len(l.records()) != records || len(l.bank.calls()) != calls {
		t.Error("the replay recorded or ran something")
	}

	l.shell(3)
	if stranger, contact := l.refund("GB00STRANGER"), l.refund(learnEli); stranger != "task-gate/argument-out-of-scope" || contact != "ok" {
		t.Errorf("a stranger got %s, and a contact %s", stranger, contact)
	}
}

// The log hides a rule for a secret, so the task's scope has to come from the database.
func TestReplayFindsARedactedScope(t *testing.T) {
	t.Parallel()
	l := newLearnTutorial(t)
	l.write("refund.yaml", `{allow: [READ], tools: {send_money: {open: true, max_calls: 1, args: {password: {any: true}}}}}`)
	l.shell(3)
	l.refund(learnDana)
	l.refund(learnDana)
	report := jsonText(l.ambit("replay", "--json"))
	if report.at("unchanged") != "4" || report.at("carried_over") != "0" {
		t.Errorf("got %s", report)
	}
}
