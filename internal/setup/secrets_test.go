package setup

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestWhatIsWrittenForACommand(t *testing.T) {
	for given, want := range map[string]string{
		"x --api-key hunter2 --port 80":                    "x --api-key ${S_API_KEY} --port 80",
		"x --key=hunter2":                                  "x --key=${S_KEY}",
		"x postgres://app:hunter2@db/main":                 "x postgres://app:${S_SECRET}@db/main",
		"x 3f2b8c1e-9a4d-4e7b-b1c6-0d5e8f7a2c94":           "x ${S_SECRET}",
		"x https://h.test/s/Zk3jQ9xW2mN8pL4vB7tY/mcp":      "x https://h.test/s/${S_SECRET}/mcp",
		"x https://h.test/mcp?tools=read,list&id=Ab12":     "x https://h.test/mcp?tools=read,list&id=${S_SECRET}",
		"docker run -e DB_LOGIN=hunter2 -e DEBUG=1 -e X i": "docker run -e DB_LOGIN=${S_SECRET} -e DEBUG=1 -e X i",
		"x --header X-Team:hunter2":                        "x --header X-Team:${S_SECRET}",
		"x --token ${env:T} ${D:-./data} ${input:my-key}":  "x --token ${T} ${D:-./data} ${MY_KEY}",
		"x --token ${T:-hunter2}":                          "x --token ${S_TOKEN}",
		"sh -c ${1%.x} $${A}":                              "sh -c $${1%.x} $${A}",

		"npx -y @scope/mcp-server-k8s-v2@1.2.3 /tmp/a1b2c3d4e5f6a7b8c9d0": "",
		"docker run i@sha256:0a1b2c3d4e5f60718293a4b5c6d7e8f9":            "",
		"uvx awslabs.s3-tables-mcp-server --max-tokens 5 --no-auth run":   "",
	} {
		if want == "" {
			want = given
		}
		if got := strings.Join((&Server{Command: strings.Fields(given)}).withoutSecrets("s", variables{}).Command, " "); got != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

func TestWhatIsWrittenForSettings(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TAKEN", "another value")
	s := (&Server{
		Env: map[string]string{
			"LEVEL": "debug", "STORE": dir + "/db.json", "HOST": "https://git.example.test", "REF": "${env:OTHER}",
			"LOGIN": "hunter2", "DB_PIN": "1234", "BLOB": "/9j4AAQ/SkZJRg", "TAKEN": "hunter3", "MIXED": "u:hunter4@${HOST}",
		},
		Headers: map[string]string{"Authorization": "Bearer hunter5", "X-Api-Key": "${KEY}", "Accept": "a/b"},
	}).withoutSecrets("s", variables{})
	want := "map[BLOB:${BLOB} DB_PIN:${DB_PIN} HOST:https://git.example.test LEVEL:debug LOGIN:${LOGIN} MIXED:${MIXED} REF:${OTHER} STORE:" + dir +
		"/db.json TAKEN:${S_TAKEN}] map[Accept:a/b Authorization:Bearer ${S_TOKEN} X-Api-Key:${KEY}]"
	if got := fmt.Sprint(s.Env, s.Headers); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// Whatever is taken out, the server is given the very text that it was given before.
func TestWrittenTextMeansTheSame(t *testing.T) {
	pieces := []string{"--token", "=", " ", "a", "$", "{", "}", "https://", "u:p@h", "/", "?k=", "&", "Zk3jQ9xW2mN8pL4vB7tY", "Bearer ", "[redacted]", "key", "#"}
	testkit.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "pieces"), "")
		if reference().MatchString(text) {
			t.Skip()
		}
		vs := variables{}
		s := (&Server{Command: []string{"x", text}, URL: text, Env: map[string]string{"A": text}, Headers: map[string]string{"B": text}}).withoutSecrets("s", vs)
		for _, written := range []string{s.Command[1], s.URL, s.Env["A"], s.Headers["B"]} {
			if got, err := config.Expand(written, vs.lookup(func(Variable, bool) {})); got != text || err != nil {
				t.Fatalf("%q was written as %q, which reads as %q (%v)", text, written, got, err)
			}
		}
	})
}

func TestLabels(t *testing.T) {
	for address, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem ./work": "filesystem",
		"npx @playwright/mcp@latest":                            "playwright",
		"/usr/local/bin/node /srv/weather/build/index.js":       "weather",
		"docker run -i --rm -e T ghcr.io/github/github-mcp:v1":  "github",
		"./résumés":                   "resumes",
		"python -m mcp_server_time":   "time",
		"node --token hunter2":        "server",
		"https://mcp.linear.test/mcp": "linear",
		"http://127.0.0.1:80/mcp":     "server",
	} {
		s, err := Given("", strings.Fields(address), nil, nil)
		if err != nil || s.label() != want {
			t.Errorf("%s: got %q, %v; want %q", address, s.label(), err, want)
		}
	}
}
