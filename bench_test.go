package ambit_test

import (
	"testing"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/task"
)

const payDana = `send_money {"to":"dana","amount":25}`

func unrecorded(cfg *ambit.Config) { cfg.Audit = nil }

// BenchmarkVerifyAndJudge verifies a token of four blocks, and judges a call through both gates.
func BenchmarkVerifyAndJudge(b *testing.B) {
	keys := task.StaticKey(make([]byte, 32))
	f := newFixture(b, unrecorded, func(cfg *ambit.Config) { cfg.Keys = keys })
	token := f.start("{allow: [READ], tools: {send_money: {args: {to: {one_of: [dana, lee]}, amount: {max: 100}}}}}")
	token = f.narrow(token, "billing", "tools: {send_money: {args: {to: dana, amount: {max: 50}}}}")
	token = f.narrow(token, "helper", "tools: {send_money: {open: true}}")
	parent := token
	narrowed := func(seconds int) string {
		return testkit.Must(task.Narrow(parent, task.Narrowing{Expires: time.Now().Add(time.Hour + time.Duration(seconds)*time.Second)}))
	}
	token = narrowed(-1)
	call := callOf(payDana)
	run := func(name string, verify func() (*task.Task, *task.Proof, error)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				t, _, err := verify()
				testkit.NoError(b, err)
				if d := f.Authorize(ctx, ambit.Caller{}.On(t), call); !d.Allowed() {
					b.Fatal(d.Reason)
				}
			}
		})
	}
	run("no cache", func() (*task.Task, *task.Proof, error) {
		return task.NewVerifier(keys).Verify(token, task.Request{}, time.Now())
	})
	// Far more tokens than a Verifier remembers, which differ in their last block.
	warm, others, n := task.NewVerifier(keys), make([]string, 1000), 0
	for i := range others {
		others[i] = narrowed(i)
	}
	run("new token, known scopes", func() (*task.Task, *task.Proof, error) {
		n++
		return warm.Verify(others[n%len(others)], task.Request{}, time.Now())
	})
	run("cached", func() (*task.Task, *task.Proof, error) { return warm.Verify(token, task.Request{}, time.Now()) })
}

// BenchmarkSpend judges the same call on SQLite with and without budgets. The difference is what spending adds.
func BenchmarkSpend(b *testing.B) {
	for name, rules := range map[string]string{
		"no budget":           "tools: {send_money: {args: {to: dana, amount: {max: 100}}}}",
		"max_calls":           "tools: {send_money: {max_calls: 1000000000, args: {to: dana, amount: {max: 100}}}}",
		"max_calls and total": "tools: {send_money: {max_calls: 1000000000, args: {to: dana, amount: {total: 100000000000}}}}",
	} {
		b.Run(name, func(b *testing.B) {
			sqlite, err := store.Open(ctx, b.TempDir(), "")
			testkit.NoError(b, err)
			defer sqlite.Close()
			f := newFixture(b, unrecorded, func(cfg *ambit.Config) { cfg.State = sqlite })
			caller, call := f.holder(f.start(rules)), callOf(payDana)
			f.expect(caller, payDana, allowed)
			b.ReportAllocs()
			for b.Loop() {
				if d := f.Authorize(ctx, caller, call); !d.Allowed() {
					b.Fatal(d.Reason)
				}
			}
		})
	}
}
