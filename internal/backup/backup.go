// Package backup copies a live state directory into one archive, and back.
//
// The archive is a gzipped tar. Its first member gives the format's version, and
// the others are files under their paths in the state directory.
package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/buildinfo"
	"github.com/ambit-gate/ambit/internal/keys"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/go-json-experiment/json"
)

const (
	formatVersion = 1
	manifestName  = "ambit-backup.json"
	auditFolder   = "audit/"
	pinnedTexts   = "pins/v1/*.json"
)

// A Manifest describes a backup.
type Manifest struct {
	Version int       `json:"version"`
	Made    time.Time `json:"made"`
	Ambit   string    `json:"ambit"`
}

// isMember reports whether a backup may hold a path. All else in a state directory is a lock, can be rebuilt, or goes into the database's copy.
func isMember(name string) bool {
	_, err := filepath.Localize(name)
	return err == nil && slices.ContainsFunc([]string{keys.FileName, store.FileName, auditFolder + "head", auditFolder + "*.jsonl", pinnedTexts},
		func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
}

type archive struct {
	*tar.Writer
	made time.Time
}

// Write backs up the app's state directory, which other processes may go on using.
// It leaves out a mounted key file and a PostgreSQL database.
func Write(ctx context.Context, a *app.App, to io.Writer) error {
	cfg := a.Latest().Config
	compressed := gzip.NewWriter(to)
	out := archive{tar.NewWriter(compressed), time.Now().UTC().Truncate(time.Second)}
	manifest, err := json.Marshal(Manifest{formatVersion, out.made, buildinfo.Version()})
	if err != nil {
		return err
	}
	if err := out.add(manifestName, int64(len(manifest)), bytes.NewReader(manifest)); err != nil {
		return err
	}
	// The database comes first, so that the keys cover its tasks and the log its spending.
	if cfg.Database == "" {
		if err := out.addDatabase(ctx, a.Store, cfg.State); err != nil {
			return err
		}
	}
	files, err := fs.Glob(os.DirFS(cfg.State), pinnedTexts)
	if err != nil {
		return err
	}
	if cfg.Keys == "" {
		files = append(files, keys.FileName)
	}
	for _, name := range files {
		if err := out.addFile(cfg.State, name); err != nil {
			return err
		}
	}
	err = a.Audit.Copy(func(name string, size int64, content io.Reader) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return out.add(auditFolder+name, size, content)
	})
	if err != nil {
		return err
	}
	return errors.Join(out.Close(), compressed.Close())
}

func (a archive) addDatabase(ctx context.Context, s *store.Store, state string) error {
	scratch, err := os.MkdirTemp(state, ".backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := s.CopySQLite(ctx, filepath.Join(scratch, store.FileName)); err != nil {
		return err
	}
	return a.addFile(scratch, store.FileName)
}

func (a archive) addFile(dir, name string) error {
	f, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return a.add(name, info.Size(), f)
}

func (a archive) add(name string, size int64, content io.Reader) error {
	if err := a.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: a.made}); err != nil {
		return err
	}
	_, err := io.CopyN(a, content, size)
	return err
}

// Create makes an owner-only file that is whole and on the disk, or else leaves none. It replaces nothing.
func Create(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
