package setup

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ambit-gate/ambit/internal/agentid"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/source"
)

// agentName is the agent that init writes.
const agentName = "assistant"

const (
	preamble = `# A call runs only if both the person's role and the agent's profile allow it.
# An edit applies to the next call. Try one with: ambit explain --agent assistant TOOL

user: %[1]s # who local commands run as
principals:
  %[1]s: [owner]
roles:
  %[2]s

agents:
  %[3]s

# Each tool's action and risk is a draft: check them. What is not listed here is denied.
# A tool that no longer matches its pin is hidden until you review it with: ambit pin
upstreams:
`
	ownerRole = `owner: {allow: {"*": [READ, WRITE, EXECUTE, SEND]}} # the most that any agent of yours can do`
	assistant = agentName + `:
  tools: ["*"]
  resources: ["*"]
  prompts: ["*"]
  categories: [READ] # add WRITE, EXECUTE or SEND to allow more...
  max_risk: low # ...and raise this to medium or high`
)

// LocalUser returns the name of whoever runs the program, as a principal.
func LocalUser() string {
	name := cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"))
	// Every command gets here, and the look-up may go to a directory server.
	if name == "" {
		if current, err := user.Current(); err == nil {
			name = current.Username
		}
	}
	if name == agentName || agentid.Check(name) != nil || strings.ContainsAny(name, "$:") {
		return "me"
	}
	return name
}

// text returns the config with the servers in it.
func (r *run) text(added []*addition) ([]byte, error) {
	var edits []source.Edit
	text := r.old
	if r.before == nil {
		if text = bytes.Clone(text); len(text) > 0 {
			text = append(text, '\n')
		}
		text = fmt.Appendf(text, preamble, source.Scalar(r.User), ownerRole, strings.ReplaceAll(assistant, "\n", "\n  "))
	} else if len(added) > 0 {
		edits = r.missingCaller()
	}
	for _, a := range added {
		edits = append(edits, source.Edit{At: "/upstreams", Member: r.block(a)})
	}
	// One at a time, since an edit may make the mapping that the next goes into.
	for _, edit := range edits {
		var err error
		if text, err = source.Apply(r.Config, text, edit); err != nil {
			return nil, fmt.Errorf("%w\nThis was to go under %s:\n%s", err, edit.At.LastToken(), edit.Member)
		}
	}
	return text, nil
}

// missingCaller adds the agent and the user to a config that lacks them, unless it serves other people.
func (r *run) missingCaller() (edits []source.Edit) {
	cfg := r.before
	if len(cfg.Issuers) > 0 || cfg.Suppliers.Roles != nil || cfg.Suppliers.Capabilities != nil {
		return nil
	}
	if _, ok := cfg.Agents[agentName]; !ok {
		edits = append(edits, source.Edit{At: "/agents", Member: assistant})
	}
	if len(cfg.Principals)+len(cfg.Roles) == 0 {
		edits = append(edits,
			source.Edit{Member: "user: " + source.Scalar(r.User)},
			source.Edit{At: "/principals", Member: source.Scalar(r.User) + ": [owner]"},
			source.Edit{At: "/roles", Member: ownerRole})
	}
	return edits
}

// block returns an upstream's entry, with as much as is known of it.
func (r *run) block(a *addition) string {
	lines := a.address(filepath.Dir(r.report.Config))
	if a.prefix != "" {
		lines = append(lines, "prefix: "+source.Scalar(a.prefix)+" # another server has some of the same names")
	}
	for i, kind := range config.Kinds {
		if len(a.lines[kind]) == 0 {
			continue
		}
		heading := string(kind) + "s:"
		if i == 0 && a.known != "" {
			heading += " # as Ambit ships them for " + a.known
		}
		lines = append(lines, heading)
		for _, line := range a.lines[kind] {
			lines = append(lines, "  "+line.String())
		}
	}
	return source.Scalar(a.Name) + ":\n  " + strings.Join(lines, "\n  ") + "\n"
}

// writtenServers returns the config's upstreams as its text has them, with no variable expanded.
func (r *run) writtenServers() (servers []*Server) {
	if r.before == nil {
		return nil
	}
	var written struct {
		Upstreams map[string]struct {
			Command []any          `json:"command"`
			URL     string         `json:"url"`
			Env     map[string]any `json:"env"`
			Headers map[string]any `json:"headers"`
		} `json:"upstreams"`
	}
	if file, err := source.Read(r.Config, r.old); err == nil {
		_ = json.Unmarshal(file.JSON, &written) // It has loaded, so it has this shape.
	}
	asText := func(values map[string]any) map[string]string {
		texts := map[string]string{}
		for key, value := range values {
			texts[key] = fmt.Sprint(value)
		}
		return texts
	}
	for _, u := range r.before.Upstreams {
		entry := written.Upstreams[u.Name]
		s := &Server{Name: u.Name, Dir: u.Dir, URL: entry.URL, Env: asText(entry.Env), Headers: asText(entry.Headers)}
		for _, word := range entry.Command {
			s.Command = append(s.Command, fmt.Sprint(word))
		}
		servers = append(servers, s)
	}
	return servers
}
