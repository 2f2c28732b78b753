package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/audit"
)

// TrailFileName is the index's name in the state directory. It can be deleted while no gateway runs, and is built again.
const TrailFileName = "trail.db"

// A Trail is an index of audit logs. It knows each attempt by its tags and its
// place in a log, and leaves what those mean to the package that feeds it.
//
// It has connections and locks of its own, and with SQLite a file of its own,
// so that indexing never holds up a call.
type Trail struct {
	store *Store
	// Shared is set if replicas share the index, which then holds a copy of each line.
	Shared bool
}

// OpenTrail is [Open] for the index.
func OpenTrail(ctx context.Context, stateDir, databaseURL string) (*Trail, error) {
	s, err := open(ctx, stateDir, TrailFileName, databaseURL)
	if err != nil {
		return nil, err
	}
	return &Trail{store: s, Shared: databaseURL != ""}, nil
}

// Close closes the index.
func (t *Trail) Close() error { return t.store.Close() }

// A Tag stands for one thing that attempts are searched by, such as a tool.
type Tag int64

// NewTag returns the tag with this name.
func NewTag(name ...string) Tag {
	text := make([]byte, 0, 128)
	for _, part := range name {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	digest := sha256.Sum256(text)
	return Tag(binary.BigEndian.Uint64(digest[:]) >> 1)
}

// joinTags puts a space on both sides of each tag, for LIKE to find.
func joinTags(tags ...Tag) string {
	text := []byte{' '}
	for _, tag := range tags {
		text = append(strconv.AppendInt(text, int64(tag), 36), ' ')
	}
	return string(text)
}

// An Attempt is one row of the index.
type Attempt struct {
	ID string
	At time.Time
	// Decision and Outcome name its two lines. Outcome is zero until the call ends.
	Decision, Outcome audit.Position
	// Verdict is the class that it is counted in.
	Verdict int
	// Tags has no repeats.
	Tags []Tag
}

const attemptColumns = `t.log, t.seq, t.segment, t.byte, t.end_seq, t.end_segment, t.end_byte, t.id, t.at, t.verdict, t.tags`

func scanAttempt(rows *sql.Rows) (a Attempt, err error) {
	var at int64
	var tags string
	d, o := &a.Decision, &a.Outcome
	if err := rows.Scan(&d.Log, &d.Seq, &d.Segment, &d.Offset, &o.Seq, &o.Segment, &o.Offset, &a.ID, &at, &a.Verdict, &tags); err != nil {
		return a, err
	}
	if a.At = time.UnixMicro(at); o.Seq != 0 {
		o.Log = d.Log
	}
	for text := range strings.FieldsSeq(tags) {
		tag, err := strconv.ParseInt(text, 36, 64)
		if err != nil {
			return a, fmt.Errorf("the tags of attempt %q: %w", a.ID, err)
		}
		a.Tags = append(a.Tags, Tag(tag))
	}
	return a, nil
}

// A Span is a stretch of time up to now, in slots that counts are kept for.
type Span struct {
	Step  time.Duration
	Slots int
}

// The spans that can be counted. Counts by the day are kept as long as their attempts, and the rest for their span.
var (
	LastHour  = Span{time.Minute, 60}
	LastDay   = Span{30 * time.Minute, 48}
	LastWeek  = Span{3 * time.Hour, 56}
	LastMonth = Span{24 * time.Hour, 30}

	shortSpans = []Span{LastHour, LastDay, LastWeek}
)

func (s Span) slot(at time.Time) int64 { return at.UnixMicro() / s.Step.Microseconds() }

// Start is when the span's first slot begins.
func (s Span) Start(now time.Time) time.Time {
	return time.UnixMicro((s.slot(now) - int64(s.Slots) + 1) * s.Step.Microseconds())
}

// Positions returns how far each log is indexed.
func (t *Trail) Positions(ctx context.Context) (map[string]audit.Position, error) {
	list, err := readAll(ctx, t.store, func(rows *sql.Rows) (p audit.Position, err error) {
		err = rows.Scan(&p.Log, &p.Seq, &p.Segment, &p.Offset)
		return p, err
	}, `SELECT log, seq, segment, byte FROM trail_logs`)
	positions := map[string]audit.Position{}
	for _, p := range list {
		positions[p.Log] = p
	}
	return positions, err
}

// Attempt returns the attempt with this id, or [ErrNotFound].
func (t *Trail) Attempt(ctx context.Context, id string) (a Attempt, err error) {
	err = t.store.read(ctx, func(q session) error {
		a, err = byID(q, scanAttempt, "decision", `SELECT `+attemptColumns+` FROM trail t WHERE t.id = $1`, id)
		return err
	})
	return a, err
}

// Line returns a shared index's copy of a line, or [ErrNotFound].
func (t *Trail) Line(ctx context.Context, p audit.Position) (line []byte, err error) {
	return readOne(ctx, t.store, column[[]byte], `SELECT line FROM trail_lines WHERE log = $1 AND seq = $2`, p.Log, p.Seq)
}

// Exists reports whether there may be an index, without making one.
func (t *Trail) Exists() bool {
	file, ok := t.store.backend.(*sqlite)
	if !ok {
		return true
	}
	_, err := os.Stat(file.path)
	return err == nil
}
