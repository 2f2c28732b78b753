package pins

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/statedir"
	"github.com/ambit-gate/ambit/rawjson"
)

// Texts keeps approved definitions under a state directory, each in a file named
// by its digest. They are only ever shown: the pin in the config is what decides.
type Texts struct{ State string }

func (t Texts) path(sum []byte) string {
	return filepath.Join(t.State, "pins", "v1", hex.EncodeToString(sum)+".json")
}

// Keep stores every form of an entry.
func (t Texts) Keep(entry *inspect.Entry) error {
	for _, form := range entry.Forms {
		if t.find(form.Pin()) != nil {
			continue
		}
		text := form.Pinned().Canonical()
		sum := sha256.Sum256(text)
		path := t.path(sum[:])
		if err := statedir.Make(t.State); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := atomic.WriteFile(path, bytes.NewReader(text)); err != nil {
			return err
		}
	}
	return nil
}

// find returns the definition with this digest, or nil. A file that was altered is not believed.
func (t Texts) find(digest string) rawjson.Object {
	want, _ := hex.DecodeString(strings.TrimPrefix(digest, "sha256:"))
	text, err := os.ReadFile(t.path(want))
	if sum := sha256.Sum256(text); err != nil || !bytes.Equal(sum[:], want) {
		return nil
	}
	definition, _ := rawjson.ParseLoose(text)
	return definition
}
