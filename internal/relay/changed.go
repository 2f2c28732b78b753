package relay

import (
	"context"
	"fmt"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/state"
)

// changeMemory is how long a change that nobody has reviewed stays recorded only once.
const changeMemory = 30 * 24 * time.Hour

// recordChange puts in the audit log, once, that a list found an entry changed. A hidden tool is seldom called.
func (x *exchange) recordChange(ctx context.Context, r *route, call ambit.Call) {
	change := fmt.Sprintf("%q %s %q %s %s", r.target.Name, r.Kind, r.OwnName, r.Pin, r.item.Pin())
	key := warning{message: change}
	if seen, _ := x.warned.ContainsOrAdd(key, struct{}{}); seen {
		return
	}
	x.g.log.Warn("an entry no longer matches its pin, and is hidden; review it with `ambit pin`", "upstream", r.target.Name, string(r.Kind), r.OwnName)
	fresh := false
	err := x.g.app.Store.Update(ctx, "", func(tx state.Tx) (err error) {
		fresh, err = tx.Mark("changed", change, time.Now().Add(changeMemory))
		return err
	})
	// Twice is better than never.
	if fresh || err != nil {
		call.Method = x.msg.Method
		x.Gate.RecordChange(x.caller, call)
	}
}
