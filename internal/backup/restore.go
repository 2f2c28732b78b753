package backup

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ambit-gate/ambit/internal/statedir"
	"github.com/go-json-experiment/json"
)

const maxManifest = 64 << 10

// Restore unpacks a backup into a state directory that is missing or empty.
// Nothing is put in place until the whole archive has been read and its checksum holds.
func Restore(from io.Reader, state string) (*Manifest, error) {
	// If it cannot be read, making or using it fails too.
	present, _ := os.ReadDir(state)
	for _, entry := range present {
		// A new volume has the one, and a restore that failed leaves the other.
		if entry.Name() != "lost+found" && entry.Name() != ".gitignore" {
			return nil, fmt.Errorf("%s is not empty, and a restore overwrites nothing: stop Ambit and move it aside", state)
		}
	}
	if err := statedir.Make(state); err != nil {
		return nil, err
	}
	// The directory itself may be a mount point, which cannot be renamed.
	scratch, err := os.MkdirTemp(state, ".restore-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	manifest, err := unpack(from, scratch)
	if err != nil {
		return nil, fmt.Errorf("nothing was restored: %w", err)
	}
	entries, err := os.ReadDir(scratch)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(scratch, entry.Name()), filepath.Join(state, entry.Name())))
	}
	return manifest, err
}

func unpack(from io.Reader, dir string) (*Manifest, error) {
	uncompressed, err := gzip.NewReader(from)
	if err != nil {
		return nil, fmt.Errorf("this is not a backup by Ambit: %w", err)
	}
	in := tar.NewReader(uncompressed)
	manifest := new(Manifest)
	if first, err := in.Next(); err != nil || first.Name != manifestName || json.UnmarshalRead(io.LimitReader(in, maxManifest), manifest) != nil {
		return nil, errors.New("this is not a backup by Ambit: it does not start with a whole " + manifestName)
	}
	if manifest.Version != formatVersion {
		return nil, fmt.Errorf("the backup has format version %d, and this Ambit reads version %d", manifest.Version, formatVersion)
	}
	for {
		member, err := in.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes last.
			_, err = io.Copy(io.Discard, uncompressed)
			return manifest, damaged(err)
		} else if err != nil {
			return nil, damaged(err)
		}
		if member.Typeflag != tar.TypeReg || !isMember(member.Name) {
			return nil, fmt.Errorf("the archive holds %.200q, which is no file of a backup", member.Name)
		}
		path := filepath.Join(dir, member.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		err = Create(path, func(w io.Writer) error {
			_, err := io.Copy(w, in)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("unpacking %s: %w", member.Name, err)
		}
	}
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the backup is damaged: %w", err)
}
