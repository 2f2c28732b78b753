package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxFolders = 16

// folders are the places where the shell may be at one point of a script.
type folders []string

func (f folders) with(more ...string) folders {
	for _, dir := range more {
		if len(f) >= maxFolders {
			dir = Unknown
		}
		if !slices.Contains(f, dir) {
			f = append(slices.Clip(f), dir)
		}
	}
	return f
}

// An outcome is where the shell may be after a statement succeeds, or fails.
type outcome struct{ ok, failed folders }

func either(f folders) outcome { return outcome{f, f} }

func (o outcome) all() folders { return o.ok.with(o.failed...) }

func (o outcome) or(other outcome) outcome {
	return outcome{o.ok.with(other.ok...), o.failed.with(other.failed...)}
}

func (a *analysis) list(stmts []*syntax.Stmt, from folders) outcome {
	result := either(from)
	for _, stmt := range stmts {
		result = a.statement(stmt, result.all())
	}
	return result
}

func (a *analysis) statement(stmt *syntax.Stmt, from folders) outcome {
	if a.statements += len(from); !a.within(a.statements, maxStatements, "statements") {
		return either(from)
	}
	var result outcome
	a.printing, a.disturbed = false, a.disturbed || stmt.Background
	for _, dir := range from {
		input := a.redirects(stmt.Redirs, dir)
		opened := len(a.Operands)
		result = result.or(a.command(stmt.Cmd, dir, input))
		if fillsIgnoreFile(stmt) {
			a.Operands = a.Operands[:opened]
		}
	}
	switch {
	case stmt.Background:
		return either(from)
	case len(stmt.Redirs) > 0:
		result.failed = result.failed.with(from...)
	}
	if stmt.Negated {
		return outcome{result.failed, result.ok}
	}
	return result
}

func (a *analysis) command(cmd syntax.Command, dir string, input *string) outcome {
	here := folders{dir}
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.call(cmd, dir, input)
	case *syntax.BinaryCmd:
		return a.binary(cmd, here)
	case *syntax.Block:
		return a.list(cmd.Stmts, here)
	case *syntax.Subshell:
		a.list(cmd.Stmts, here)
	case *syntax.IfClause:
		return a.branch(cmd, here)
	case *syntax.WhileClause:
		a.disturbed = true // by an earlier turn
		return a.loop(slices.Concat(cmd.Cond, cmd.Do), here)
	case *syntax.ForClause:
		return a.forLoop(cmd, dir)
	case *syntax.CaseClause:
		a.literal(cmd.Word, dir)
		for _, item := range cmd.Items {
			for _, pattern := range item.Patterns {
				a.literal(pattern, dir)
			}
			here = here.with(a.list(item.Stmts, here).all()...)
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.statement(cmd.Stmt, here)
		}
	case *syntax.DeclClause:
		a.declare(cmd, dir)
	case *syntax.TestClause:
		a.test(cmd.X, dir)
	case *syntax.FuncDecl:
		a.doubt("it defines a function, which can stand in for any command")
		return a.loop([]*syntax.Stmt{cmd.Body}, here)
	default:
		a.doubt("it uses arithmetic or a coprocess, which can set any variable")
		a.search(cmd, dir)
	}
	return either(here)
}

func (a *analysis) binary(cmd *syntax.BinaryCmd, from folders) outcome {
	before := len(a.Commands)
	first := a.statement(cmd.X, from)
	switch cmd.Op {
	case syntax.AndStmt:
		return a.follow(cmd.Y, first.ok, from).or(outcome{failed: first.failed})
	case syntax.OrStmt:
		return a.follow(cmd.Y, first.failed, from).or(outcome{ok: first.ok})
	default:
		if cmd.Op == syntax.Pipe && !a.disturbed && len(a.Commands) == before+1 && simple(cmd.X) != nil && a.Commands[before].Words[0] == "find" && takesNames(cmd.Y) {
			a.piped = a.Commands[before]
			defer func() { a.piped = nil }()
		}
		// Zsh runs the end of a pipeline in the shell itself. Bash does not.
		return either(from.with(a.statement(cmd.Y, from).all()...))
	}
}

// follow reads the right side of && or ||. One that cannot be reached is judged all the same.
func (a *analysis) follow(stmt *syntax.Stmt, from, before folders) outcome {
	if len(from) == 0 {
		a.statement(stmt, before)
		return outcome{}
	}
	return a.statement(stmt, from)
}

func (a *analysis) branch(clause *syntax.IfClause, from folders) outcome {
	tested := a.list(clause.Cond, from).all()
	after := a.list(clause.Then, tested).all()
	if clause.Else == nil {
		return either(after.with(tested...))
	}
	if a.statements++; !a.within(a.statements, maxStatements, "statements") {
		return either(after)
	}
	return either(after.with(a.branch(clause.Else, tested).all()...))
}

// loop gives up on knowing the folder if a turn of the loop changes it.
func (a *analysis) loop(body []*syntax.Stmt, from folders) outcome {
	after := from.with(a.list(body, from).all()...)
	if len(after) > len(from) {
		after = after.with(Unknown)
		a.list(body, after[len(from):])
	}
	return either(after)
}

// search finds the commands inside a node that is not otherwise understood.
func (a *analysis) search(node syntax.Node, dir string) {
	syntax.Walk(node, func(n syntax.Node) bool {
		stmt, ok := n.(*syntax.Stmt)
		if ok {
			a.statement(stmt, folders{dir})
		}
		return !ok
	})
}

// changeDir follows cd, pushd and popd.
func (a *analysis) changeDir(c *Command) outcome {
	here := folders{c.Dir}
	args := c.Words[1:]
	for len(args) > 0 && slices.Contains([]string{"-L", "-P", "-e", "--"}, args[0]) {
		args = args[1:]
	}
	if len(args) == 0 && c.Words[0] == "cd" {
		args = []string{a.home()}
		a.operand(Operand{Text: args[0], Dir: c.Dir})
	}
	if len(args) != 1 || c.Words[0] == "popd" || strings.IndexAny(args[0], "-+") == 0 {
		a.operand(Operand{Text: Unknown, Dir: c.Dir})
		return outcome{folders{Unknown}, here}
	}
	target := Join(c.Dir, args[0])
	if strings.Contains(target, Unknown) || strings.HasPrefix(target, "~") {
		return outcome{folders{target}, here}
	}
	result := outcome{folders{path.Clean(target)}, here}
	if a.disk == nil || !IsAbs(target) {
		return result
	}
	// A shell applies ".." to the text of the path, or else to where its links lead.
	logical, _, _ := a.disk.Resolve("", result.ok[0])
	if physical, _, err := a.disk.Resolve("", target); err == nil && physical != logical {
		result.ok = result.ok.with(physical)
	} else if _, err := a.disk.ReadDir(target + "/."); err == nil && !a.disturbed && len(c.Words) == 2 && c.Words[0] == "cd" {
		// It cannot fail. Shells differ in options and in pushd, and the "." takes the right to enter.
		result.failed = nil
	}
	return result
}
