package setup

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/internal/source"
)

// commandLine is the origin of a server that was not read from a file.
const commandLine = "the command line"

// A Server is one to put behind Ambit. Its texts may hold secrets, and references in any client's syntax.
type Server struct {
	// Name is made up from the address if it is empty.
	Name    string
	Command []string
	Env     map[string]string
	// Dir is where the command runs. It is absolute.
	Dir     string
	URL     string
	Headers map[string]string

	// file is the client's file that it came from, if any.
	file string
	// envFile, as that file writes it, is where the variables in fromEnvFile are.
	envFile     string
	fromEnvFile map[string]bool
}

// withoutSecrets returns the server as the config writes it, under its upstream's name.
func (s *Server) withoutSecrets(name string, vs variables) *Server {
	written := &Server{Name: name, Dir: s.Dir, Env: map[string]string{}, Headers: map[string]string{}}
	variable := func(wanted, place string) Variable {
		if s.file == "" {
			return Variable{Name: wanted, CopyFrom: commandLine}
		}
		return Variable{Name: wanted, CopyFrom: place + " of " + s.Name}
	}
	before := ""
	for i, word := range s.Command {
		v := variable(name+"_"+strings.TrimLeft(secretLabel(before, word), "-"), "argument "+strconv.Itoa(i))
		written.Command = append(written.Command, vs.write(word, func(word string) string { return maskWord(before, word) }, v, name))
		before = word
	}
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		v := variable(key, "env "+key)
		maskOf := func(value string) string { return maskSetting(key, value) }
		if s.fromEnvFile[key] {
			v.CopyFrom = key + " in the envFile of " + s.Name
			if maskOf = func(string) string { return secret.Mark }; vs[key] == nil {
				v.envFile = s.envFile
			}
		}
		written.Env[key] = vs.write(s.Env[key], maskOf, v, name)
		if carried := vs[strings.Trim(written.Env[key], "${}")]; carried != nil && carried.Name != key && s.fromEnvFile[key] {
			carried.envFile = "" // The file has it under another name.
		}
	}
	written.URL = vs.write(s.URL, mask, variable(name+"_URL_SECRET", "the url"), name)
	for _, key := range slices.Sorted(maps.Keys(s.Headers)) {
		label := strings.TrimPrefix(strings.ToLower(key), "x-")
		if label == "authorization" {
			label = "token"
		}
		written.Headers[key] = vs.write(s.Headers[key], func(value string) string { return maskHeader(key, value) }, variable(name+"_"+label, "header "+key), name)
	}
	return written
}

// secretLabel names a secret word after its flag.
func secretLabel(before, word string) string {
	if name, _, ok := strings.Cut(maskWord(before, word), "="); ok && secretName(name) && !strings.ContainsAny(name, ":/ [") {
		return name
	}
	if strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && secretName(before) {
		return before
	}
	return "secret"
}

// address returns the keys of a written server that say how to reach it, as YAML.
func (s *Server) address(configDir string) (lines []string) {
	table := func(key string, values map[string]string) {
		if len(values) > 0 {
			lines = append(lines, key+":")
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			lines = append(lines, "  "+source.Scalar(name)+": "+strconv.Quote(values[name]))
		}
	}
	if s.URL != "" {
		lines = append(lines, "url: "+strconv.Quote(s.URL))
	} else {
		words := make([]string, len(s.Command))
		for i, word := range s.Command {
			words[i] = source.Scalar(word)
		}
		if lines = append(lines, "command: ["+strings.Join(words, ", ")+"]"); s.Dir != configDir {
			lines = append(lines, "cwd: "+strconv.Quote(literal(s.Dir)))
		}
	}
	table("env", s.Env)
	table("headers", s.Headers)
	return lines
}

// sameAddress compares two written servers, whatever their variables are called.
func sameAddress(a, b *Server) bool {
	key := func(s *Server) string {
		return reference().ReplaceAllString(cmp.Or(s.URL, strings.Join(s.Command, "\x00")+"\x00"+s.Dir), "$$")
	}
	return key(a) == key(b)
}

// texts returns each of the server's values, by its place.
func (s *Server) texts() map[string]string {
	texts := map[string]string{"url": s.URL}
	for i, word := range s.Command {
		texts[strconv.Itoa(i)] = word
	}
	for key, value := range s.Env {
		texts["env "+key] = value
	}
	for key, value := range s.Headers {
		texts["header "+key] = value
	}
	return texts
}
