package config

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/devissuer"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/scope"
)

// manual returns the text of the README and of each page under docs/.
func manual(t *testing.T) map[string]string {
	t.Helper()
	root, pages := os.DirFS("../.."), map[string]string{}
	for _, glob := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		names, err := fs.Glob(root, glob)
		check(t, err)
		for _, name := range names {
			text, err := fs.ReadFile(root, name)
			check(t, err)
			pages[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
	}
	return pages
}

// loadExample loads a config after setting the variables and creating the files that it names.
func loadExample(t *testing.T, text string) *Config {
	t.Helper()
	for _, variable := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(text, -1) {
		switch name := variable[1]; {
		case strings.Contains(name, "DATABASE"):
			t.Setenv(name, "postgres://db.example.test/ambit")
		case strings.HasSuffix(name, "URL"):
			t.Setenv(name, "https://example.test")
		case name != "HOME":
			t.Setenv(name, "8080")
		}
	}
	file, err := source.Read("example", []byte(text))
	check(t, err)
	var named []string
	check(t, file.Rewrite(func(p jsontext.Pointer, value string) (string, error) {
		var content string
		switch {
		case p.Parent() == "/policy/files":
			content = "package ambit"
		case p == "/keys", p.Parent() == "/tls":
		case p == "/hook/task", p.LastToken() == "scope" && slices.Contains([]jsontext.Pointer{"/roles", "/agents"}, p.Parent().Parent()):
			content = "allow: [READ]"
		default:
			return value, nil
		}
		named = append(named, path.Base(value), content)
		return path.Base(value), nil
	}))
	return mustLoad(t, project(t, string(file.JSON), named...))
}

func TestExamplesInTheManual(t *testing.T) {
	block, found := regexp.MustCompile("(?ms)^ *```yaml (config|scope)\n(.*?)^ *```"), 0
	for page, text := range manual(t) {
		for _, at := range block.FindAllStringSubmatchIndex(text, -1) {
			found++
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(page), 1+strings.Count(text[:at[0]], "\n")), func(t *testing.T) {
				example := text[at[4]:at[5]]
				if text[at[2]:at[3]] == "config" {
					loadExample(t, example)
					return
				}
				_, err := scope.Load("example", []byte(example))
				check(t, err)
			})
		}
	}
	if found == 0 {
		t.Fatal("no example was found")
	}
}

func TestProviderRecipes(t *testing.T) {
	idp, err := devissuer.Start()
	check(t, err)
	defer idp.Close()
	_, text, _ := strings.Cut(manual(t)["docs/identity.md"], "## Recipes")
	recipes := regexp.MustCompile("(?s)### (.*?)\n.*?```yaml config\n(.*?)```.*?```json\n(.*?)```.*?Result: (.*?)\n").FindAllStringSubmatch(text, -1)
	equal(t, len(recipes), 4)
	for _, recipe := range recipes {
		t.Run(recipe[1], func(t *testing.T) {
			c := loadExample(t, recipe[2])
			c.Issuers[0].URL = idp.URL
			verifier, err := identity.NewVerifier(c.Issuers, identity.Options{Audience: c.URL})
			var claims map[string]any
			check(t, err, json.Unmarshal([]byte(recipe[3]), &claims))
			id, err := verifier.Verify(t.Context(), idp.Token(claims))
			check(t, err)
			var chain []string
			for _, hop := range id.Chain {
				_, hasProfile := c.Agents[hop.Agent]
				equal(t, hasProfile, true)
				chain = append(chain, hop.Agent)
			}
			equal(t, fmt.Sprintf("principal `%s`, roles `%s`, chain `%s`.", id.Principal, strings.Join(id.Roles, " "), strings.Join(chain, " ")), recipe[4])
		})
	}
}
