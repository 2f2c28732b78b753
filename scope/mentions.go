package scope

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/commandset"
	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/rawjson"
)

// A mention is a place that a call's arguments could name.
type mention struct {
	place
	// key is the nearest object key above the string.
	key string
	// operand is set where the string is part of shell text.
	operand *shell.Operand
}

// A search goes through every string in a call's arguments, for [Guard] and for
// protect. Each of its functions returns what is wrong, or "".
type search struct {
	*locator
	// dirs are the folders in which a relative path may start, with "" for one that is not known.
	dirs []string
	// commands names the arguments that a rule says are shell text.
	commands []string
	mention  func(mention) string
	script   func(script *shell.Script, text, key string) string

	// program is the command that a separate list of arguments belongs to, or "".
	program string
	// cleared holds keys and strings that were found harmless as paths, since records repeat them.
	cleared map[[2]string]bool
}

// maxCleared is how many of those a search remembers.
const maxCleared = 4096

func (l *locator) startingPoints(more []string) []string {
	var dirs []string
	for _, dir := range slices.Concat([]string{l.cwd()}, l.call.Bases, more) {
		if dir = filepath.ToSlash(dir); dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	if dirs == nil {
		dirs = []string{""}
	}
	// An argument such as cwd adds a folder. It takes none away, as the tool may ignore it.
	for _, dir := range dirs {
		dirs = append(dirs, l.movedFrom(dir)...)
	}
	return dirs
}

func (s *search) run() *fault {
	if i := slices.IndexFunc(s.call.Args, func(m rawjson.Member) bool { return isCommandKey(m.Name) }); i >= 0 {
		s.program, _ = rawjson.Text(s.call.Args[i].Value)
	}
	if s.call.NotATool && isFileURI(s.call.Name) {
		if why := s.text("uri", s.call.Name); why != "" {
			return &fault{names: []string{"uri"}, why: why}
		}
	}
	for _, m := range s.call.Args {
		if why := s.value(m.Name, m.Value); why != "" {
			return &fault{names: []string{m.Name}, why: why}
		}
	}
	return nil
}

func (s *search) value(key string, v jsontext.Value) string {
	switch v.Kind() {
	case '"':
		if isProseKey(key) && bytes.IndexByte(v, ' ') > 1 && v[1] != '/' && !slices.Contains(s.commands, key) {
			return ""
		}
		text, _ := rawjson.Text(v)
		return s.text(key, text)
	case '{', '[':
		return s.nested(key, jsontext.NewDecoder(bytes.NewBuffer(v), jsontext.AllowInvalidUTF8(true)))
	}
	return ""
}

// nested reads the next value from dec, in one pass however deep it is.
func (s *search) nested(key string, dec *jsontext.Decoder) (why string) {
	const unreadable = "is not valid JSON"
	kind := dec.PeekKind()
	if kind != '{' && kind != '[' {
		v, err := dec.ReadValue()
		if err != nil {
			return unreadable
		}
		return s.value(key, v)
	}
	if _, err := dec.ReadToken(); err != nil {
		return unreadable
	}
	var argv []string
	for why == "" && dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		if kind == '[' && (dec.PeekKind() != '"' || !s.isArgv(key)) {
			why = s.nested(key, dec)
			continue
		}
		token, err := dec.ReadToken()
		if err != nil {
			return unreadable
		}
		if text := token.String(); kind == '[' {
			argv = append(argv, text)
		} else if why = s.path(key, text); why == "" {
			why = s.nested(text, dec)
		}
	}
	if why != "" {
		return why
	}
	if _, err := dec.ReadToken(); err != nil {
		return unreadable
	}
	return s.argv(key, argv)
}

func (s *search) isCommand(key string) bool {
	return isCommandKey(key) || slices.Contains(s.commands, key)
}

func (s *search) isArgv(key string) bool {
	return s.isCommand(key) || s.call.Category == "EXECUTE" && !isProseKey(key)
}

// argv reads a list as the words of one command or, if it starts with more than a word, as several commands.
func (s *search) argv(key string, list []string) string {
	if len(list) == 0 {
		return ""
	}
	several := strings.ContainsFunc(list[0], unicode.IsSpace) || strings.HasSuffix(key, "commands") || slices.Contains(s.commands, key)
	if !s.isCommand(key) {
		if s.program != "" && len(s.program) <= maxPathLength {
			list = slices.Concat(strings.Fields(s.program), list)
		} else if why := s.path(key, list[0]); why != "" {
			return why
		}
	}
	why := s.shell(key, strings.Join(list, " "), func(dir string) *shell.Script { return shell.AnalyzeArgv(list, dir, s.call.Disk) })
	for i := 0; several && why == "" && i < len(list); i++ {
		why = s.text(key, list[i])
	}
	return why
}

func (s *search) text(key, text string) string {
	if !s.isCommand(key) {
		if why := s.path(key, text); why != "" || !s.isArgv(key) || !strings.ContainsFunc(text, unicode.IsSpace) {
			return why
		}
	}
	return s.shell(key, text, func(dir string) *shell.Script { return s.call.analyze(text, dir) })
}

func (s *search) shell(key, text string, analyze func(dir string) *shell.Script) string {
	for _, dir := range s.dirs {
		script := analyze(dir)
		if why := s.script(script, text, key); why != "" {
			return why
		}
		operands := slices.Clip(script.Operands)
		if script.Opaque {
			// With commands unseen, any word could be an operand of anything.
			for _, word := range slices.Compact(slices.Sorted(slices.Values(looseWords(text)))) {
				operands = append(operands, shell.Operand{Text: word, Dir: dir, Use: shell.Change})
			}
		}
		for i := range operands {
			if why := s.operand(key, &operands[i]); why != "" {
				return why
			}
		}
	}
	return ""
}

func looseWords(text string) []string {
	text = strings.NewReplacer(`'`, "", `"`, "").Replace(text)
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|<>()[]`=,\x00", r) })
}

func (s *search) operand(key string, o *shell.Operand) string {
	prose := o.Kind != shell.File && strings.ContainsFunc(o.Text, unicode.IsSpace)
	// A pattern, a message or the text of echo is taken for a name only if a file has it.
	text := s.call.Disk != nil && (o.Kind >= shell.Pattern || o.Kind == shell.Maybe && o.Command != nil && commandset.OpensOnlyOperands(o.Command))
	return s.locateAll(o.Dir, operandPath(*o), func(p place) string {
		if (prose || text) && !p.exists {
			return ""
		}
		return s.mention(mention{p, key, o})
	})
}

// path reads a whole string as a path.
func (s *search) path(key, text string) string {
	if isProseKey(key) && strings.ContainsFunc(text, unicode.IsSpace) && (text[0] != '/' || strings.Contains(text, "\n")) {
		return ""
	}
	if len(text) > maxPathLength && !shrinks(text) || s.cleared[[2]string{key, text}] {
		return ""
	}
	for _, name := range readings(text) {
		for _, dir := range s.dirs {
			if why := s.locateAll(dir, name, func(p place) string { return s.mention(mention{place: p, key: key}) }); why != "" {
				return why
			}
			if s.isAbs(name) {
				break
			}
		}
	}
	if s.cleared == nil {
		s.cleared = map[[2]string]bool{}
	}
	if len(s.cleared) < maxCleared {
		s.cleared[[2]string{key, text}] = true
	}
	return ""
}

// shrinks reports whether trimming or cleaning could turn a long text into a path.
func shrinks(text string) bool {
	if len(trimmed(text)) <= maxPathLength || isFileURI(text) {
		return true
	}
	text = unescaped(text)
	// Without "..", cleaning removes only dots and slashes.
	removable := strings.Count(text, "/") + strings.Count(text, `\`) + strings.Count(text, ".")
	return len(text)-removable <= maxPathLength || strings.Contains(text, "/../") || strings.Contains(text, `..\`) || strings.HasSuffix(text, "/..")
}

func (s *search) locateAll(dir, name string, visit func(place) string) string {
	if len(name) > maxPathLength {
		if name = shell.Clean(name); len(name) > maxPathLength {
			return ""
		}
	}
	// Text of several lines is a file's content, but its start may still lead into a folder.
	if short := shell.Clean(name); strings.Contains(short, "\n") {
		first, _, _ := strings.Cut(short, "\n")
		if name = path.Dir(first); name == "." || name == "/" {
			return ""
		}
	}
	if strings.HasPrefix(name, "~") || strings.HasPrefix(name, "$") {
		if why := s.locateOne(dir, "./"+name, visit); why != "" {
			return why
		}
	}
	return s.locateOne(dir, s.expandHome(name), visit)
}

func (s *search) locateOne(dir, name string, visit func(place) string) string {
	p, err := s.locate(dir, name)
	// Nothing is named behind a folder that this user may not enter.
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return "names a path that cannot be followed to its end"
	}
	return visit(p)
}
