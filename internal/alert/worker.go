package alert

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/approvalview"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/state"
)

const (
	pollInterval = time.Second
	lockRetry    = 50 * time.Millisecond
	// stopGrace is how long a process that is ending may spend on its last alerts.
	stopGrace = 2 * time.Second
)

// A haste says which waits a pass sits out.
type haste int

const (
	patient haste = iota
	// ungrouped skips the interval, but not the back-off.
	ungrouped
	immediate
)

// Start sends alerts in the background, whenever the config has a webhook. What it returns sends the last ones, and stops.
func Start(a *app.App) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopping := make(chan struct{})
	var done sync.WaitGroup
	done.Go(func() {
		ticker := time.NewTicker(pollInterval)
		defer ticker.Stop()
		var reported string
		for h := patient; h == patient; {
			select {
			case <-stopping:
				h = ungrouped
			case <-ticker.C:
			}
			sent, err := pass(ctx, a, h)
			if sent > 0 {
				reported = ""
			}
			if err != nil && err.Error() != reported {
				reported = err.Error()
				a.Log.Warn("alerts were not sent, and will be tried again", "error", err)
			}
		}
	})
	return func() {
		close(stopping)
		defer cancel()
		defer time.AfterFunc(stopGrace, cancel).Stop()
		done.Wait()
	}
}

// Send posts now whatever is unsent, and returns how many alerts that was.
func Send(ctx context.Context, a *app.App) (sent int, err error) {
	if a.Current().Config.Alerts == nil {
		return 0, app.ConfigError(errors.New("the config has no `alerts`: give it a url"))
	}
	return pass(ctx, a, immediate)
}

// pass reads the log and posts what is due. The lock makes it one process's turn at a time.
func pass(ctx context.Context, a *app.App, h haste) (sent int, err error) {
	s := a.Current()
	if s.Config.Alerts == nil {
		return 0, nil
	}
	lock := flock.New(filepath.Join(s.Config.State, "alerts.lock"))
	defer lock.Close()
	locked, err := lock.TryLock()
	if !locked && h != patient {
		locked, err = lock.TryLockContext(ctx, lockRetry)
	}
	if !locked {
		return 0, err
	}

	b, err := loadBacklog(filepath.Join(s.Config.State, "alerts.json"))
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || errors.Is(err, errNewer) {
		return 0, err
	} else if err != nil {
		a.Log.Warn("the record of sent alerts is damaged, so the last day's are sent again", "error", err)
	}
	if err := b.read(app.AuditDir(s.Config), s.Config.Alerts.Events, time.Now()); err != nil {
		return 0, err
	}
	sent, err = (&sender{a, s, b}).sendDue(ctx, h)
	return sent, errors.Join(err, b.save())
}

type sender struct {
	app      *app.App
	snapshot *app.Snapshot
	*backlog
}

func (s *sender) sendDue(ctx context.Context, h haste) (sent int, err error) {
	to := s.snapshot.Config.Alerts
	for s.Sending != nil || len(s.Waiting) > 0 {
		now := time.Now()
		// A time that is too far off is from a clock that was since put back.
		early := now.Before(s.Next) && s.Next.Sub(now) <= max(maxBackoff, to.Interval)
		if early && (h == patient || h == ungrouped && s.Sending != nil) {
			break
		}
		if s.Sending != nil && now.Sub(s.Sending.Made) > maxAge {
			s.app.Log.Error("the webhook has failed for a day, so these alerts are given up", "alerts", s.Sending.Alerts)
			s.Sending = nil
			continue
		}
		if s.Sending == nil {
			if err := s.compose(ctx, now); err != nil || s.Sending == nil {
				return sent, err
			}
		}
		wait, err := s.Sending.send(ctx, to, now)
		if err != nil {
			s.Sending.Failures++
			s.Next = time.Now().Add(wait)
			return sent, err
		}
		sent += s.Sending.Alerts
		s.Sending, s.Next = nil, time.Now().Add(to.Interval)
	}
	return sent, nil
}

// compose turns what is waiting into the next post, and stores that before it is first tried.
func (s *sender) compose(ctx context.Context, now time.Time) error {
	var alerts []*alert
	for _, a := range s.Waiting {
		a.URL = s.snapshot.ConsoleURL("decisions/" + a.Record)
		if a.Type == config.EventApprovalPending {
			// If the store cannot say, it may well be waiting.
			approval, err := s.app.Store.ApprovalByID(ctx, a.Approval)
			if err == nil && approvalview.AsItStands(approval).Status != state.Pending || errors.Is(err, store.ErrNotFound) {
				continue
			}
			a.Approvers, a.URL = approval.Approvers, s.snapshot.ApprovalURL(a.Approval)
		}
		alerts = append(alerts, a)
	}
	if len(alerts) > 0 || s.Omitted > 0 {
		p, err := newPost(alerts, s.Omitted, now)
		if err != nil {
			return err
		}
		s.Sending = p
	}
	s.Waiting, s.Omitted = nil, 0
	return s.save()
}
