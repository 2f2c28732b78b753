package setup

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/secret"
)

// reference matches ${NAME}, ${NAME:-default}, ${env:NAME} and ${input:id}, and an escaped $${.
var reference = pattern.Lazy(`\$\$\{|\$\{(?:(?:env:)?([A-Za-z_]\w*)(:-[^{}]*)?|input:([^{}]+))\}`)

// A Variable is one that the config reads from Ambit's environment.
type Variable struct {
	Name string `json:"name"`
	// CopyFrom says where its value is now, if that is not the environment.
	CopyFrom string `json:"copy_from,omitempty"`

	// value is a secret that was kept out of the config, as the config would have written it.
	value string
	// input is the id under which VS Code asks for it, and envFile the file that holds it.
	input, envFile string
	optional       bool
}

// variables are those of one run: of the config as it was, and of the servers being added.
type variables map[string]*Variable

// write returns text as the config holds it. What maskOf marks in it goes into a variable of about the given name.
func (vs variables) write(text string, maskOf func(string) string, v Variable, server string) string {
	// A default is judged as the value that it stands for.
	judged := reference().ReplaceAllStringFunc(text, func(match string) string {
		if fallback := reference().FindStringSubmatch(match)[2]; fallback != "" {
			return fallback[len(":-"):]
		}
		if match == "$${" {
			return match
		}
		return "${X}"
	})
	masked := maskOf(judged)
	if masked == judged {
		return vs.translate(text)
	}
	before, after, _ := strings.Cut(masked, secret.Mark)
	if judged != text || strings.Count(masked, secret.Mark) > 1 || strings.HasSuffix(before, "$") || strings.Contains(before+after, "${") {
		before, after = "", ""
	}
	if before+after != "" && v.CopyFrom != commandLine {
		v.CopyFrom += ", only the part that the config leaves out"
	}
	v.value = variables{}.translate(text[len(before) : len(text)-len(after)])
	return before + "${" + vs.carry(v, server) + "}" + after
}

// translate writes any client's references in the config's own way, and escapes what only looks like one.
func (vs variables) translate(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range reference().FindAllStringIndex(text, -1) {
		out.WriteString(literal(text[done:at[0]]))
		done = at[1]
		parts := reference().FindStringSubmatch(text[at[0]:at[1]])
		name, fallback, input := parts[1], parts[2], parts[3]
		switch {
		case input != "":
			name = variableName(input)
			vs[name] = &Variable{Name: name, input: input}
		case name == "":
			out.WriteString(parts[0])
			continue
		}
		out.WriteString("${" + name + fallback + "}")
	}
	return out.String() + literal(text[done:])
}

func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// shortestSecret is the length below which a value could match some other text by chance.
const shortestSecret = 6

// carry returns the name of a variable that holds v's value and no other.
func (vs variables) carry(v Variable, server string) string {
	if v.CopyFrom == commandLine && len(v.value) >= 2*shortestSecret {
		// The shell has just expanded it, most likely, and the user knows it by that name.
		for _, entry := range os.Environ() {
			if name, value, _ := strings.Cut(entry, "="); value == v.value && variableName(name) == name && name != "_" && vs[name] == nil {
				return name
			}
		}
	}
	base := variableName(v.Name)
	for n := 1; ; n++ {
		switch v.Name = base; {
		case n == 2:
			v.Name = variableName(server + "_" + base)
		case n > 2:
			v.Name = fmt.Sprint(base, "_", n-1)
		}
		if other := vs[v.Name]; other != nil && other.value == v.value {
			return v.Name
		}
		if outer, set := os.LookupEnv(v.Name); vs[v.Name] == nil && (!set || outer == v.value) {
			vs[v.Name] = &v
			return v.Name
		}
	}
}

// adopt notes where the variables of a server that is in the config come from, by writing it again.
func (vs variables) adopt(inConfig, given *Server) {
	fresh := variables{}
	again := given.withoutSecrets(inConfig.Name, fresh).texts()
	for place, text := range inConfig.texts() {
		ours, theirs := reference().FindStringSubmatch(text), reference().FindStringSubmatch(again[place])
		if ours == nil || theirs == nil || vs[ours[1]] == nil || fresh[theirs[1]] == nil {
			continue
		}
		v := fresh[theirs[1]]
		if v.Name != ours[1] {
			v.envFile = ""
		}
		vs[ours[1]] = &Variable{Name: ours[1], CopyFrom: v.CopyFrom, value: v.value, input: v.input, envFile: v.envFile}
	}
}

func variableName(text string) string {
	name := strings.ToUpper(strings.ReplaceAll(slug(text), "-", "_"))
	if name == "" || name[0] <= '9' {
		return "VAR_" + name
	}
	return name
}

// lookup returns the environment with the carried values in it, and tells used of each variable that is read.
// One that is not set gets a stand-in if it is in one of the given keys of an upstream.
func (vs variables) lookup(used func(v Variable, set bool), standInKeys ...string) config.Lookup {
	return func(p jsontext.Pointer, name string, optional bool) (string, bool) {
		v := *cmp.Or(vs[name], &Variable{Name: name})
		value, set := os.LookupEnv(name)
		if v.value != "" {
			expanded, err := config.Expand(v.value, variables{}.lookup(func(Variable, bool) {}))
			value, set = expanded, err == nil
		}
		v.optional = optional
		used(v, set)
		if set || optional {
			return value, set
		}
		return config.StandIn(p, standInKeys...)
	}
}

// conceal takes the carried values out of a text that came from a server or an error.
func (vs variables) conceal(text string) string {
	for name, v := range vs {
		if value := cmp.Or(v.value, os.Getenv(name)); len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, "${"+name+"}")
		}
	}
	return text
}
