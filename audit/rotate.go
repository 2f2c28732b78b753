package audit

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// rotationDue is asked only right after a write. Other processes then see that
// the old segment has grown, and look for the newest before they write.
func (w *writer) rotationDue() bool {
	if w.size >= w.options.SegmentSize {
		return true
	}
	// Retention removes whole segments, so a quiet log must close one each day.
	const day = 24 * time.Hour
	previousWrite := w.segmentInfo.ModTime()
	return w.options.Retain > 0 && previousWrite.Truncate(day).Before(time.Now().Truncate(day))
}

func (w *writer) rotate() error {
	if err := w.syncSegment(); err != nil {
		return err
	}
	if err := w.useSegment(w.end.segment + 1); err != nil {
		return err
	}
	w.end.segment++
	if w.options.Retain <= 0 {
		return nil
	}
	return w.expire(time.Now().Add(-w.options.Retain))
}

// expire removes the segments that ended before cutoff, once a signed notice says so.
func (w *writer) expire(cutoff time.Time) error {
	numbers, err := listSegments(w.dir)
	if err != nil {
		return err
	}
	var expired []int
	var through uint64
	for i := 0; i < len(numbers) && numbers[i] < w.end.segment; i++ {
		last, err := lastSigned(w.dir, numbers[i:i+1], w.signer)
		if err != nil {
			return err
		}
		if last == nil || string(last.log) != w.end.log {
			continue // not this log's to remove
		}
		if !last.before(cutoff) {
			break
		}
		expired, through = append(expired, numbers[i]), last.seq
	}
	if len(expired) == 0 {
		return nil
	}
	detail := fmt.Sprintf("retention removed the records up to number %d, all older than %s", through, cutoff.UTC().Format(time.RFC3339))
	if err := w.announce(notice{Event: eventExpired, Detail: detail, Through: through}); err != nil {
		return err
	}
	for _, number := range expired {
		err = errors.Join(err, os.Remove(segmentPath(w.dir, number)))
	}
	return err
}
