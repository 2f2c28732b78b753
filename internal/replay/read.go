package replay

import (
	"iter"

	"github.com/ambit-gate/ambit/audit"
)

// readAhead decodes on another core. A batch is bounded in bytes too, as a result may be large.
func readAhead(entries iter.Seq2[*audit.Entry, error]) iter.Seq2[[]*audit.Entry, error] {
	const maxEntries, maxBytes = 512, 1 << 20
	return func(yield func([]*audit.Entry, error) bool) {
		batches, stop := make(chan []*audit.Entry, 4), make(chan struct{})
		defer close(stop)
		var failure error
		go func() {
			defer close(batches)
			var batch []*audit.Entry
			size := 0
			send := func() bool {
				select {
				case batches <- batch:
					batch, size = make([]*audit.Entry, 0, maxEntries), 0
					return true
				case <-stop:
					return false
				}
			}
			for e, err := range entries {
				if failure = err; err != nil {
					return
				}
				batch, size = append(batch, e), size+e.Arguments.Size()+len(e.Outcome.Result)
				if (len(batch) == maxEntries || size > maxBytes) && !send() {
					return
				}
			}
			send()
		}()
		for batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
		if failure != nil {
			yield(nil, failure)
		}
	}
}
