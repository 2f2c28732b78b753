package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// redirects notes the files that a statement opens. It returns the text of its
// standard input, if the script itself holds that.
func (a *analysis) redirects(redirects []*syntax.Redirect, dir string) (input *string) {
	for _, r := range redirects {
		if r.N != nil && !isNumber(r.N.Value) {
			a.Sets = append(a.Sets, strings.Trim(r.N.Value, "{}"))
		}
		var text *string
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			body, quoted := quotedHeredoc(r)
			if !quoted {
				body = a.single(expand.Document, r.Hdoc, dir)
			}
			a.checkHeredocEnd(r, body)
			text = &body
		case syntax.WordHdoc:
			text = new(a.literal(r.Word, dir))
		default:
			a.open(r, dir)
		}
		if r.N != nil && r.N.Value == "0" || r.N == nil && strings.HasPrefix(r.Op.String(), "<") {
			input = text
		}
	}
	return input
}

func (a *analysis) open(r *syntax.Redirect, dir string) {
	for _, name := range a.fields(r.Word, dir) {
		descriptor := name == "-" || isNumber(strings.TrimSuffix(name, "-"))
		_, pipe := r.Word.Parts[0].(*syntax.ProcSubst)
		switch {
		case descriptor && (r.Op == syntax.DplIn || r.Op == syntax.DplOut):
		case name == "/dev/null", pipe && name == pipeName:
		case strings.HasPrefix(name, "/dev/tcp/"), strings.HasPrefix(name, "/dev/udp/"):
			a.doubt("it opens a network connection")
		case strings.HasPrefix(name, "!"):
			a.opaque("shells disagree on what >! writes to")
		case r.Op == syntax.RdrIn:
			a.operand(Operand{Text: name, Dir: dir})
		default:
			a.operand(Operand{Text: name, Dir: dir, Use: Change, Redirect: true})
		}
	}
}

// fillsIgnoreFile reports whether a statement only adds plain text to a file such as .gitignore, whose names are never opened.
func fillsIgnoreFile(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || len(call.Args) == 0 || len(stmt.Redirs) != 1 || !isOneOf(call.Args[0].Lit(), "echo printf") {
		return false
	}
	r := stmt.Redirs[0]
	return r.N == nil && r.Op == syntax.AppOut && isOneOf(r.Word.Lit(), ".gitignore .dockerignore") && !slices.ContainsFunc(call.Args, runsCommands)
}

// checkHeredocEnd doubts a body that Bash may end sooner than the parser did.
func (a *analysis) checkHeredocEnd(r *syntax.Redirect, body string) {
	if endsEarly(r, body) {
		a.opaque("shells disagree on where a here-document in it ends")
	}
}

// endsEarly finds a line such as "EOF)", which ends a body inside a substitution,
// or the delimiter itself, put together from continued lines.
func endsEarly(r *syntax.Redirect, body string) bool {
	delimiter, err := expand.Literal(&expand.Config{}, r.Word)
	if err != nil {
		return true
	}
	delimiter = strings.ReplaceAll(delimiter, `\`, "")
	for line := range strings.Lines(body) {
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if rest, ok := strings.CutPrefix(line, delimiter); ok && (rest == "\n" || strings.Contains(rest, ")")) {
			return true
		}
	}
	return false
}

// quotedHeredoc returns the body of a here-document in which nothing expands.
func quotedHeredoc(r *syntax.Redirect) (body string, ok bool) {
	if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc {
		return "", false
	}
	if plain := r.Word.Lit(); plain != "" && !strings.Contains(plain, `\`) {
		return "", false
	}
	if r.Hdoc == nil {
		return "", true
	}
	body = r.Hdoc.Lit()
	if body == "" && len(r.Hdoc.Parts) > 1 {
		return "", false
	}
	if r.Op == syntax.Hdoc {
		return body, true
	}
	var stripped strings.Builder
	for line := range strings.Lines(body) {
		stripped.WriteString(strings.TrimLeft(line, "\t"))
	}
	return stripped.String(), true
}

// catOfHeredoc returns the text of $(cat <<'EOF' ... EOF), the usual way to pass many lines.
func catOfHeredoc(subst *syntax.CmdSubst) (string, bool) {
	if subst.Backquotes || subst.TempFile || subst.ReplyVar || len(subst.Stmts) != 1 {
		return "", false
	}
	stmt := subst.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || len(call.Args) != 1 || call.Args[0].Lit() != "cat" ||
		len(stmt.Redirs) != 1 || stmt.Redirs[0].N != nil || stmt.Background {
		return "", false
	}
	body, ok := quotedHeredoc(stmt.Redirs[0])
	return body, ok && !endsEarly(stmt.Redirs[0], body)
}
