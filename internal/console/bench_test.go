package console

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/state"
)

var records = flag.Int("records", 100_000, "how many calls BenchmarkPages puts in the log")

// BenchmarkPages times each page over a month of calls, half of them in the last
// day, by 200 people through 12 agents to 1,000 tools. p0 makes a third of them,
// and never uses tool0, which has another third: the slowest kind of search.
// There is a task and an approval for every hundred calls.
func BenchmarkPages(b *testing.B) {
	ctx, dir := b.Context(), b.TempDir()
	var text strings.Builder
	text.WriteString("state: ./state\nuser: admin\nroles: {all: {allow: {'*': [READ]}}}\nprincipals: {admin: [all]}\nagents:\n")
	for i := range 12 {
		fmt.Fprintf(&text, "  agent%d: {tools: ['tool%d*'], max_risk: high}\n", i, i)
	}
	text.WriteString("upstreams:\n")
	for i := range 100 {
		fmt.Fprintf(&text, "  up%d: {url: 'http://127.0.0.1/%[1]d', prefix: up%[1]d_, tools: {'*': {action: view, target: t0, risk: low}}}\n", i)
	}
	text.WriteString("tools:\n")
	for i := range 1000 {
		fmt.Fprintf(&text, "  tool%d: {action: view, target: t%d, risk: low}\n", i, i%50)
	}
	path := filepath.Join(dir, "ambit.yaml")
	testkit.Must(0, os.WriteFile(path, []byte(text.String()), 0o600))
	a := testkit.Must(app.Open(ctx, testkit.Must(config.Load(path)), slog.Default()))
	defer a.Close()
	oldest := fillLog(a.Audit, *records, 24*time.Hour)
	testkit.Must(a.Store.AddTask(ctx, store.Task{ID: "task0", Principal: "p0", Scope: []byte(`{"allow":["READ"]}`), Issued: time.Now().AddDate(0, -1, 0), Expires: time.Now()}))
	fillStore(ctx, a.Store, *records/100)
	c := New(ctx, a, func() map[string]upstream.Health { return nil })
	defer c.Close()

	visitAs := func(person, page string) func(*testing.B) {
		r := httptest.NewRequest(http.MethodGet, Path+"/"+page, nil)
		secret := testkit.Must(a.Store.AddTicket(ctx, store.SessionTicket, store.Ticket{Principal: person, Expires: time.Now().Add(time.Hour)}))
		r.AddCookie(&http.Cookie{Name: (&visit{Console: c}).cookieName(sessionCookie), Value: secret})
		return func(b *testing.B) {
			for b.Loop() {
				w := httptest.NewRecorder()
				if c.ServeHTTP(w, r.Clone(ctx)); w.Code != http.StatusOK {
					b.Fatalf("status %d: %s", w.Code, w.Body)
				}
			}
		}
	}
	started := time.Now()
	b.Run("while indexing", visitAs("admin", "decisions"))
	for progress := c.index.Refresh(ctx); progress.Behind > 0; progress = c.index.Refresh(ctx) {
		testkit.Must(0, progress.Err)
		time.Sleep(100 * time.Millisecond)
	}
	fmt.Printf("indexed %d calls in %v, into %d MB\n", *records, time.Since(started).Round(100*time.Millisecond),
		testkit.Must(os.Stat(filepath.Join(dir, "state", store.TrailFileName))).Size()/1e6)

	for _, page := range []string{
		"decisions", "decisions?span=30d&verdict=denied", "decisions?span=30d&tool=tool999", "decisions?span=30d&person=p0&tool=tool0",
		"decisions?span=30d&agent=agent1&upstream=up1&code=ceiling&verdict=allowed", "decisions/" + oldest,
		"rollout?span=30d", "tasks/task0", "access", "access?page=16",
		"tasks", "tasks?show=unexpired", "approvals", "upstreams",
	} {
		b.Run("admin "+page, visitAs("admin", page))
	}
	for _, page := range []string{"decisions?span=30d", "decisions?span=30d&upstream=up1", "rollout?span=30d", "tasks", "approvals"} {
		b.Run("p0 "+page, visitAs("p0", page))
	}

	// This is what a gateway pays while a page is open or, with replicas, all the time.
	for _, calls := range []int{100, 1000} {
		b.Run(fmt.Sprint("indexing ", calls, " more calls"), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				fillLog(a.Audit, calls, 0)
				b.StartTimer()
				testkit.NoError(b, c.index.Flush(ctx))
			}
		})
	}
}

// fillStore adds n tasks, each with a request for approval. One in ten is still open.
func fillStore(ctx context.Context, s *store.Store, n int) {
	for i := range n {
		id, person, now := audit.NewID(), fmt.Sprint("p", i%199), time.Now()
		expires := now.Add(time.Duration(1-i%10) * time.Hour)
		testkit.Must(s.AddTask(ctx, store.Task{ID: id, Principal: person, Chain: []string{"agent0"}, Scope: []byte(`{"allow":["READ"]}`), Issued: now, Expires: expires}))
		testkit.Must(0, s.Update(ctx, person, func(tx state.Tx) error {
			return tx.PutApproval(&state.Approval{
				ID: id, Binding: id, Principal: person, Task: id, Tool: "tool0", Arguments: []byte(`{"amount":500}`), Status: state.Pending, Requested: now, Expires: expires,
			})
		}))
	}
}

func fillLog(log *audit.Log, n int, day time.Duration) (oldest string) {
	random, now := rand.New(rand.NewPCG(1, rand.Uint64())), time.Now()
	arguments := testkit.Must(rawjson.Parse([]byte(`{"path":"/srv/reports/2026/summary.txt","limit":100}`)))
	for i := range n {
		left := 1 - float64(i)/float64(n)
		r := audit.Record{
			ID: audit.NewID(), Time: now.Add(-time.Duration(max(2*left, 58*left-28) * float64(day))), Door: "gateway", Method: "tools/call",
			Principal: fmt.Sprint("p", 1+random.IntN(199)), Chain: []string{fmt.Sprint("agent", random.IntN(12))},
			Tool: fmt.Sprint("tool", 1+random.IntN(999)), Upstream: fmt.Sprint("up", random.IntN(3)), Arguments: arguments, Decision: audit.Allow,
		}
		switch i % 3 {
		case 0:
			r.Principal, r.Task = "p0", fmt.Sprint("task", random.IntN(2)*(i/100))
		case 1:
			r.Tool = "tool0"
		}
		switch random.IntN(10) {
		case 0:
			r.Decision, r.Layer, r.Code = audit.Deny, "tool-gate", "ceiling"
		case 1:
			r.Would = []audit.Would{{Code: "capability", Rule: fmt.Sprint("rule", random.IntN(100))}}
		}
		if testkit.Must(0, log.Record(&r)); r.Decision == audit.Allow {
			testkit.Must(0, log.Finish(r.ID, audit.Outcome{Status: audit.StatusOK, Duration: time.Millisecond}))
		}
		if i == 0 {
			oldest = r.ID
		}
	}
	return oldest
}
