package scope

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/rawjson"
)

// maxPathLength is the longest path that a system opens.
const maxPathLength = 4096

// maxWorkdirs is how many arguments may each say where a call works.
const maxWorkdirs = 4

// A place is where a path leads.
type place struct {
	// text is the cleaned path. It is relative if its start is not known.
	text string
	// resolved is where links lead. A path has two such ends if it matters whether
	// ".." is applied before its links are followed, as many tools do, or after.
	resolved []string
	exists   bool
	// climbs says that the path as written holds "..".
	climbs bool
}

// A locator finds the places that one call names.
type locator struct {
	call *Call
	// folders holds the folders that were resolved for this call.
	folders map[string]string
}

// isAbs takes C:/x as absolute unless the tool is known to run where it is not.
func (l *locator) isAbs(name string) bool {
	return shell.IsAbs(name) || l.call.Disk == nil && shell.HasDrive(name)
}

func (l *locator) cwd() string {
	if l.call.Cwd == "" {
		return l.root()
	}
	return filepath.ToSlash(l.call.Cwd)
}

func (l *locator) root() string { return filepath.ToSlash(l.call.Root) }

// locate finds name, starting in dir if it is relative. On an error the place has its text alone.
func (l *locator) locate(dir, name string) (place, error) {
	whole := name
	if l.isAbs(name) {
		dir = ""
	} else {
		whole = shell.Join(dir, name)
	}
	p := place{text: shell.Clean(whole), climbs: hasParent(whole)}
	disk := l.call.Disk
	if disk == nil || !shell.IsAbs(whole) {
		p.resolved = []string{p.text}
		return p, nil
	}
	if len(name) <= maxPathLength {
		end, exists, err := disk.Resolve(l.folder(dir), name)
		if err != nil {
			return p, err
		}
		p.resolved, p.exists = []string{end}, exists
	}
	if p.climbs || p.resolved == nil {
		end, exists, err := disk.Resolve("", p.text)
		if err != nil {
			return p, err
		}
		p.resolved, p.exists = slices.Compact(append(p.resolved, end)), p.exists || exists
	}
	return p, nil
}

// folder follows the links in a folder that rules or values start from.
func (l *locator) folder(dir string) string {
	if l.call.Disk == nil || !shell.IsAbs(dir) {
		return dir
	}
	resolved, ok := l.folders[dir]
	if !ok {
		var err error
		if resolved, _, err = l.call.Disk.Resolve("", dir); err != nil {
			resolved = dir
		}
		if l.folders == nil {
			l.folders = map[string]string{}
		}
		l.folders[dir] = resolved
	}
	return resolved
}

// movedFrom returns the folders that arguments such as cwd lead to from dir.
func (l *locator) movedFrom(dir string) (dirs []string) {
	for _, m := range l.call.Args {
		if !isWorkdirKey(m.Name) {
			continue
		}
		if len(dirs) == maxWorkdirs {
			return append(dirs, shell.Unknown)
		}
		if name, _ := rawjson.Text(m.Value); name != "" {
			dirs = append(dirs, shell.Join(dir, l.expandHome(name)))
		}
	}
	return dirs
}

func (l *locator) expandHome(name string) string {
	if rest, ok := afterHome(name); ok && l.call.Disk != nil && l.call.Disk.Home() != "" {
		return l.call.Disk.Home() + "/" + rest
	}
	return name
}

func hasParent(name string) bool {
	return strings.Contains(name, "..") && strings.Contains("/"+name+"/", "/../")
}

// afterHome returns what follows the home folder, for a name that starts there.
func afterHome(name string) (string, bool) {
	for _, home := range []string{"~", "$HOME", "${HOME}"} {
		if rest, ok := shell.Below(home, name); ok {
			return rest, true
		}
	}
	return "", false
}
