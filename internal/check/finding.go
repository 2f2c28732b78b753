package check

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
)

// A Severity says how much a finding matters.
type Severity string

// An error denies what was meant to pass, or loses a rule. A warning is likely
// a mistake. A note is only for information, and leaves a check clean.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A Code names a kind of finding. Codes are stable, and docs/check.md lists them.
type Code string

// The kinds of finding.
const (
	codeUpstreamDown      Code = "upstream-down"
	codeNotChecked        Code = "not-checked"
	codeToolUndeclared    Code = "tool-undeclared"
	codeToolChanged       Code = "tool-changed"
	codeNameCollision     Code = "name-collision"
	codeUnknownName       Code = "unknown-name"
	codeUnknownArgument   Code = "unknown-argument"
	codeScopeInvalid      Code = "scope-invalid"
	codeNeverPasses       Code = "never-passes"
	codeOutOfReach        Code = "out-of-reach"
	codeAgentIdle         Code = "agent-can-do-nothing"
	codeRoleIdle          Code = "role-grants-nothing"
	codeScopeIdle         Code = "scope-allows-nothing"
	codeNotEnforced       Code = "not-enforced"
	codeReadToolWrites    Code = "read-tool-writes"
	codeFromWritable      Code = "from-writable"
	codeUnrestrictedShell Code = "unrestricted-shell"
	codeReadAndSend       Code = "read-and-send"
)

// A Finding is one thing to look at.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Message  string   `json:"message"`
	// Fix says what to do about it.
	Fix string `json:"fix"`
}

// A Report holds the findings, in the order of their files and lines.
type Report struct {
	// OK is set if there is no error and no warning.
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
	// Notes are kept apart, so that a clean check has no findings.
	Notes []Finding `json:"notes"`
	// Ignored counts the findings that a comment on their line accepts.
	Ignored int `json:"ignored"`
}

// A place is a line of a file, whose name starts at the working directory.
type place struct {
	file string
	line int
}

// placeOf reads "name:line", whose name starts at dir.
func placeOf(dir, position string) place {
	colon := max(strings.LastIndexByte(position, ':'), 0)
	line, _ := strconv.Atoi(strings.TrimPrefix(position[colon:], ":"))
	if filepath.IsAbs(position) {
		dir = ""
	}
	return place{filepath.Join(dir, position[:colon]), line}
}

func (c *checker) add(at place, severity Severity, code Code, message, fix string) {
	c.found[Finding{at.file, at.line, severity, code, message, fix}] = true
}

// ignoreMark starts a comment that accepts findings on its line, by their codes.
const ignoreMark = "# check: ignore "

func (c *checker) report() *Report {
	r, lines := &Report{}, map[string][]string{}
	for f := range c.found {
		if lines[f.File] == nil {
			// A file that cannot be read again accepts nothing.
			data, _ := os.ReadFile(f.File)
			data, _ = source.Text(f.File, data)
			lines[f.File] = strings.Split("\n"+string(data), "\n")
		}
		var codes string
		if f.Line < len(lines[f.File]) {
			_, codes, _ = strings.Cut(lines[f.File][f.Line], ignoreMark)
		}
		switch {
		case slices.Contains(strings.Fields(strings.ReplaceAll(codes, ",", " ")), string(f.Code)):
			r.Ignored++
		case f.Severity == Note:
			r.Notes = append(r.Notes, f)
		default:
			r.Findings = append(r.Findings, f)
		}
	}
	for _, list := range [][]Finding{r.Findings, r.Notes} {
		slices.SortFunc(list, func(a, b Finding) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
		})
	}
	r.OK = len(r.Findings) == 0
	return r
}

// Print writes the report for a person, in the form that editors link to a line.
func (r *Report) Print(w io.Writer) error {
	var out terminal.Lines
	for _, f := range slices.Concat(r.Findings, r.Notes) {
		out.Add("%s:%d: %s: %s [%s]", f.File, f.Line, f.Severity, f.Message, f.Code)
		out.Add("    %s", f.Fix)
	}
	summary := "No findings"
	if len(r.Findings) > 0 {
		summary = phrase.Count(len(r.Findings), "finding")
	}
	if r.Ignored > 0 {
		summary += fmt.Sprintf(" (%d ignored)", r.Ignored)
	}
	out.Add("%s.", summary)
	return out.Print(w)
}

// some lists the first few of many names.
func some(names []string) string {
	const most = 4
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
