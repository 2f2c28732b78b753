//go:build outside

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// rawRequest is the bytes of a modern request, for callers that no HTTP client would imitate.
func rawRequest(bearer string, body jsonText) string {
	return fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Mcp-Protocol-Version: %s\r\nMcp-Method: %s\r\nMcp-Name: %s\r\nContent-Length: %d\r\n\r\n%s",
		bearer, modernVersion, body.str("method"), mirroredName(body), len(body), body)
}

// hold sends some text, and leaves the connection open until the drill ends.
func hold(t *testing.T, to *served, text string) (net.Conn, error) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(to.base, "http://"))
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(2 * time.Minute))
	_, err = io.WriteString(conn, text)
	return conn, err
}

func readUntil(conn net.Conn, text string) error {
	lines := bufio.NewScanner(conn)
	for lines.Scan() {
		if line := lines.Text(); strings.Contains(line, text) {
			return nil
		} else if strings.HasPrefix(line, "HTTP/") && !strings.Contains(line, "200") || strings.Contains(line, `"error"`) {
			return fmt.Errorf("the stream was refused: %s", line)
		}
	}
	return fmt.Errorf("the stream ended without %q: %v", text, lines.Err()) //nolint:errorlint // It may be nil.
}

func (r *rig) total(figure func(*served) int) (sum int) {
	for _, replica := range r.replicas {
		sum += figure(replica)
	}
	return sum
}

func (r *rig) idleStreams(t *testing.T) {
	const streams, people = 10_000, 20
	memory := func(s *served) int { return s.status("RssAnon") }
	descriptors, before := r.total((*served).descriptors), r.total(memory)
	listen := r.front.client(clientOptions{modern: true}).message("subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`)
	var requests [people]string
	for i := range requests {
		requests[i] = rawRequest(r.bearer(fmt.Sprint("listener", i), "bot"), listen)
	}
	conns := make([]net.Conn, streams)
	var opening errgroup.Group
	opening.SetLimit(8)
	for i := range conns {
		// Each costs nginx two descriptors, so most go straight to a replica.
		to := r.replicas[i%3]
		if i%10 == 0 {
			to = r.front
		}
		opening.Go(func() (err error) {
			// A loaded machine may leave a replica out of touch for a moment.
			for try := range 8 {
				if conns[i], err = hold(t, to, requests[i%people]); err == nil {
					if err = readUntil(conns[i], "acknowledged"); err == nil {
						break
					}
				}
				time.Sleep(10 * time.Millisecond << try)
			}
			return err
		})
	}
	testkit.NoError(t, opening.Wait())
	r.recovered(t)
	each := (r.total(memory) - before) / streams
	if t.Logf("an idle stream takes %d KiB", each); each > 128 {
		t.Error("that is too much")
	}
	// Every one of them is still alive.
	r.edit("ambit.yaml", "# policy", "# policy, edited")
	for _, conn := range conns {
		testkit.NoError(t, readUntil(conn, "list_changed"))
		_ = conn.Close()
	}
	testkit.Eventually(t, "the descriptors are given back", func() bool { return r.total((*served).descriptors) < descriptors+300 })
}

func (r *rig) slowCallers(t *testing.T) {
	slow, victim := r.bearer("snail", "bot"), r.replicas[0]
	c := victim.client(clientOptions{modern: true})
	large := rawRequest(slow, c.message("tools/call", jsonf(`{"name":"echo","arguments":{"text":%q}}`, strings.Repeat("x", 15<<20))))
	// They stop in the headers, early in the body, and after they have taken all their room for large bodies.
	for _, sent := range slices.Concat(slices.Repeat([]int{30, 2000}, 100), slices.Repeat([]int{80 << 10}, 12)) {
		_, err := hold(t, victim, large[:sent])
		testkit.NoError(t, err)
	}
	for range 4 {
		call := r.numbered(c, "big", "", false)
		params := call.at("params")
		conn, err := hold(t, victim, rawRequest(slow, call.with("params", params.with("arguments", params.at("arguments").with("size", "8000000")))))
		testkit.NoError(t, err)
		_, err = conn.Read(make([]byte, 1))
		testkit.NoError(t, err)
	}
	r.recovered(t)
	r.await(t, victim, slow, "ok")
	other := victim.client(clientOptions{modern: true, bearer: r.agent})
	call := other.message("tools/call", jsonf(`{"name":"wipe","arguments":{"text":%q}}`, strings.Repeat("x", 1<<20)))
	if reply := settled(t, func() jsonText { return drillPost(other, call) }); reply.verdict() != "tool-gate/ceiling" {
		t.Errorf("another caller's large request was not judged: %s", reply)
	}
}

func (r *rig) flood(t *testing.T) {
	flooder := r.bearer("flooder", "bot")
	var flooding sync.WaitGroup
	var refused atomic.Int64
	defer flooding.Wait()
	defer r.mock.edit(func(s *mockScript) { s.Released = true })
	// Each call hangs until the release, so the flooder soon has all that it may on every replica.
	for range 64 {
		flooding.Go(func() {
			for range 100 {
				if r.call(r.front, flooder, "wait", false) == "error -31429" {
					refused.Add(1)
				} else if r.mock.server.script().Released {
					return
				}
			}
		})
	}
	testkit.Eventually(t, "the flooder is refused", func() bool { return refused.Load() > 100 })
	r.recovered(t)
}

func (r *rig) badInput(t *testing.T) {
	const size, memoryCap = 16<<20 - 1000, 768 << 20
	r.replicas[0].stop()
	r.start(0)
	victim := r.replicas[0]
	testkit.NoError(t, unix.Prlimit(victim.cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	c := victim.client(clientOptions{bearer: r.bearer("giant", "bot")})
	call := func(arguments string) jsonText {
		return jsonText(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wipe","arguments":` + arguments + `}}`)
	}
	var wide strings.Builder
	for i := 0; wide.Len() < size; i++ {
		fmt.Fprintf(&wide, `"%x":0,`, i)
	}
	for _, input := range []struct {
		name   string
		body   jsonText
		copies int
		status int
	}{
		{"oversized", call(`{"a":"` + strings.Repeat("x", 17<<20) + `"}`), 8, http.StatusRequestEntityTooLarge},
		{"deep", call(`{"a":` + strings.Repeat("[", size/2) + strings.Repeat("]", size/2) + `}`), 8, http.StatusBadRequest},
		{"a long batch", jsonText("[" + strings.Repeat("0,", size/2) + "0]"), 8, http.StatusBadRequest},
		{"many arguments", call(`{` + wide.String() + `"z":0}`), 8, http.StatusBadRequest},
		{"many members", jsonText(`{` + wide.String() + `"z":0}`), 8, http.StatusBadRequest},
		{"large", call(`{"a":"` + strings.Repeat("x", size) + `"}`), 64, http.StatusOK},
	} {
		started := time.Now()
		var sending errgroup.Group
		for range input.copies {
			sending.Go(func() error {
				response, err := c.do(t.Context(), http.MethodPost, input.body, nil)
				if err != nil {
					return err
				}
				defer response.Body.Close()
				if reply, _ := io.ReadAll(response.Body); response.StatusCode != input.status && response.StatusCode != http.StatusTooManyRequests {
					return fmt.Errorf("%s: %.300s", response.Status, reply)
				}
				return nil
			})
		}
		r.await(t, victim, r.agent, "ok")
		if err := sending.Wait(); err != nil {
			t.Fatalf("%s: %v", input.name, err)
		}
		t.Logf("%s, %d at once: %v, with a peak so far of %d MiB", input.name, input.copies, time.Since(started).Round(time.Millisecond), victim.status("VmHWM")>>10)
	}
}
