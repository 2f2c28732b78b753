package keys

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/ambit-gate/ambit/internal/statedir"
)

const (
	formatVersion = 1
	secretSize    = 32
	maxFileSize   = 1 << 20
)

type file struct {
	Version int          `json:"version"`
	Root    []byte       `json:"root"`
	Keys    []signingKey `json:"keys"` // newest first

	stat fs.FileInfo
}

type signingKey struct {
	Info
	Secret []byte `json:"secret"`
}

func (k signingKey) expired() bool { return !k.Expires.IsZero() && time.Now().After(k.Expires) }

func newKey() signingKey {
	created := time.Now().UTC().Truncate(time.Second)
	return signingKey{Info{ID: hex.EncodeToString(random(4)), Created: created}, random(secretSize)}
}

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

func read(path string) (*file, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the key file: %w", err)
	}
	defer in.Close()
	stat, err := in.Stat()
	if err != nil {
		return nil, fmt.Errorf("reading the key file: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(in, maxFileSize))
	if err != nil {
		return nil, fmt.Errorf("reading the key file: %w", err)
	}
	f, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("key file %s: %w", path, err)
	}
	f.stat = stat
	return f, nil
}

func parse(data []byte) (*file, error) {
	var f file
	// The decoder's error is dropped because it may quote a secret.
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &f)
	if f.Version > formatVersion {
		return nil, fmt.Errorf("it has version %d, and this Ambit reads version %d: upgrade Ambit", f.Version, formatVersion)
	}
	unusable := func(k signingKey) bool { return k.ID == "" || len(k.Secret) != secretSize }
	if err != nil || f.Version != formatVersion || len(f.Root) != secretSize ||
		len(f.Keys) == 0 || !f.Keys[0].Expires.IsZero() || slices.ContainsFunc(f.Keys, unusable) {
		return nil, errors.New("it is damaged, or not a key file: restore it from a backup")
	}
	return &f, nil
}

// create writes a first key file, unless another process gets there first.
func create(path string) error {
	return locked(path, func() error {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return write(path, &file{Version: formatVersion, Root: random(secretSize), Keys: []signingKey{newKey()}})
	})
}

// New writes a new key file, such as one to mount in every replica. It replaces none.
func New(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already, and the tasks and audit records that it signed need it", path)
	}
	defer os.Remove(path + ".lock")
	return create(path)
}

// change edits the key file, and drops the keys that have expired.
func change(path string, edit func(*file) error) error {
	return locked(path, func() error {
		f, err := read(path)
		if err != nil {
			return err
		}
		if err := edit(f); err != nil {
			return err
		}
		f.Keys = slices.DeleteFunc(f.Keys, signingKey.expired)
		return write(path, f)
	})
}

func locked(path string, fn func() error) error {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking the key file: %w", err)
	}
	defer lock.Close()
	return fn()
}

// write replaces the file in one step, so that readers need no lock.
func write(path string, f *file) error {
	data, err := json.Marshal(f, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	if len(data) >= maxFileSize {
		return fmt.Errorf("the key file would pass %d bytes: retire some keys", maxFileSize)
	}
	out, err := os.CreateTemp(filepath.Dir(path), ".keys-*")
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	_, err = out.Write(append(data, '\n'))
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return err
	}
	if f.stat != nil {
		if err := errors.Join(keepOwner(out.Name(), f.stat), advanceTime(out.Name(), f.stat)); err != nil {
			return err
		}
	}
	if err := os.Rename(out.Name(), path); err != nil {
		return err
	}
	return statedir.Sync(filepath.Dir(path))
}

// advanceTime makes path look newer than the file that it replaces. Inodes are
// reused and file clocks are coarse, so two quick changes could look like none.
func advanceTime(path string, old fs.FileInfo) error {
	if next := old.ModTime().Add(time.Second); next.After(time.Now()) {
		return os.Chtimes(path, next, next)
	}
	return nil
}
