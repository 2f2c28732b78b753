package config

import (
	"context"
	"slices"
	"time"
)

// Polling sees every way of replacing a file, on every platform and file system.
// A change is loaded once it has stood for some polls, and for more if it looks
// like a write that is still under way.
const (
	pollInterval    = 60 * time.Millisecond
	pollsToSettle   = 2
	pollsIfCutShort = 20
)

// Stale reports whether one of [Config.Files] differs from what was loaded. It
// usually costs one stat for each.
func (c *Config) Stale() bool {
	return slices.ContainsFunc(c.inputs, func(in input) bool { return in.touched() && !in.equal(in.reread()) })
}

// Watch loads the config again after each change to one of its files, and calls
// changed, or failed if the edit is bad. It returns when ctx ends.
func Watch(ctx context.Context, c *Config, changed func(*Config), failed func(error)) {
	w := watcher{path: c.Path, reported: c.inputs, seen: c.inputs}
	for polls := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-polls:
		}
		if next, err := w.poll(); err != nil {
			failed(err)
		} else if next != nil {
			changed(next)
		}
	}
}

type watcher struct {
	path     string
	reported inputs // behind the last result, good or bad
	seen     inputs // at the last poll
	steady   int    // polls since seen last changed
}

// poll returns the result of a load, or nil and nil if there is nothing new.
func (w *watcher) poll() (*Config, error) {
	w.see(w.seen.reread())
	if w.seen.equal(w.reported) || w.steady < pollsToSettle || w.steady < pollsIfCutShort && w.seen.cutShort(w.reported) {
		return nil, nil
	}
	c, read, err := load(w.path)
	// A file that changed just now, or is named for the first time, must settle too.
	if w.see(read); w.steady == 0 {
		return nil, nil
	}
	w.reported = read
	return c, err
}

func (w *watcher) see(now inputs) {
	if w.steady++; !now.equal(w.seen) {
		w.steady = 0
	}
	w.seen = now
}
