package scope

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/commandset"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

const fedOperands = "it gives a command operands that cannot be known without running it"

type commandRule struct {
	// written is allow and sets as the scope has them.
	written          []words
	allow, except    []words
	sets             []commandset.Set
	env              []string
	writes, readOnly globs
	// paths is nil if operands are not bounded.
	paths globs
	base  string
}

// words are the start of a command, or words that it must not hold.
type words []string

func (w words) String() string { return strings.Join(w, " ") }

func (w words) namesSet() bool { return len(w) > 0 && strings.HasPrefix(w[0], "@") }

func parseWords(text string) (words, error) {
	w, err := shell.Split(text)
	if err == nil && len(w) == 0 {
		err = errors.New("expected a command")
	}
	return w, err
}

func (p *parser) commandRule(n node, keys rawjson.Object) *commandRule {
	r := &commandRule{written: each(p, n, parseWords), base: p.base(n, keys)}
	for i, w := range r.written {
		if !w.namesSet() {
			r.allow = append(r.allow, w)
		} else if set, err := commandset.Find(w.String()); err != nil {
			p.fail(source.Element(n.at(), i), "%w", err)
		} else {
			r.sets = append(r.sets, set)
		}
	}
	if n, ok := option(n, keys, "except"); ok {
		r.except = each(p, n, parseWords)
		if i := slices.IndexFunc(r.except, words.namesSet); i >= 0 {
			p.fail(source.Element(n.at(), i), "a command set can only allow; list the commands to except")
		}
	}
	if n, ok := option(n, keys, "read_only"); ok {
		r.readOnly = each(p, n, parseDenyingGlob)
	}
	if n, ok := option(n, keys, "env"); ok {
		r.env = p.texts(n)
	}
	if n, ok := option(n, keys, "writes"); ok {
		r.writes = each(p, n, parseGlob)
	}
	if n, ok := option(n, keys, "paths"); ok {
		r.paths = each(p, n, parseGlob)
	}
	return r
}

func (r *commandRule) possible() bool { return len(r.written) > 0 }

func (r *commandRule) refuse(text string, j *judge) string {
	root, dir := j.anchors(r.base)
	for _, dir := range j.workdirs(dir) {
		if why := r.refuseScript(j.call.analyze(text, dir), root, j); why != "" {
			return why
		}
	}
	return ""
}

func (r *commandRule) refuseScript(script *shell.Script, root string, j *judge) string {
	for _, c := range script.Commands {
		if why := r.refuseCommand(c); why != "" && !strings.Contains(c.Words[0], shell.Unknown) {
			return why
		}
	}
	if script.Doubt != "" {
		return "cannot be judged: " + script.Doubt
	}
	if script.Foreseen && r.sets == nil {
		return "cannot be judged: a word in it cannot be known without running it"
	}
	if len(script.Commands)+len(script.Sets)+len(script.Operands) == 0 {
		return "is not a command"
	}
	for _, name := range script.Sets {
		if !r.letsSet(script, name) {
			return fmt.Sprintf("sets the variable %q, which the scope does not allow", clip(name))
		}
	}
	for _, o := range script.Operands {
		if o.Redirect && !j.operandWithin(r.writes, root, o) {
			return "redirects to a file outside those allowed (" + listed(r.writes) + ")"
		}
	}
	if why := r.refuseChanges(script, root, j); why != "" || r.paths == nil {
		return why
	}
	return r.refuseOperands(script, root, j)
}

func (r *commandRule) letsSet(script *shell.Script, variable string) bool {
	return slices.ContainsFunc(r.env, func(allowed string) bool { return pattern.Match(allowed, variable) }) ||
		slices.ContainsFunc(r.sets, func(s commandset.Set) bool { return s.LetsSet(script, variable) })
}

func (r *commandRule) refuseChanges(script *shell.Script, root string, j *judge) string {
	if len(r.readOnly) == 0 {
		return ""
	}
	if slices.ContainsFunc(script.Commands, func(c *shell.Command) bool { return c.Fed }) {
		return "cannot be judged: " + fedOperands
	}
	bans, room := j.bans(r.readOnly, root, true), maxSwept
	for _, o := range script.Operands {
		if o.Use == shell.Read || o.Kind == shell.Text {
			continue
		}
		p, _ := j.locate(o.Dir, operandPath(o))
		g, ok := j.banned(bans, p)
		ok = ok && (o.Kind == shell.File || o.Use == shell.Remove || j.plausible(o))
		if !ok && o.Use == shell.Remove && o.Kind == shell.File && p.exists {
			g, ok = j.removalTakes(&o, p.text, bans, &room)
		}
		if ok {
			return "could change a read-only path (" + clip(g.source) + ")"
		}
	}
	return ""
}

func (r *commandRule) refuseCommand(c *shell.Command) string {
	for _, except := range r.except {
		if c.Holds(except) {
			return fmt.Sprintf("runs %q, which the scope excepts", except)
		}
		if c.Fed && c.Holds(except[:1]) {
			return fmt.Sprintf("gives %q words that cannot be known without running it", except[0])
		}
	}
	start := clip(words(c.Words[:min(len(c.Words), 2)]).String())
	switch {
	case r.spelt(c) > 0, slices.ContainsFunc(r.sets, func(s commandset.Set) bool { return s.Allows(c) }):
		return ""
	case r.sets != nil:
		// A set may allow the same command with other options.
		return fmt.Sprintf("runs %q in a way that is not among the allowed commands (%s)", start, listed(r.written))
	}
	return fmt.Sprintf("runs %q, which starts with none of the allowed commands (%s)", start, listed(r.written))
}

// spelt returns how many of a command's first words a rule spells out, or 0 if
// none allows it. A rule such as "sudo apt update" also allows the inner command.
func (r *commandRule) spelt(c *shell.Command) (most int) {
	for skipped := 0; c != nil; c, skipped = c.Outer, skipped+c.At {
		for _, rule := range r.allow {
			if len(rule)-skipped > most && c.StartsWith(rule) {
				most = len(rule) - skipped
			}
		}
	}
	return most
}

func (r *commandRule) refuseOperands(script *shell.Script, root string, j *judge) string {
	allowed := " outside the allowed paths (" + listed(r.paths) + ")"
	room := maxSwept
	for _, c := range script.Commands {
		if c.Fed {
			return "cannot be judged: " + fedOperands
		}
		// Many commands act on the folder that they run in, with no operand.
		if c.Words[0] != "cd" && j.folder(c.Dir) != j.folder(root) && !j.operandWithin(r.paths, root, shell.Operand{Text: ".", Dir: c.Dir}) {
			return "runs in a folder" + allowed
		}
		if j.sweepLeaves(c, r.paths, root, &room) {
			return "follows a link that leads" + allowed
		}
	}
	for _, o := range script.Operands {
		if o.Redirect || o.Kind == shell.Text || isStream(o.Text) || j.operandWithin(r.paths, root, o) {
			continue
		}
		spelt := o.Command != nil && o.Index < r.spelt(o.Command)
		if !spelt && (o.Kind == shell.File || j.plausible(o)) {
			return fmt.Sprintf("names %q, which is%s", clip(strings.ReplaceAll(o.Text, shell.Unknown, "?")), allowed)
		}
	}
	return ""
}

func (l *locator) operandWithin(gs globs, root string, o shell.Operand) bool {
	name := operandPath(o)
	if len(name) > maxPathLength {
		// Only a tool that cleans a path before it opens it could use one so long.
		if name = shell.Clean(name); len(name) > maxPathLength {
			return !o.Redirect
		}
	}
	p, err := l.locate(o.Dir, name)
	return err == nil && l.allows(gs, root, p)
}

func operandPath(o shell.Operand) string {
	if isFileURI(o.Text) {
		return fromFileURI(o.Text)
	}
	if usesBackslash(o.Text) {
		return slashed(o.Text)
	}
	// No shell or program takes "~ and more" for a home folder.
	if strings.HasPrefix(o.Text, "~ ") {
		return "./" + o.Text
	}
	return o.Text
}

// plausible reports whether an operand that may be no path at all, such as
// grep's /api/users, names a file that exists or could be made.
func (l *locator) plausible(o shell.Operand) bool {
	if l.call.Disk == nil {
		return !strings.ContainsAny(o.Text, " \n")
	}
	p, err := l.locate(o.Dir, operandPath(o))
	if err != nil || p.exists || !l.isAbs(p.text) {
		// A search for "//" is not one in the top folder.
		return p.text != "/" || o.Text == "/"
	}
	parent, err := l.locate("", path.Dir(p.text))
	return err != nil || parent.exists && parent.text != "/"
}

func isStream(name string) bool {
	return slices.Contains([]string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/63"}, name)
}

// workdirs returns the folders that a command may start in. An argument such as
// cwd moves it, but unless the scope names that argument the tool may ignore it.
func (j *judge) workdirs(dir string) []string {
	dirs, vouched := j.movedFrom(dir), false
	for _, m := range j.call.Args {
		named := j.scope.args.find(m.Name) != nil || j.entry != nil && j.entry.args.find(m.Name) != nil
		vouched = vouched || named && isWorkdirKey(m.Name)
	}
	if vouched && dirs != nil {
		return dirs
	}
	return append(dirs, dir)
}
