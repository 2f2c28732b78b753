package alert

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/natefinch/atomic"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/config"
)

const (
	formatVersion = 1
	// maxAge is how old a record or an undelivered post may be before it is given up.
	maxAge = 24 * time.Hour
	// maxGroups bounds each type of alert apart, so that a flood of one cannot crowd out another.
	maxGroups = 50
	// quietFor is how long the same approval or changed tool is not told again. It outlasts an approval.
	quietFor = time.Hour
	maxTold  = 4096
)

var errNewer = errors.New("a newer version of Ambit wrote it")

// A backlog is all that the worker remembers. It is read and replaced whole, under a lock.
type backlog struct {
	Version  int            `json:"version"`
	Position audit.Position `json:"position"`
	// Waiting is grouped for the next post. Omitted counts the events that found no room in it.
	Waiting []*alert `json:"waiting,omitempty"`
	Omitted int      `json:"omitted,omitzero"`
	// Sending stays the same until it is delivered, so that a receiver can tell a repeat by its id.
	Sending *post `json:"sending,omitzero"`
	// Next is when the webhook may be called again.
	Next time.Time            `json:"next,omitzero"`
	Told map[string]time.Time `json:"told,omitempty"`

	path  string
	saved []byte
}

// loadBacklog returns an empty backlog with any error.
func loadBacklog(path string) (*backlog, error) {
	b := &backlog{path: path}
	var err error
	if b.saved, err = os.ReadFile(path); err == nil {
		err = json.Unmarshal(b.saved, b)
	}
	if b.Version > formatVersion {
		err = errNewer
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return b, nil
	}
	return &backlog{path: path}, fmt.Errorf("%s: %w", path, err)
}

func (b *backlog) save() error {
	b.Version = formatVersion
	data, err := json.Marshal(b, json.Deterministic(true))
	if err != nil || bytes.Equal(data, b.saved) {
		return err
	}
	if err = atomic.WriteFile(b.path, bytes.NewReader(data)); err == nil {
		b.saved = data
	}
	return err
}

// read takes in what the log has gained.
func (b *backlog) read(dir string, events []string, now time.Time) error {
	maps.DeleteFunc(b.Told, func(_ string, at time.Time) bool { return now.Sub(at) > quietFor })
	for line, err := range audit.Lines(dir, b.Position) {
		// Verifying the log is what reports a damaged line.
		if audit.IsLineError(err) {
			continue
		} else if err != nil {
			return err
		}
		if b.Position = line.Position; !mayAlert(line.Text) {
			continue
		}
		event, _ := audit.ParseLine(line.Text)
		if r := event.Record; r != nil && now.Sub(r.Time) < maxAge {
			if a := alertOf(r); a != nil && slices.Contains(events, a.Type) && b.isNews(a, r.Method) {
				b.add(a)
			}
		}
	}
	return nil
}

// isNews holds back an agent's repeats of one waiting call, and further calls to one changed tool.
func (b *backlog) isNews(a *alert, method string) bool {
	subject := a.Approval
	switch a.Type {
	case config.EventOutOfScope:
		return true
	case config.EventToolChanged:
		subject = a.Upstream + " " + a.Tool
	}
	// A list records each change only once.
	if _, told := b.Told[subject]; told && !strings.HasSuffix(method, "/list") {
		return false
	}
	if b.Told == nil || len(b.Told) >= maxTold {
		b.Told = map[string]time.Time{}
	}
	b.Told[subject] = a.First
	return true
}

func (b *backlog) add(a *alert) {
	groups := 0
	for _, waiting := range b.Waiting {
		if waiting.like(a) {
			waiting.Count, waiting.Last = waiting.Count+1, a.Last
			return
		}
		if waiting.Type == a.Type {
			groups++
		}
	}
	if groups >= maxGroups {
		b.Omitted++
		return
	}
	b.Waiting = append(b.Waiting, a)
}
