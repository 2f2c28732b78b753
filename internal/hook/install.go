package hook

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/rawjson"
)

// Command returns the shell text that runs the hook on a config.
func (h *Host) Command(program, configPath string) (command string, err error) {
	if runtime.GOOS == "windows" {
		return fmt.Sprintf(`%s hook %s -c %s`, quoteOnWindows(program), h.Name, quoteOnWindows(configPath)), nil
	}
	words := []string{program, "hook", h.Name, "-c", configPath}
	for i, word := range words {
		if words[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			return "", err
		}
	}
	// Hosts let a call run if the hook is missing or killed.
	return fmt.Sprintf("%s || exit %d", strings.Join(words, " "), blocked), nil
}

// quoteOnWindows writes a path so that Bash, PowerShell and cmd read it alike.
func quoteOnWindows(name string) string {
	if name = strings.ReplaceAll(name, `\`, "/"); strings.ContainsAny(name, " &()';") {
		return `"` + name + `"`
	}
	return name
}

// entry is what an event's list gets. The host's timeout is well past the hook's own deadline.
func (h *Host) entry(command string) string {
	format := `{"matcher": "*", "hooks": [{"type": "command", "command": %s, "timeout": 30}]}`
	switch h.Name {
	case config.Claude:
		format = `{"matcher": "*", "hooks": [{"type": "command", "command": %s, "timeout": 30, "onFailure": "block"}]}`
	case config.Gemini:
		format = `{"matcher": ".*", "hooks": [{"name": "ambit", "type": "command", "command": %s, "timeout": 30000}]}`
	case config.Cursor:
		// With failClosed, Cursor would take a silent permit for a failure.
		format = `{"command": %s, "timeout": 30}`
	}
	return fmt.Sprintf(format, rawjson.Quote(command))
}

// Install returns the text of the host's settings with the hook in them. All
// else stays as it was written. If an earlier run put the hook there, only its
// paths are brought up to date.
func (h *Host) Install(settings []byte, command string) ([]byte, error) {
	text, marked := bytes.CutPrefix(settings, byteOrderMark)
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	doc, err := hujson.Parse(text)
	if err != nil {
		return nil, err
	}
	standard := doc.Clone()
	standard.Standardize()
	read, err := rawjson.Parse(standard.Pack())
	if err != nil {
		return nil, err
	}
	if read.True("disableAllHooks") || string(read.Object("hooksConfig").Get("enabled")) == "false" {
		return nil, errors.New("it switches all hooks off, so Ambit's would never run; remove that setting first")
	}
	edit := newEditor(&doc, text)
	if h.Name == config.Cursor && read.Get("version") == nil {
		edit.add("", "version", "1")
	}
	if doc.Find("/hooks") == nil {
		edit.add("", "hooks", "{}")
	}
	ours, _ := h.hookArguments(command)
	for _, event := range h.events {
		list := "/hooks/" + event
		if doc.Find(list) == nil {
			edit.add("/hooks", event, "[]")
		}
		if at, old := h.installed(read, event, func(args []string) bool { return sameButForFolders(args, ours) }); at == "" {
			edit.add(list, "", h.entry(command))
		} else if old != command {
			doc.Find(list + at).Value = hujson.String(command)
		}
	}
	if text = doc.Pack(); marked {
		text = slices.Concat(byteOrderMark, text)
	}
	return text, edit.err
}

// installed returns the command that runs the hook for every tool on an event, with
// arguments that are wanted, and where it is in the event's list, or "".
func (h *Host) installed(settings rawjson.Object, event string, wanted func(args []string) bool) (at, command string) {
	runsHook := func(command string) bool {
		args, ok := h.hookArguments(command)
		return ok && wanted(args)
	}
	for i, group := range objectsIn(settings.Object("hooks").Get(event)) {
		if matcher, _ := group.Text("matcher"); !slices.Contains([]string{"", "*", ".*"}, matcher) {
			continue
		}
		if command, _ := group.Text("command"); runsHook(command) {
			return fmt.Sprintf("/%d/command", i), command
		}
		for j, handler := range objectsIn(group.Get("hooks")) {
			if command, _ := handler.Text("command"); runsHook(command) {
				return fmt.Sprintf("/%d/hooks/%d/command", i, j), command
			}
		}
	}
	return "", ""
}

// hookArguments returns what follows "ambit hook HOST", if shell text runs that for this host.
func (h *Host) hookArguments(text string) (args []string, ok bool) {
	for _, c := range shell.Analyze(text, "", nil).Commands {
		if len(c.Words) < 3 || c.Words[1] != "hook" || shell.Program(c.Words[0]) != "ambit" && !isSelf(c.Words[0]) {
			continue
		}
		if named, err := FindHost(c.Words[2]); err == nil && named.Name == h.Name {
			return c.Words[3:], true
		}
	}
	return nil, false
}

func sameButForFolders(a, b []string) bool {
	return slices.EqualFunc(a, b, func(a, b string) bool { return path.Base(a) == path.Base(b) })
}

func (h *Host) hooksEveryServer(settings rawjson.Object) bool {
	at, _ := h.installed(settings, cursorMCP, func([]string) bool { return true })
	return at != ""
}

func objectsIn(list jsontext.Value) (objects []rawjson.Object) {
	elements, _ := rawjson.Elements(list)
	for _, element := range elements {
		objects = append(objects, rawjson.Member{Value: element}.Object())
	}
	return objects
}
