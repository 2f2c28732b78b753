package ambit_test

import (
	"testing"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/testkit"
)

// SQLite keeps only the success of a call that had one.
func TestALaterBlockKnowsOfACallThatSucceeded(t *testing.T) {
	for _, tools := range []string{"fetch_url", "fetch_*"} {
		sqlite := testkit.Must(store.Open(ctx, t.TempDir(), ""))
		defer sqlite.Close()
		f := newFixture(t, func(cfg *ambit.Config) { cfg.State = sqlite })
		token := f.start("tools: {send_money: {open: true}, fetch_url: {open: true}}")
		fetch := f.Authorize(ctx, f.holder(token), ambit.Call{Name: "fetch_url"})
		testkit.NoError(t, fetch.Finish(ctx, ambit.Outcome{Status: audit.StatusOK}))
		f.expect(f.holder(f.narrow(token, "helper", "tools: {send_money: {open: true, never_after: ['"+tools+"']}}")), payDana, ambit.CodeOutOfOrder)
	}
}
