package policy

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

func BenchmarkJudge(b *testing.B) {
	engine, facts := testkit.Must(NewEmbedded(vocabulary, nil)), alice()
	b.Run("hit", func(b *testing.B) {
		for b.Loop() {
			testkit.Must(engine.Judge(b.Context(), facts, tool("pay"), nil))
		}
	})
	b.Run("new name", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			testkit.Must(engine.Judge(b.Context(), facts, tool("read_"+strconv.Itoa(i)), nil))
		}
	})
	b.Run("miss", func(b *testing.B) {
		for b.Loop() {
			testkit.Must(testkit.Must(NewEmbedded(vocabulary, nil)).Judge(b.Context(), facts, tool("pay"), nil))
		}
	})
	b.Run("rule on new arguments", func(b *testing.B) {
		engine := withRules(payLimit)
		for i := 0; b.Loop(); i++ {
			testkit.Must(engine.Judge(b.Context(), facts, tool("pay"), rawjson.Object{{Name: "amount", Value: strconv.AppendInt(nil, int64(-i), 10)}}))
		}
	})
}

func BenchmarkPreview(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		facts, items := alice(), make([]Item, n)
		for i := range items {
			items[i] = tool(fmt.Sprintf("%s_thing_%d", []string{"read", "a", "b", "c", "d"}[i%5], i))
		}
		b.Run(fmt.Sprint("cold ", n), func(b *testing.B) {
			for b.Loop() {
				testkit.Must(testkit.Must(NewEmbedded(vocabulary, nil)).Preview(b.Context(), facts, items))
			}
		})
		b.Run(fmt.Sprint("warm ", n), func(b *testing.B) {
			engine := testkit.Must(NewEmbedded(vocabulary, nil))
			testkit.Must(engine.Preview(b.Context(), facts, items))
			for b.Loop() {
				testkit.Must(engine.Preview(b.Context(), facts, items))
			}
		})
	}
}

// BenchmarkLoad is what a short-lived process, such as the hook, pays before its one decision.
func BenchmarkLoad(b *testing.B) {
	b.Run("shipped", func(b *testing.B) {
		for b.Loop() {
			testkit.Must(compileShipped())
		}
	})
	b.Run("rules", func(b *testing.B) {
		for b.Loop() {
			withRules(payLimit)
		}
	})
}
