// Package disk shows scopes the file system that Ambit shares with a local tool.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// maxLinks is above what any operating system follows in one path.
const maxLinks = 255

var (
	errLoop       = errors.New("too many symbolic links")
	errNotSmall   = errors.New("not a regular file within the limit")
	errPerProcess = errors.New("the link leads somewhere else in each process")
)

// Local is this machine's disk. It implements scope.Disk.
type Local struct{}

// Home returns the user's home folder, or "" if there is none.
func (Local) Home() string {
	home, _ := os.UserHomeDir()
	return filepath.ToSlash(home)
}

// ReadDir lists a folder.
func (Local) ReadDir(dir string) ([]fs.DirEntry, error) { return os.ReadDir(dir) }

// ReadFile reads a regular file of at most limit bytes. It opens nothing else, as a pipe could block.
func (Local) ReadFile(name string, limit int64) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, errNotSmall
	}
	return os.ReadFile(name)
}

// Resolve walks name from dir as the operating system would. Unlike
// [filepath.EvalSymlinks] it also follows a dangling link, and carries on past
// parts that do not exist yet, because a tool may be about to create them.
func (Local) Resolve(dir, name string) (resolved string, exists bool, err error) {
	volume, at, rest := restart(filepath.VolumeName(dir), dir[len(filepath.VolumeName(dir)):], name)
	missing, links := 0, 0
	for rest != "" {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		switch part {
		case "", ".":
			continue
		case "..":
			at, missing = path.Dir(at), max(missing-1, 0)
			continue
		}
		next := strings.TrimSuffix(at, "/") + "/" + part
		if missing > 0 {
			at, missing = next, missing+1
			continue
		}
		target, found, err := inspect(volume + next)
		switch {
		case err != nil:
			return "", false, err
		case !found:
			at, missing = next, 1
		case target == "":
			at = next
		case part == "cwd" && strings.HasPrefix(at, "/proc/"):
			return "", false, errPerProcess
		default:
			if links++; links > maxLinks {
				return "", false, errLoop
			}
			volume, at, rest = restart(volume, at, target+"/"+rest)
		}
	}
	return volume + at, missing == 0, nil
}

// restart moves a walk to the top of a volume if name is absolute.
func restart(volume, at, name string) (newVolume, newAt, rest string) {
	if v := filepath.VolumeName(name); v != "" {
		return filepath.ToSlash(v), "/", name[len(v):]
	}
	if strings.HasPrefix(name, "/") {
		return volume, "/", name
	}
	return volume, at, name
}

// inspect returns a link's target, or "" for anything else.
func inspect(name string) (target string, found bool, err error) {
	info, err := os.Lstat(name)
	if errors.Is(err, fs.ErrPermission) {
		return "", false, err
	}
	if err != nil {
		// Absent, below a file, or not a possible name: nothing can be there.
		return "", false, nil
	}
	// Windows reports a junction as irregular.
	if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return "", true, nil
	}
	target, err = os.Readlink(name)
	if err != nil && info.Mode()&fs.ModeSymlink != 0 {
		return "", false, err
	}
	return filepath.ToSlash(target), true, nil
}
