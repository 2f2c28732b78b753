package e2e

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

const repository = ".."

func readRepositoryFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(repository, name))
	testkit.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

var markdownFence = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```")

// fenced returns a page's fenced blocks, by what follows their opening fence.
func fenced(t testing.TB, page string) map[string][]string {
	t.Helper()
	blocks := map[string][]string{}
	for _, block := range markdownFence.FindAllStringSubmatch(readRepositoryFile(t, page), -1) {
		blocks[block[1]] = append(blocks[block[1]], block[2])
	}
	return blocks
}

// layers reads the table of packages in the architecture page, and returns each package's row.
func layers(t *testing.T) map[string]int {
	_, section, _ := strings.Cut(readRepositoryFile(t, "docs/architecture.md"), "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows, name := map[string]int{}, regexp.MustCompile("`([a-z/]*[a-z])`")
	for i, row := range regexp.MustCompile(`(?m)^\|(.*?)\|(.*?)\|`).FindAllStringSubmatch(section, -1) {
		for column, parent := range []string{"/", "/internal/"} {
			for _, match := range name.FindAllStringSubmatch(row[column+1], -1) {
				rows[modulePath+parent+match[1]] = i
			}
		}
	}
	rows[modulePath] = rows[modulePath+"/ambit"]
	delete(rows, modulePath+"/ambit")
	return rows
}

func TestImportsPointUpTheArchitecturesTable(t *testing.T) {
	t.Parallel()
	rows := layers(t)
	unseen := maps.Clone(rows)
	for line := range strings.Lines(goOffline(t, repository, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		delete(unseen, paths[0])
		row, listed := rows[paths[0]]
		if !listed {
			if strings.HasPrefix(paths[0], modulePath+"/internal/") {
				t.Errorf("docs/architecture.md does not list %s", paths[0])
			}
			continue
		}
		for _, imported := range paths[1:] {
			if at, listed := rows[imported]; strings.HasPrefix(imported, modulePath) && (!listed || at > row) {
				t.Errorf("%s imports %s, which is not in its row or above it", paths[0], imported)
			}
		}
	}
	for path := range unseen {
		t.Errorf("docs/architecture.md lists %s, which does not exist", path)
	}
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(markdownFence.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkResolvesAndEveryPageIsInTheManual(t *testing.T) {
	t.Parallel()
	link, code := regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]*))?\)`), regexp.MustCompile("`[^`\n]*`")
	readme, links := readRepositoryFile(t, "README.md"), 0
	err := fs.WalkDir(os.DirFS(repository), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains([]string{".git", "node_modules", "dist", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		if path.Ext(name) != ".md" {
			return nil
		}
		if path.Dir(name) == "docs" && !strings.Contains(readme, "("+name+")") {
			t.Errorf("README.md does not link to %s", name)
		}
		prose := code.ReplaceAllString(markdownFence.ReplaceAllString(readRepositoryFile(t, name), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			links++
			target := path.Join(path.Dir(name), cmp.Or(match[1], entry.Name()))
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if match[2] != "" && !slices.Contains(anchors(readRepositoryFile(t, target)), match[2]) {
				t.Errorf("%s: %s has no heading #%s", name, target, match[2])
			}
		}
		return nil
	})
	if err != nil || links == 0 {
		t.Fatalf("read %d links: %v", links, err)
	}
}
