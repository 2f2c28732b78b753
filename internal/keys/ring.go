// Package keys keeps Ambit's secrets in one owner-only file: the keys that sign
// tasks, which rotate, and a root secret for everything else, which does not.
package keys

import (
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit/internal/coalesce"
	"github.com/ambit-gate/ambit/internal/statedir"
)

// FileName is the key file's name in the state directory.
const FileName = "keys.json"

// rotationGrace covers replicas that sign with the old key until a mounted secret reaches them.
const rotationGrace = 10 * time.Minute

// A Ring is an open key file. It notices changes by other processes on the next call.
type Ring struct {
	path   string
	root   []byte
	loaded atomic.Pointer[file]
	looks  coalesce.Work[*file]
}

// Info describes a signing key, without its secret.
type Info struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Expires is when a replaced key stops verifying. It is zero for the current key.
	Expires time.Time `json:"expires,omitzero"`
}

// Open opens the key file in a state directory, creating both on first use.
func Open(stateDir string) (*Ring, error) {
	if err := statedir.Make(stateDir); err != nil {
		return nil, err
	}
	path := filepath.Join(stateDir, FileName)
	ring, err := OpenFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("creating the key file: %w", err)
		}
		return OpenFile(path)
	}
	if err == nil && ring.loaded.Load().stat.Mode().Perm()&0o077 != 0 {
		// A restore from backup often loses the mode. Only the owner can put it back.
		_ = os.Chmod(path, 0o600)
	}
	return ring, err
}

// OpenFile opens an existing key file, such as a read-only secret that replicas share.
func OpenFile(path string) (*Ring, error) {
	f, err := read(path)
	if err != nil {
		return nil, err
	}
	r := &Ring{path: path, root: f.Root}
	r.loaded.Store(f)
	return r, nil
}

// fresh returns the file as it is now, for the price of a stat.
func (r *Ring) fresh() (*file, error) { return r.looks.Do(r.look) }

func (r *Ring) look() (*file, error) {
	f := r.loaded.Load()
	stat, err := os.Stat(r.path)
	if err == nil && os.SameFile(stat, f.stat) && stat.ModTime().Equal(f.stat.ModTime()) && stat.Size() == f.stat.Size() {
		return f, nil
	}
	if f, err = read(r.path); err != nil {
		return nil, err
	}
	r.loaded.Store(f)
	return f, nil
}

// Current returns the key that signs new tasks.
func (r *Ring) Current() (id string, key []byte, err error) {
	f, err := r.fresh()
	if err != nil {
		return "", nil, err
	}
	return f.Keys[0].ID, f.Keys[0].Secret, nil
}

// Key returns the signing key with this id, unless it was retired or has expired.
func (r *Ring) Key(id string) ([]byte, error) {
	f, err := r.fresh()
	if err != nil {
		return nil, err
	}
	for _, k := range f.Keys {
		if k.ID == id && !k.expired() {
			return k.Secret, nil
		}
	}
	return nil, fmt.Errorf("signing key %q is retired, or belongs to another installation", id)
}

// List describes the keys that verify tasks, newest first. The first is the current one.
func (r *Ring) List() ([]Info, error) {
	f, err := r.fresh()
	if err != nil {
		return nil, err
	}
	var list []Info
	for _, k := range f.Keys {
		if !k.expired() {
			list = append(list, k.Info)
		}
	}
	return list, nil
}

// Rotate makes a new current key and returns its id. The old one verifies for a
// little over longestTask, the most that a task signed with it can still live.
func (r *Ring) Rotate(longestTask time.Duration) (id string, err error) {
	next := newKey()
	return next.ID, change(r.path, func(f *file) error {
		f.Keys[0].Expires = next.Created.Add(longestTask).Add(rotationGrace)
		f.Keys = slices.Insert(f.Keys, 0, next)
		return nil
	})
}

// Retire removes a key at once, and so ends every task that it signed.
// If it was the current key, a new one takes its place.
func (r *Ring) Retire(id string) error {
	return change(r.path, func(f *file) error {
		switch i := slices.IndexFunc(f.Keys, func(k signingKey) bool { return k.ID == id }); i {
		case -1:
			return fmt.Errorf("there is no signing key %q", id)
		case 0:
			f.Keys[0] = newKey()
		default:
			f.Keys = slices.Delete(f.Keys, i, i+1)
		}
		return nil
	})
}

// Derive returns a 32-byte key for one purpose. Rotation does not change it.
func (r *Ring) Derive(purpose string) []byte {
	key, err := hkdf.Expand(sha256.New, r.root, "ambit "+purpose, secretSize)
	if err != nil {
		panic(err) // only for a length that is out of range
	}
	return key
}

// Audit returns the key that seals the audit log.
func (r *Ring) Audit() []byte { return r.Derive("audit") }
