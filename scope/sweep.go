package scope

import (
	"io/fs"
	"path"
	"slices"

	"github.com/ambit-gate/ambit/internal/shell"
)

// Limits on looking for protected files that one command text would read unnamed.
const (
	// maxSwept is how many entries are looked at, those nearest to where it starts first.
	maxSwept = 2000
	// maxPeek is the most of a file that is read. A longer one is taken to hold what is searched for.
	maxPeek = 256 << 10
)

// borrowed folders are large, and hold other people's files.
var borrowed = []string{".git", "node_modules", ".venv", "venv"}

// sweepsShow reports whether a command such as grep -r would show some of a secret file.
func (l *locator) sweepsShow(script *shell.Script, secret func(place) bool) bool {
	if l.call.Disk == nil {
		return false
	}
	room := maxSwept
	return slices.ContainsFunc(script.Commands, func(c *shell.Command) bool {
		sweep := c.Sweep()
		return sweep != nil && l.sweepShows(sweep, secret, &room)
	})
}

func (l *locator) sweepShows(sweep *shell.Sweep, secret func(place) bool, room *int) bool {
	for queue := l.starts(sweep); len(queue) > 0 && *room > 0; queue = queue[1:] {
		entries, _ := l.call.Disk.ReadDir(queue[0])
		*room -= len(entries)
		for _, entry := range entries {
			p := place{text: shell.Join(queue[0], entry.Name())}
			if entry.IsDir() {
				if sweep.Enters(entry.Name()) && !slices.Contains(borrowed, entry.Name()) {
					queue = append(queue, p.text)
				}
				continue
			}
			if !sweep.Opens(entry.Name()) {
				continue
			}
			if entry.Type()&fs.ModeSymlink != 0 {
				p, _ = l.locate(queue[0], entry.Name())
			}
			if !secret(p) {
				continue
			}
			if content, err := l.call.Disk.ReadFile(p.text, maxPeek); err != nil || sweep.Shows(string(content)) {
				return true
			}
		}
	}
	return false
}

// sweepShowsFile reports whether a sweep would show some of one file, however far below its start that lies.
func (l *locator) sweepShowsFile(sweep *shell.Sweep, name string) bool {
	reached := slices.ContainsFunc(l.starts(sweep), func(start string) bool {
		_, inside := below(start, name)
		return inside
	})
	if !reached || !sweep.Opens(path.Base(name)) {
		return false
	}
	content, err := l.call.Disk.ReadFile(name, maxPeek)
	return err == nil && sweep.Shows(string(content))
}

func (l *locator) starts(sweep *shell.Sweep) (folders []string) {
	for _, name := range sweep.Folders {
		if folder := shell.Join(sweep.Dir, name); shell.IsAbs(folder) {
			folders = append(folders, l.folder(folder))
		}
	}
	return folders
}
