package upstream

import (
	"fmt"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/source"
)

func readConfig(text string) (c Config, err error) {
	file, err := source.Read("ambit.yaml", []byte(text))
	if err == nil {
		err = file.Decode(&c)
	}
	if err == nil {
		err = c.Validate()
	}
	return c, err
}

func TestConfigIsRead(t *testing.T) {
	c, err := readConfig("{url: 'https://crm.test/mcp', timeout: 30s, credential: {delegate: helper}}")
	if err != nil || c.CallTimeout() != 30*time.Second || c.Credential != (Credential{CredentialDelegate, "helper"}) || c.PerPerson() {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestConfigFaultsAreNamedWithoutSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"{shared: true}":                                                                "needs a command or a url",
		"{command: [a], url: 'http://a.test'}":                                          "not both",
		"{url: 'ftp://user:s3cret@a.test'}":                                             "http://",
		"{url: 'http://a.test', env: {A: s3cret}}":                                      "only a command",
		"{command: [a], headers: {A: s3cret}}":                                          "only a url",
		"{command: [a], credential: forward}":                                           "only to a url",
		"{url: 'http://a.test', credential: forwrd}":                                    `did you mean "forward"`,
		"{url: 'http://a.test', credential: exchange}":                                  "client_id",
		"{url: 'http://a.test', exchange: {scope: a}}":                                  "no effect",
		`{url: 'http://a.test', headers: {A: "s3cret\nB"}}`:                             "line break",
		"{url: 'http://a.test', credential: forward, headers: {authorization: s3cret}}": "conflicts",
		"{url: 'http://a.test', credential: exchange, exchange: {client_id: a, token_url: 'http://idp.test'}}": "https://",
	} {
		_, err := readConfig(text)
		has(t, fmt.Sprint(err), want)
		lacks(t, fmt.Sprint(err), "s3cret")
	}
}
