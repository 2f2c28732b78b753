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
	return l.sweepMeets(sweep, room, func(dir string, entry fs.DirEntry) bool {
		if !sweep.Opens(entry.Name()) {
			return false
		}
		p := place{text: shell.Join(dir, entry.Name())}
		if isLink(entry) {
			p, _ = l.locate(dir, entry.Name())
		}
		if !secret(p) {
			return false
		}
		content, err := l.call.Disk.ReadFile(p.text, maxPeek)
		return err != nil || sweep.Shows(string(content))
	})
}

// sweepLeaves reports whether a command such as grep -R would follow a link out of the paths.
func (l *locator) sweepLeaves(c *shell.Command, paths globs, root string, room *int) bool {
	sweep := c.Sweep()
	return sweep != nil && sweep.MayFollow() && l.call.Disk != nil && l.sweepMeets(sweep, room, func(dir string, entry fs.DirEntry) bool {
		return isLink(entry) && sweep.Follows(entry.Name()) && !l.operandWithin(paths, root, shell.Operand{Text: "./" + entry.Name(), Dir: dir})
	})
}

// sweepMeets reports whether any file or link that a sweep comes to is wrong.
func (l *locator) sweepMeets(sweep *shell.Sweep, room *int, wrong func(dir string, entry fs.DirEntry) bool) bool {
	for queue := l.starts(sweep); len(queue) > 0 && *room > 0; queue = queue[1:] {
		entries, _ := l.call.Disk.ReadDir(queue[0])
		*room -= len(entries)
		for _, entry := range entries {
			if !entry.IsDir() && wrong(queue[0], entry) {
				return true
			}
			if name := entry.Name(); (entry.IsDir() || sweep.FollowsLinks && isLink(entry)) && sweep.Enters(name) && !slices.Contains(borrowed, name) {
				queue = append(queue, shell.Join(queue[0], name))
			}
		}
	}
	return false
}

// removalTakes returns the ban on something that would go with a folder, or with the names in it that o is limited to.
func (l *locator) removalTakes(o *shell.Operand, folder string, bans []ban, room *int) (g glob, found bool) {
	taken := func(name string) bool { return holds(fold(folder), fold(name), o) }
	// This is room for a .git with as many loose objects as git leaves unpacked.
	within := 5 * maxSwept
	l.walk(folder, room, func(name string) (enter bool) {
		ban, banned := l.banned(bans, place{text: name})
		if !banned {
			return !found && !slices.Contains(borrowed, path.Base(name))
		}
		if !found {
			g, found = ban, taken(name)
			l.walk(name, &within, func(name string) bool {
				found = found || taken(name)
				return !found
			})
		}
		return false
	})
	return g, found
}

// walk visits what lies below a folder, the nearest first, while there is room.
func (l *locator) walk(folder string, room *int, visit func(name string) (enter bool)) {
	for queue := []string{folder}; len(queue) > 0 && *room > 0; queue = queue[1:] {
		entries, _ := l.call.Disk.ReadDir(queue[0])
		*room -= len(entries)
		for _, entry := range entries {
			if name := shell.Join(queue[0], entry.Name()); visit(name) && entry.IsDir() {
				queue = append(queue, name)
			}
		}
	}
}

func isLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }

// sweepShowsFile reports whether a sweep would show some of one file, however far below its start that lies.
func (l *locator) sweepShowsFile(sweep *shell.Sweep, name string) bool {
	reached := slices.ContainsFunc(l.starts(sweep), func(start string) bool {
		_, inside := shell.Below(start, name)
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
