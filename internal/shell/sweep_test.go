package shell

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestASearchThatMatchesIsSaidToShow(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Fields(`a b ab A 1 _ . * + ? | ( ) (a|b) [ab] [^a] [a|b] [ ] {0} {0,2} {2} { } \w \d \b \. \| \\ \x61 ^ $ (?i)`))
	testkit.Check(t, func(r *rapid.T) {
		for range 50 {
			pattern := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(r, "pattern"), "")
			content := rapid.StringOfN(rapid.RuneFrom([]rune(`abA1_.|{}]\ `)), 1, 4, -1).Draw(r, "content")
			sweep := (&Command{Words: []string{"grep", "-rE", "-e", pattern}}).Sweep()
			if matched, _ := regexp.MatchString(pattern, content); matched && !sweep.Shows(content) {
				r.Fatalf("%s matches %q", pattern, content)
			}
		}
	})
}
