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

// BenchmarkVerifyAndJudge presents a token of four blocks, and judges a call through both gates.
func BenchmarkVerifyAndJudge(b *testing.B) {
	f := newFixture(b, unrecorded)
	token := f.start("{allow: [READ], tools: {send_money: {args: {to: {one_of: [dana, lee]}, amount: {max: 100}}}}}")
	token = f.narrow(token, "billing", "tools: {send_money: {args: {to: dana, amount: {max: 50}}}}")
	token = f.narrow(token, "helper", "tools: {send_money: {open: true}}")
	// These are more than the gate remembers, so each is new to it when its turn comes.
	tokens := make([]string, 10_000)
	for i := range tokens {
		var err error
		if tokens[i], err = task.Narrow(token, task.Narrowing{Expires: time.Now().Add(time.Hour + time.Duration(i)*time.Second)}); err != nil {
			b.Fatal(err)
		}
	}
	call := callOf(payDana)
	for name, tokens := range map[string][]string{"no cache": tokens, "cached": tokens[:1]} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				caller, _ := f.Present(ctx, ambit.Caller{}, tokens[i%len(tokens)], task.Request{})
				if d := f.Authorize(ctx, caller, call); !d.Allowed() {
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
