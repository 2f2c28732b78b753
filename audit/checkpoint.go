package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
)

// The head file holds a checkpoint of what has reached the disk, and is the
// writers' lock. It is padded to one size, within a sector, and rewritten in place.
const (
	headName = "head"
	headSize = 256
)

// A checkpoint vouches for one line, and through the chain for all before it.
type checkpoint struct {
	link
	segment int
	// expired says that retention has removed the line, and all before it, from a copy.
	expired bool
}

// Checkpoint returns a signed line that names the log's newest record. Kept where
// the log's owner cannot reach it, it lets [Verify] show that the log was later
// cut back or replaced, head and all.
func Checkpoint(dir string, key []byte) ([]byte, error) {
	s := newSigner(key)
	end, err := endOf(dir, s)
	if err != nil {
		return nil, err
	}
	if end.log == "" {
		return nil, fmt.Errorf("%s holds no audit log written under this key", dir)
	}
	return s.signCheckpoint(end), nil
}

// End returns the log and the number that the next record will follow.
func End(dir string, key []byte) (Position, error) {
	end, err := endOf(dir, newSigner(key))
	return Position{Log: end.log, Seq: end.seq}, err
}

func endOf(dir string, s *signer) (checkpoint, error) {
	head, err := readHead(dir, s)
	if err != nil {
		return head, err
	}
	numbers, err := listSegments(dir)
	if err != nil {
		return head, err
	}
	return chainEnd(dir, numbers, head, s)
}

// chainEnd returns the later of the head and the newest line. Where lines have
// been lost, going on from the head leaves a gap that shows it for good.
func chainEnd(dir string, numbers []int, head checkpoint, s *signer) (checkpoint, error) {
	last, err := lastSigned(dir, numbers, s)
	if last != nil && (head.log == "" || head.log == string(last.log) && last.seq > head.seq) {
		head.link = last.link()
	}
	if len(numbers) > 0 {
		head.segment = max(head.segment, numbers[len(numbers)-1])
	}
	return head, err
}

func (s *signer) signCheckpoint(c checkpoint) []byte {
	body := fmt.Appendf(nil, `"time":%q,"segment":%d`, time.Now().UTC().Format(time.RFC3339), c.segment)
	if c.expired {
		body = append(body, `,"expired":true`...)
	}
	line, _ := s.appendFrame(nil, c.link, typeCheckpoint, body)
	return line
}

var errNotACheckpoint = errors.New("not a checkpoint, or altered, or signed with another key")

// openCheckpoint returns the zero checkpoint for anything but an authentic one.
func (s *signer) openCheckpoint(line []byte) checkpoint {
	line = bytes.TrimSpace(line)
	var body struct {
		Segment int  `json:"segment"`
		Expired bool `json:"expired"`
	}
	f, authentic := s.open(line)
	if !authentic || !f.is(typeCheckpoint) || json.Unmarshal(line, &body) != nil {
		return checkpoint{}
	}
	return checkpoint{link{string(f.log), f.seq, f.prev}, body.Segment, body.Expired}
}

func readHeadFrom(f *os.File, s *signer) (checkpoint, error) {
	var buf [headSize]byte
	n, err := f.ReadAt(buf[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return checkpoint{}, err
	}
	return s.openCheckpoint(buf[:n]), nil
}

// readHead is for readers, who take no lock, and so may catch the head half rewritten.
func readHead(dir string, s *signer) (head checkpoint, err error) {
	f, err := os.Open(filepath.Join(dir, headName))
	if errors.Is(err, fs.ErrNotExist) {
		return head, nil
	} else if err != nil {
		return head, err
	}
	defer f.Close()
	for range 3 {
		if head, err = readHeadFrom(f, s); err != nil || head.log != "" {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return head, err
}

func writeHead(f *os.File, c checkpoint, s *signer) error {
	padded := bytes.Repeat([]byte(" "), headSize)
	copy(padded, bytes.TrimSpace(s.signCheckpoint(c)))
	padded[headSize-1] = '\n'
	_, err := f.WriteAt(padded, 0)
	return err
}
