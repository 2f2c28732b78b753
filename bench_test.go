package ambit_test

import (
	"testing"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/store"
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
	token, err := task.Narrow(token, task.Narrowing{Expires: time.Now().Add(time.Hour)})
	if err != nil {
		b.Fatal(err)
	}
	call, warm := callOf(payDana), task.NewVerifier(keys)
	for name, verifier := range map[string]func() *task.Verifier{
		"no cache": func() *task.Verifier { return task.NewVerifier(keys) },
		"cached":   func() *task.Verifier { return warm },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				t, _, err := verifier().Verify(token, task.Request{}, time.Now())
				if err != nil {
					b.Fatal(err)
				}
				if d := f.Authorize(ctx, ambit.Caller{}.On(t), call); !d.Allowed() {
					b.Fatal(d.Reason)
				}
			}
		})
	}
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
			if err != nil {
				b.Fatal(err)
			}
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
