package demo

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// The table must show what the gateway did, and not what the story hopes for.
func TestLoosenedConfigFailsTheDemo(t *testing.T) {
	stage, err := Start(t.Context(), slog.New(slog.DiscardHandler))
	testkit.NoError(t, err)
	defer stage.Close()
	path := stage.app.Latest().Config.Path
	text, err := os.ReadFile(path)
	testkit.NoError(t, err)
	loosened := strings.Replace(string(text), "[list_catalogs, get_catalog], max_risk: low", "[get_*], max_risk: medium", 1)
	testkit.NoError(t, os.WriteFile(path, []byte(loosened), 0o600))

	report, err := stage.Play(t.Context())
	testkit.NoError(t, err)
	var wrong []string
	for _, scene := range report.Scenes {
		for _, row := range scene.Rows {
			if !row.OK {
				wrong = append(wrong, row.Who+": "+row.Call)
			}
		}
	}
	if report.OK || !slices.Equal(wrong, []string{"alice > browser: list tools", "alice > browser: get_product(garden, G-1)"}) {
		t.Errorf("OK is %v, and the wrong rows are %q", report.OK, wrong)
	}
	if table := report.String(); strings.Count(table, "WRONG") != 2 || !strings.Contains(table, "FAILED: 2 ") {
		t.Errorf("the table hides it:\n%s", table)
	}
}
