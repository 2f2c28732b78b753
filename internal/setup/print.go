package setup

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/policy"
)

const lineWidth = 96

// addList adds names with commas between, on as few indented lines as will do.
func addList(out *terminal.Lines, names []string) {
	line := ""
	for _, name := range names {
		if line != "" && len(line)+len(name) > lineWidth {
			out.Add("    %s", strings.TrimSpace(line))
			line = ""
		}
		line += name + ", "
	}
	out.Add("    %s", strings.TrimSuffix(line, ", "))
}

// Print writes the report for a person.
func (r *Report) Print(w io.Writer) error {
	out := new(terminal.Lines)
	if r.Created {
		out.Add("Wrote %s.", r.asNamed)
	} else if len(r.Added) > 0 {
		out.Add("Added to %s.", r.asNamed)
	}
	for _, name := range r.Present {
		out.Add("%s has this server already, as %s. To see what changed since: %s", r.asNamed, name, r.command("pin"))
	}
	var hidden []Item
	for _, added := range r.Added {
		hidden = append(hidden, r.printAdded(out, &added)...)
	}
	if len(r.Skipped)+len(r.Warnings) > 0 {
		out.Add("")
	}
	for _, skipped := range r.Skipped {
		out.Add("Skipped %s: %s", skipped.Name, skipped.Reason)
	}
	for _, warning := range r.Warnings {
		out.Add("Warning: %s", warning)
	}
	if len(hidden) > 0 {
		out.Add("")
		out.Add("To allow more, add to the categories of agent %s and raise its max_risk (%s).", r.Agent, r.agentPosition)
		out.Add("To allow one tool that only reads, change its own line to: action: view, risk: low")
	}
	r.printEntry(out)
	out.Add("")
	out.Add("Then:")
	if i := slices.IndexFunc(hidden, func(it Item) bool { return it.Kind == policy.Tool }); i >= 0 {
		out.Add("  %s   # why a call is denied", r.command(slices.Concat([]string{"explain"}, r.who, []string{hidden[i].Name})...))
	}
	out.Add("  %s   # what the agent did", r.command("audit", "tail"))
	return out.Print(w)
}

// printAdded returns what the agent cannot use.
func (r *Report) printAdded(out *terminal.Lines, added *Added) (hidden []Item) {
	heading := "Upstream " + added.Upstream
	if added.Prefix != "" {
		heading += ", with the prefix " + added.Prefix
	}
	if added.Known != "" {
		heading += ", with Ambit's own declarations for " + added.Known
	}
	out.Add("")
	out.Add("%s", heading)
	var usable, labels []string
	groups := map[string][]string{}
	for _, it := range added.Items {
		name := it.Name
		if it.Kind != policy.Tool {
			name = string(it.Kind) + " " + name
		}
		if it.Usable {
			usable = append(usable, name)
			continue
		}
		label := strings.TrimSuffix(fmt.Sprintf("%s, %s risk: %s", it.Category, it.Risk, it.Why), ": ")
		if groups[label] == nil {
			labels = append(labels, label)
		}
		groups[label], hidden = append(groups[label], name), append(hidden, it)
	}
	if len(usable) == 0 {
		out.Add("  %s can use nothing of it yet.", r.Agent)
	} else {
		out.Add("  %s can use:", r.Agent)
		addList(out, usable)
	}
	for _, label := range labels {
		out.Add("  Hidden and denied (%s):", label)
		addList(out, groups[label])
	}
	return hidden
}

func (r *Report) printEntry(out *terminal.Lines) {
	out.Add("")
	if r.from == nil {
		out.Add("Put this in your client's MCP file (Claude Desktop, Claude Code, Cursor, Gemini CLI), in place")
		out.Add("of the server's own entry, and restart the client. docs/clients.md has the other clients.")
	} else {
		out.Add("In %s, which was not changed, put this in place of these servers, and restart %s:", r.from.Path, r.from.Client)
		addList(out, r.Replaces)
	}
	entry := r.Entry.Clone()
	_ = entry.Indent(jsontext.WithIndent("  "))
	out.Add("")
	for line := range bytes.SplitSeq(terminal.SafeJSON(entry), []byte("\n")) {
		out.Add("%s", line)
	}
	if len(r.Variables) > 0 {
		out.Add("")
		out.Add("The config holds no secret. It reads these variables, in the client and in your shell:")
	}
	for _, v := range r.Variables {
		out.Add("  %s: %s", v.Name, v.advice())
	}
	if r.from == nil && len(r.Variables) > 0 {
		out.Add("Where a client does not expand variables, as in Claude Desktop, write the values into its entry.")
	}
	if r.copied {
		out.Add("")
		out.Add("What `go run` builds is temporary, so the entry runs a copy. Run init again to renew it.")
	}
}

func (v *Variable) advice() string {
	switch {
	case v.CopyFrom != "":
		return "copy it from " + v.CopyFrom
	case v.input != "":
		return "the client asks for it; keep the file's inputs"
	case v.envFile != "":
		return "the client reads it from the envFile"
	case v.optional:
		return "optional"
	}
	return "keep it set as it is now"
}

// command returns a command line for this config.
func (r *Report) command(args ...string) string {
	if r.asNamed != "ambit.yaml" {
		args = append(args, "-c", r.asNamed)
	}
	line := "ambit"
	for _, arg := range args {
		quoted, _ := syntax.Quote(arg, syntax.LangBash)
		line += " " + cmp.Or(quoted, arg)
	}
	return line
}
