package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/devissuer"
	"github.com/ambit-gate/ambit/internal/testkit"
)

// A served is a running `ambit serve`.
type served struct {
	*project
	// base is its address with no path, and url its MCP endpoint.
	base, url string
	cmd       *exec.Cmd
	stderr    lockedBuffer
	exited    chan struct{}
}

var servingLine = regexp.MustCompile(`serving.*?(https?://[^\s"]+)/mcp`)

// serve starts the gateway on a free port, unless args has --listen. It stops with the test.
func (p *project) serve(args ...string) *served {
	p.t.Helper()
	s := &served{project: p, cmd: p.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...), exited: make(chan struct{})}
	s.cmd.Stderr = &s.stderr
	testkit.NoError(p.t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait()
		close(s.exited)
	}()
	p.t.Cleanup(func() {
		s.stop()
		if strings.Contains(s.log(), "DATA RACE") || strings.Contains(s.log(), "panic") {
			p.t.Error("the gateway raced or panicked")
		}
		if p.t.Failed() {
			p.t.Logf("the gateway's log:\n%s", s.log())
		}
	})
	testkit.Eventually(p.t, "the gateway listens", func() bool {
		select {
		case <-s.exited:
			p.t.Fatal("the gateway exited")
		default:
		}
		return servingLine.MatchString(s.log())
	})
	s.base = servingLine.FindStringSubmatch(s.log())[1]
	s.url = s.base + "/mcp"
	return s
}

func (s *served) log() string { return s.stderr.String() }

// stop shuts the gateway down in good order, and kill ends it outright.
func (s *served) stop() { s.signal(os.Interrupt) }
func (s *served) kill() { s.signal(os.Kill) }

func (s *served) signal(signal os.Signal) {
	if s.cmd.Process.Signal(signal) != nil {
		_ = s.cmd.Process.Kill()
	}
	<-s.exited
}

// A record is a line of `ambit audit export`.
type record struct {
	ID        string         `json:"id"`
	Door      string         `json:"door"`
	Method    string         `json:"method"`
	Principal string         `json:"principal"`
	Chain     []string       `json:"chain"`
	Task      string         `json:"task"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	Decision  string         `json:"decision"`
	Layer     string         `json:"layer"`
	Code      string         `json:"code"`
	Rule      string         `json:"rule"`
	Reason    string         `json:"reason"`
	Would     jsontext.Value `json:"would"`
	Outcome   string         `json:"outcome"`
}

func (p *project) records() (records []record) {
	p.t.Helper()
	for line := range strings.Lines(p.ambit("audit", "export")) {
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			p.t.Fatalf("%v in %s", err, line)
		}
		records = append(records, r)
	}
	return records
}

func startIssuer(t testing.TB) *devissuer.Issuer {
	t.Helper()
	issuer, err := devissuer.Start()
	testkit.NoError(t, err)
	t.Cleanup(issuer.Close)
	return issuer
}

// background runs a command until the test ends, and returns what it prints. That holds its standard error, unless that is set.
func background(t testing.TB, cmd *exec.Cmd) *lockedBuffer {
	t.Helper()
	printed := new(lockedBuffer)
	if cmd.Stdout = printed; cmd.Stderr == nil {
		cmd.Stderr = printed
	}
	testkit.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return printed
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
