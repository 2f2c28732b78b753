package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const goodManifest = `{"version":1}`

// pack makes an archive of a manifest, a key file, and empty members.
func pack(t testing.TB, manifest string, members ...tar.Header) []byte {
	t.Helper()
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	out := archive{Writer: tar.NewWriter(compressed)}
	_ = out.add(manifestName, int64(len(manifest)), strings.NewReader(manifest))
	_ = out.add("keys.json", 2, strings.NewReader("{}"))
	for _, member := range members {
		if out.WriteHeader(&member) != nil {
			t.Skip("no archive can hold this name")
		}
	}
	if out.Close() != nil || compressed.Close() != nil {
		t.Fatal("cannot pack")
	}
	return packed.Bytes()
}

// restored returns every file that a restore leaves in or beside the state directory.
func restored(t *testing.T, packed []byte) (files []string, err error) {
	t.Helper()
	parent := t.TempDir()
	_, err = Restore(bytes.NewReader(packed), filepath.Join(parent, "state"))
	_ = fs.WalkDir(os.DirFS(parent), ".", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && path != "state/.gitignore" {
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

func TestRestoreIsWholeOrNothing(t *testing.T) {
	good := pack(t, goodManifest, tar.Header{Name: "audit/head"})
	if files, err := restored(t, good); err != nil || strings.Join(files, " ") != "state/audit/head state/keys.json" {
		t.Fatalf("a good archive: %v, %v", files, err)
	}
	badSum := bytes.Clone(good)
	badSum[len(badSum)-6] ^= 1
	bad := map[string][]byte{
		"not a backup":     []byte("text"),
		"format version 2": pack(t, `{"version":2}`),
		"checksum":         badSum,
		"exists":           pack(t, goodManifest, tar.Header{Name: "keys.json"}),
		`"audit/head"`:     pack(t, goodManifest, tar.Header{Name: "audit/head", Typeflag: tar.TypeSymlink, Linkname: "../../other"}),
		`"state.db"`:       pack(t, goodManifest, tar.Header{Name: "state.db", Typeflag: tar.TypeLink, Linkname: "keys.json"}),
	}
	for _, name := range []string{"../../keys.json", "/state.db", "audit/../../../a.jsonl", "bin/ambit"} {
		bad[name] = pack(t, goodManifest, tar.Header{Name: name})
	}
	for want, packed := range bad {
		if files, err := restored(t, packed); err == nil || !strings.Contains(err.Error(), want) || files != nil {
			t.Errorf("want an error with %s and no file, got %v and %v", want, err, files)
		}
	}
	for n := 0; n < len(good); n += 7 {
		if files, err := restored(t, good[:n]); err == nil || files != nil {
			t.Errorf("cut off after %d bytes: %v, %v", n, err, files)
		}
	}
}

func TestRestoreCanBeTriedAgain(t *testing.T) {
	state, good := filepath.Join(t.TempDir(), "state"), pack(t, goodManifest)
	if _, err := Restore(bytes.NewReader(good[:len(good)-1]), state); err == nil {
		t.Fatal("a cut-off archive was restored")
	}
	if _, err := Restore(bytes.NewReader(good), state); err != nil {
		t.Error(err)
	}
}

func FuzzRestore(f *testing.F) {
	f.Add("audit/00000001.jsonl")
	f.Add(`audit/..\..\a.jsonl`)
	f.Fuzz(func(t *testing.T, name string) {
		files, err := restored(t, pack(t, goodManifest, tar.Header{Name: name}))
		for _, file := range files {
			if err != nil || file != "state/keys.json" && file != "state/"+name {
				t.Errorf("%q left %s, with error %v", name, file, err)
			}
		}
	})
}
