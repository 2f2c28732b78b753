package scope_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/scope"
)

// Each table of results in the manual is about the scope above it.
func TestTheManualsExamples(t *testing.T) {
	page, err := os.ReadFile("../docs/scopes.md")
	testkit.NoError(t, err)
	toolName := regexp.MustCompile(`tools:\s+(\w+):`)
	heading := regexp.MustCompile("\\| `(\\w+)` \\| Result \\|")
	row := regexp.MustCompile("\\| `(.+)` \\| (allowed|refused) \\|")
	rows := 0
	for _, section := range strings.Split(string(page), "```yaml scope")[1:] {
		yaml, prose, _ := strings.Cut(section, "```")
		s, c := load(t, yaml), scope.Call{Name: toolName.FindStringSubmatch(yaml)[1]}
		for _, example := range row.FindAllStringSubmatch(prose, -1) {
			rows++
			r := refusal(t, s, with(c, heading.FindStringSubmatch(prose)[1], example[1]))
			if (r == nil) != (example[2] == "allowed") {
				t.Errorf("%s should be %s: got %+v", example[1], example[2], r)
			}
		}
	}
	if rows == 0 {
		t.Error("no examples were found")
	}
}
