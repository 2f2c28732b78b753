package upstream

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	mockInitialized = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true},"logging":{},"resources":{"subscribe":true},"tasks":{}},"serverInfo":{"name":"mock","version":"1"}}`
	mockDiscovered  = `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
)

func response(m *wire.Message, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, result)
}

func refusal(m *wire.Message) string {
	return string(wire.Error(m.ID, wire.CodeMethodNotFound, "no such method", nil).Append(nil))
}

// serveMockOnStdio is a legacy server with bad manners. Its habit says what it does with a method that it does not know.
func serveMockOnStdio(habit string) {
	if habit == "stubborn" {
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(time.Minute)
		return
	}
	if _, err := os.Stat("broken"); err == nil {
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("SERVER_KEY"), "or password=hunter2hunter2")
		os.Exit(3)
	}
	if habit == "slow" {
		time.Sleep(discoverPatience + 200*time.Millisecond)
	}
	fmt.Println("Server starting...\r\n\n[1/2] loading")
	var heard []string
	in := bufio.NewScanner(os.Stdin)
	in.Buffer(nil, 1<<24)
	for in.Scan() {
		heard = append(heard, in.Text())
		m, _ := wire.Parse(in.Bytes())
		switch {
		case !m.IsRequest():
		case m.Method == "initialize" && habit != "modern-exits":
			fmt.Println(response(m, mockInitialized))
		case m.Method == "server/discover" && (habit == "modern-exits" || habit == "slow"):
			fmt.Println(response(m, mockDiscovered))
		case m.Method == "tools/list":
			fmt.Println(response(m, `{"tools":[{"name":"a"}]}`))
		case m.Method == "tools/call":
			mockTool(m, heard)
		case m.Method == methodSetLevel, m.Method == methodSubscribe:
			fmt.Println(response(m, `{}`))
		case strings.HasSuffix(habit, "exits"):
			os.Exit(1)
		case habit != "ignores":
			fmt.Println(refusal(m))
		}
	}
}

func mockTool(m *wire.Message, heard []string) {
	text := func(s string) { fmt.Println(response(m, `{"text":`+string(rawjson.Quote(s))+`}`)) }
	switch name, _ := m.Params.Text("name"); name {
	case "heard":
		fmt.Println(response(m, `{"heard":[`+strings.Join(heard, ",")+`]}`))
	case "environment":
		text(strings.Join(os.Environ(), " "))
	case "noisy":
		fmt.Fprint(os.Stderr, strings.Repeat("e", 1<<20))
		fmt.Printf("{\"level\":\"info\",\"id\":%s,\"result\":{}}\nnot json\n", m.ID)
		text("heard at last")
	case "large":
		text(strings.Repeat("x", 5<<20))
	case "oversize":
		text(strings.Repeat("x", 7<<20))
	case "oversize, id last":
		fmt.Printf(`{"result":{"id":1,"text":"%s"},"jsonrpc":"2.0","id":%s}`+"\n", strings.Repeat("x", 7<<20), m.ID)
	case "exit":
		os.Exit(2)
	case "deaf":
		text("no longer reading")
		time.Sleep(time.Minute)
	case "asks":
		for _, method := range []string{"ping", "roots/list", "sampling/createMessage", "made/up"} {
			fmt.Printf(`{"jsonrpc":"2.0","id":"%s","method":"%[1]s"}`+"\n", method)
		}
		text("asked")
	case "elicits":
		fmt.Println(`{"jsonrpc":"2.0","id":5,"method":"elicitation/create","params":{}}`)
		text("asked")
	case "withdraws":
		fmt.Println(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":5}}`)
		text("withdrawn")
	case "task":
		fmt.Println(response(m, `{"task":{"taskId":"t"}}`))
		fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1}}`+"\n", m.Meta().Get(wire.MetaProgressToken))
	case "spawn":
		config := stdioConfig("mock stubborn")
		child := exec.Command(config.Command[0])
		child.Env, child.Stdout = environment(nil, config.Env), os.Stdout
		if child.Start() == nil {
			text(fmt.Sprint(os.Getpid(), child.Process.Pid))
		}
	}
}

// holdProcess plays a gateway that will be killed: it prints its server's process ids, and waits.
func holdProcess() {
	request := &Request{Message: &wire.Message{Method: "tools/call", Params: object(`{"name":"spawn"}`)}}
	if reply, err := NewPool(stdioConfig("mock"), Options{}).Conn(&Client{}).Do(context.Background(), request); err == nil {
		pids, _ := reply.Result.Text("text")
		fmt.Println(pids)
		time.Sleep(time.Minute)
	}
}
