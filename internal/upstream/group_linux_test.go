package upstream

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// running does not count a process that has died and that nobody has collected yet.
func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func awaitGone(t *testing.T, pids string) {
	t.Helper()
	equal(t, "processes", len(strings.Fields(pids)), 2)
	for pid := range strings.FieldsSeq(pids) {
		testkit.Eventually(t, "process "+pid+" to end", func() bool { return !running(pid) })
	}
}

func TestGrandchildrenEndWithTheServer(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(testPool, *caller){
		"release": func(p testPool, _ *caller) { p.Release("a") },
		"close":   func(p testPool, c *caller) { p.Close(c.t.Context()) },
		"crash":   func(_ testPool, c *caller) { _, _ = c.try(c.t.Context(), "exit") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := stdioConfig("mock")
			config.Command = []string{"sh", "-c", `"$0"; exit`, config.Command[0]}
			p := newPool(t, config)
			c := p.caller(t, "a", legacy, `{}`)
			pids, _ := c.once("tools/call", object(`{"name":"spawn"}`)).Result.Text("text")
			end(p, c)
			awaitGone(t, pids)
		})
	}
}

func TestServersEndWhenTheGatewayIsKilled(t *testing.T) {
	t.Parallel()
	config := stdioConfig("gateway")
	gateway := exec.Command(config.Command[0])
	gateway.Env = environment(os.Environ(), config.Env)
	out, err := gateway.StdoutPipe()
	if err != nil || gateway.Start() != nil {
		t.Fatal("cannot start the gateway", err)
	}
	pids, _ := bufio.NewReader(out).ReadString('\n')
	_ = gateway.Process.Kill()
	_ = gateway.Wait()
	awaitGone(t, pids)
}
