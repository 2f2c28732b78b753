package task

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/agentid"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

const (
	proofRequired = "required"
	blockKeySize  = 12
	// lastSecond ends the year 9999. A count of milliseconds, given by mistake, is past it.
	lastSecond = 253402300799
)

// task reads the blocks.
func (e envelope) task(scopes *scopeMemo) (*Task, error) {
	caveats := e.Caveats()
	t := &Task{ID: e.taskID, KeyID: e.keyID, Blocks: make([]Block, len(caveats)), macaroon: e.Macaroon}
	// The signing key and the first block's bytes stay out of the digest: a task
	// minted again, after a rotation or a change of roles, must not get a fresh budget.
	digest := sha256.Sum256([]byte(t.ID))
	scratch := make([]byte, 0, 512)
	for i, caveat := range caveats {
		if i > 0 {
			scratch = append(append(scratch[:0], digest[:]...), caveat.Id...)
			digest = sha256.Sum256(scratch)
		}
		members, err := rawjson.ParseFlat(make(rawjson.Object, 0, 10), caveat.Id) // its scope may be known
		if err == nil && i == 0 {
			err = t.readFirst(&t.Blocks[i], members, scopes)
		} else if err == nil {
			err = t.readLater(&t.Blocks[i], members, scopes)
		}
		if err == nil && t.patternMemory() > scope.MaxPatternMemory {
			err = fmt.Errorf("the token's patterns compile to more than %d MiB", scope.MaxPatternMemory>>20)
		}
		if err != nil {
			return nil, fmt.Errorf("block %d: %w", i+1, err)
		}
		t.Blocks[i].Key = hex.EncodeToString(digest[:blockKeySize])
	}
	return t, nil
}

func (t *Task) patternMemory() (size int) {
	for _, b := range t.Blocks {
		if b.Scope != nil {
			size += b.Scope.PatternMemory()
		}
	}
	return size
}

func (t *Task) readFirst(b *Block, members rawjson.Object, scopes *scopeMemo) error {
	for _, m := range members {
		var err error
		switch m.Name {
		case "principal":
			t.Principal, _ = rawjson.Text(m.Value)
		case "chain":
			t.Chain, err = readTexts(m.Value)
		case "asserted":
			t.Asserted, err = readTexts(m.Value)
		case "roles":
			t.Roles, err = readTexts(m.Value)
		case "claims":
			if t.Claims = m.Value; m.Value.Kind() != '{' {
				err = errors.New("must be an object")
			}
		case "issued":
			t.Issued, err = readTime(m.Value)
		default:
			err = b.readLimit(m, scopes)
		}
		if err != nil {
			return fmt.Errorf("%.64q: %w", m.Name, err)
		}
	}
	switch {
	case t.Principal == "" || t.Issued.IsZero() || b.Expires.IsZero() || b.Scope == nil:
		return errors.New(`it needs "principal", "issued", "expires" and "scope"`)
	case slices.ContainsFunc(t.Asserted, func(agent string) bool { return !slices.Contains(t.Chain, agent) }):
		return errors.New(`"asserted" names an agent that is not in "chain"`)
	}
	for _, agent := range t.Chain {
		if err := agentid.Check(agent); err != nil {
			return fmt.Errorf(`"chain": %w`, err)
		}
	}
	return nil
}

func (t *Task) readLater(b *Block, members rawjson.Object, scopes *scopeMemo) error {
	for _, m := range members {
		var err error
		if m.Name != "agent" {
			err = b.readLimit(m, scopes)
		} else if agent, ok := rawjson.Text(m.Value); ok {
			b.Agent, err = agent, agentid.Check(agent)
		} else {
			err = errors.New("must be a string")
		}
		if err != nil {
			return fmt.Errorf("%.64q: %w", m.Name, err)
		}
	}
	if b.Scope != nil && b.Scope.Audit() {
		return errors.New("only a task's first block may use audit mode")
	}
	// Nothing says when a holder added the block, so its ttl counts from the task's start.
	b.Expires = deadline(b.Expires, b.Scope, t.Issued)
	return nil
}

// readLimit reads a member that any block may have.
func (b *Block) readLimit(m rawjson.Member, scopes *scopeMemo) (err error) {
	switch m.Name {
	case "scope":
		if m.Value.Kind() != '{' {
			return errors.New("must be an object")
		}
		b.Scope, err = readScope(scopes, m.Value)
	case "expires":
		b.Expires, err = readTime(m.Value)
	case "proof":
		text, _ := rawjson.Text(m.Value)
		if b.Proof = text == proofRequired; !b.Proof {
			err = fmt.Errorf("must be %q, or left out", proofRequired)
		}
	default:
		err = errors.New(`unknown key: a holder may add only "agent", "scope", "expires" and "proof"`)
	}
	return err
}

// deadline is the earlier of expires and the end of the scope's ttl. Zero means none.
func deadline(expires time.Time, s *scope.Scope, start time.Time) time.Time {
	if s == nil || s.TTL() == 0 {
		return expires
	}
	return earlier(expires, start.Add(s.TTL()))
}

func readTexts(v jsontext.Value) ([]string, error) {
	texts, ok := rawjson.Texts(v)
	if !ok {
		return nil, errors.New("must be a list of strings")
	}
	return texts, nil
}

func readTime(v jsontext.Value) (time.Time, error) {
	if text, ok := rawjson.Text(v); ok {
		if t, err := time.Parse(time.RFC3339, text); err == nil && t.Unix() >= 0 && t.Unix() <= lastSecond {
			return t.UTC(), nil
		}
	} else if seconds, err := strconv.ParseFloat(string(v), 64); err == nil && seconds >= 0 && seconds <= lastSecond {
		return time.UnixMilli(int64(seconds * 1000)).UTC(), nil
	}
	return time.Time{}, errors.New("must be an RFC 3339 time or Unix seconds, from 1970 to 9999")
}
