package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestAlerts(t *testing.T) {
	const url = "url: https://hooks.example.test/private, "
	for _, row := range []struct{ keys, key, problem string }{
		{url + `secret: "whsec_a2V5cw==\n"`, "keys", ""}, {url + "secret: whsec_a2V5cw", "keys", ""}, {url + "secret: plain", "plain", ""}, {url, "", ""},
		{url + "secret: whsec_private!", "", "base64"}, {url + `secret: ""`, "", "remove the key"}, {"secret: private", "", "needs a url"},
		{"url: hooks.example.test/private", "", "https://"}, {url + "events: [tool-change]", "", `did you mean "tool-changed"`}, {url + "interval: 0s", "", "interval"},
	} {
		path := filepath.Join(t.TempDir(), "ambit.yaml")
		testkit.NoError(t, os.WriteFile(path, []byte("state: s\nalerts: {"+row.keys+"}"), 0o600))
		switch c, err := config.Load(path); {
		case err == nil && row.problem == "" && string(c.Alerts.Key) == row.key:
		case err != nil && row.problem != "" && strings.Contains(err.Error(), row.problem) && !strings.Contains(err.Error(), "test/private") && !strings.Contains(err.Error(), "_private"):
		default:
			t.Errorf("%s: %v", row.keys, err)
		}
	}
}
