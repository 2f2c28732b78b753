package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/filelock"
	"github.com/ambit-gate/ambit/internal/statedir"
)

// maxFragment is how much of a torn line its notice keeps.
const maxFragment = 64 << 10

// reload finds the end of the chain after anything that another process, a crash
// or a person may have done. It reads the head and the last line, never the whole log.
func (w *writer) reload() error {
	if err := w.relockIfReplaced(); err != nil {
		return err
	}
	head, err := readHeadFrom(w.head, w.signer)
	if err != nil {
		return err
	}
	numbers, err := listSegments(w.dir)
	if err != nil {
		return err
	}
	end, err := chainEnd(w.dir, numbers, head, w.signer)
	if err != nil {
		return err
	}
	known, damage := w.end, ""
	switch {
	case end.log == "" && known.log == "" && len(numbers) == 0:
		// The head comes first, so that segments without one always mean damage.
		head = checkpoint{link: newChain(), segment: 1}
		if err := w.restoreHead(head); err != nil {
			return err
		}
		end = head
	case end.log == "" && known.log == "":
		end.link, damage = newChain(), "nothing before this line was written under the present key, so a new chain starts here"
	case end.log == "" || end.log == known.log && end.seq < known.seq:
		end = checkpoint{link: known.link, segment: max(end.segment, known.segment)}
	case known.log != "" && end.log != known.log:
		damage = fmt.Sprintf("this log took the place of log %s, which had %d records", known.log, known.seq)
	}
	if head.log == "" && damage == "" {
		damage = "the head file was missing or altered, so records may have been cut off before this line"
	}
	if end.seq > 0 && !slices.Contains(numbers, end.segment) {
		end.segment++ // leave the name free, in case the file is brought back
	}
	if err := w.useSegment(end.segment); err != nil {
		return err
	}
	w.end, w.headSeq = end, head.seq
	if err := w.mendLastLine(); err != nil || damage == "" {
		return err
	}
	if err := w.announce(notice{Event: eventDamage, Detail: damage}); err != nil {
		return err
	}
	w.headSeq = w.end.seq
	return w.restoreHead(w.end)
}

// relockIfReplaced makes sure that the lock is on the file that others would lock.
func (w *writer) relockIfReplaced() error {
	for range 8 {
		info, err := os.Stat(w.head.Name())
		if err == nil && os.SameFile(info, w.headInfo) {
			return nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		filelock.Release(w.head)
		_ = w.head.Close()
		w.head = nil
		if err := w.lock(); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s keeps being replaced", w.head.Name())
}

func (w *writer) restoreHead(c checkpoint) error {
	if err := writeHead(w.head, c, w.signer); err != nil {
		return err
	}
	return errors.Join(w.head.Truncate(headSize), w.sync(w.head), statedir.Sync(w.dir))
}

// useSegment opens or creates a segment, unless it is the one in use.
func (w *writer) useSegment(number int) error {
	path := segmentPath(w.dir, number)
	if info, err := os.Stat(path); err == nil && path == w.path && os.SameFile(info, w.segmentInfo) {
		w.segmentInfo, w.size, w.durable = info, info.Size(), min(w.durable, info.Size())
		return nil
	}
	f, info, err := openFile(path, os.O_APPEND)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		if err := statedir.Sync(w.dir); err != nil {
			return errors.Join(err, f.Close())
		}
	}
	if w.segment != nil {
		_ = w.sync(w.segment) // for a file that was moved away; rotation has synced any other
		_ = w.segment.Close()
	}
	w.segment, w.segmentInfo, w.path, w.size, w.durable = f, info, path, info.Size(), info.Size()
	return nil
}

// mendLastLine turns a line that was cut short into a notice that quotes it, so
// the segment stays JSON Lines and nothing is dropped in silence.
func (w *writer) mendLastLine() error {
	var last rawLine
	_, err := readBackward(w.segment, w.size, func(start int64, text []byte) bool {
		last = rawLine{text: text, start: start}
		return false
	})
	if err != nil || w.size == 0 || last.terminated() {
		return err
	}
	if _, authentic := w.signer.open(last.text); authentic {
		n, err := w.segment.WriteString("\n")
		w.size += int64(n)
		return err
	}
	fragment := bytes.TrimRight(last.text, " ")
	torn := notice{
		Event:    eventTorn,
		Detail:   fmt.Sprintf("a line was cut short after %d bytes; this notice holds what was there", len(fragment)),
		Fragment: strings.ToValidUTF8(string(fragment[:min(len(fragment), maxFragment)]), "\uFFFD"),
	}
	line, at := w.signer.appendLine(nil, w.end.link, typeNotice, torn.body())
	// Claim the room first: on a disk that is still full, the fragment stays as it was.
	if _, err := w.segment.Write(bytes.Repeat([]byte(" "), max(0, len(line)-len(last.text)))); err != nil {
		return err
	}
	return w.inPlace(func(f *os.File) error {
		if _, err := f.WriteAt(line, last.start); err != nil {
			return err
		}
		w.end.link, w.size, w.durable = at, last.start+int64(len(line)), min(w.durable, last.start)
		return f.Truncate(w.size)
	})
}
