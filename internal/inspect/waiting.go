package inspect

import (
	"context"
	"fmt"
	"io"
	"time"
)

const (
	firstNotice = 3 * time.Second
	laterNotice = 10 * time.Second
)

// ShowWaiting tells a person, now and then until stop is called, that servers are still being asked.
func ShowWaiting(w io.Writer) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	start, stopped := time.Now(), make(chan struct{})
	go func() {
		defer close(stopped)
		wait, why := firstNotice, " A first run of npx, uvx or docker downloads the server; Ambit waits two minutes for a start."
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
				fmt.Fprintf(w, "Still waiting (%v).%s\n", time.Since(start).Round(time.Second), why)
				wait, why = laterNotice, ""
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}
