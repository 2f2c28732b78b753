package setup

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ambit-gate/ambit/internal/pattern"
)

// bareAddress matches a URL that lacks its scheme, such as localhost:8000 or example.com/mcp.
var bareAddress = pattern.Lazy(`^\w[\w.-]*(:\d+(/|$)|\.[a-z]+/)`)

// Given returns the server that a command line names: words are a URL or a command,
// each of headers is "Name: value", and each of env is NAME or NAME=value.
func Given(name string, words, headers, env []string) (s *Server, err error) {
	s = &Server{Name: name, Env: map[string]string{}, Headers: map[string]string{}}
	if first := strings.ToLower(words[0]); strings.HasPrefix(first, "http://") || strings.HasPrefix(first, "https://") {
		if s.URL = words[0]; len(words) > 1 {
			return nil, errors.New("give one URL, and nothing after it")
		}
	} else if _, missing := os.Stat(words[0]); missing != nil && bareAddress().MatchString(first) {
		return nil, errors.New("an address must start with http:// or https://")
	} else if s.Dir, err = os.Getwd(); err != nil {
		return nil, err
	} else if len(words) == 1 {
		s.Command = commandWords(words[0], s.Dir)
	} else {
		s.Command = words
	}
	for _, header := range headers {
		key, value, ok := strings.Cut(header, ":")
		if value = strings.TrimSpace(value); !ok || value == "" || strings.EqualFold(value, "bearer") {
			return nil, errors.New(`--header takes "Name: value"; if the value is a variable, is it set?`)
		}
		s.Headers[strings.TrimSpace(key)] = value
	}
	for _, setting := range env {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			if _, set := os.LookupEnv(key); !set {
				return nil, fmt.Errorf("--env %s: the variable is not set", mask(key))
			}
			value = "${" + key + "}"
		}
		s.Env[key] = value
	}
	return s, nil
}
