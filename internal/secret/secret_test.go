package secret

import (
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq(`password Password2 new_password password_confirmation db_pass PGPASSWORD MYSQL_PWD token
		accessToken GITHUB_TOKEN x-auth-token api_key apiKey X-API-Key AWS_SECRET_ACCESS_KEY client_secret secret_value SecretString
		SECRET_KEY_BASE private_key Authorization auth basicAuth Cookie credentials otp cvv developer_token`) {
		if !IsName(name) {
			t.Errorf("%s is kept", name)
		}
	}
	for name := range strings.FieldsSeq(`max_tokens maxTokens tokens page_token pageToken NextToken nextpagetoken continuation_token
		progressToken token_type tokenizer author authors key keys sort_key idempotency_key public_key bypass compass PWD
		secretary secret_name password_policy value data pin path`) {
		if IsName(name) {
			t.Errorf("%s is redacted", name)
		}
	}
}

func TestScrub(t *testing.T) {
	for text, want := range testkit.SecretTexts {
		text, want = strings.ReplaceAll(text, "§", "Zq8mW3xK7pLr2VnB9tYc"), strings.ReplaceAll(want, "•", Mark)
		if got := Scrub(text); got != want {
			t.Errorf("Scrub(%q) = %q, want %q", text, got, want)
		}
	}
	if got := Scrub("Basic c2FtOmh1bnRlcjI="); got != "Basic "+Mark {
		t.Error(got)
	}
	for _, text := range []string{
		"invalid token: signature mismatch", "a bearer token is needed", `Bearer realm="ambit"`, "Basic Auth2 setup",
		"git commit -m 'fix the password reset'", "docker login --password-stdin", "docker run -u 1000:1000 x", "mkdir -p a/b",
		"TOKEN=$(cat f) run", "TOKEN=$OTHER_TOKEN run", `SECRET="${A1}" run`, "TOKEN= rm -rf x", "if token == other", "max_tokens=5",
		"https://a.test:8443/u/a@b?page_token=Zq8mW3xK7pLr2VnB9tYc", "ssh://git@git.test/r", "https://docs.example.test@other.test/",
		"task-0123456789abcdef0123", "npm_config_cache_folder_name=/c", "ambit_decisions_total_by_layer", "git push -u origin a:b",
		"3f786850e387550fdab836ed7e6dc881de23001b", "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
	} {
		if got := Scrub(text); got != text {
			t.Errorf("Scrub(%q) = %q", text, got)
		}
	}
}

func TestEveryShapeHasABit(t *testing.T) {
	if n := len(knownShapes().shapes); n > 64 {
		t.Errorf("%d shapes do not fit the index", n)
	}
}

// BenchmarkScrub shows that no text makes the search slower than linear.
func BenchmarkScrub(b *testing.B) {
	for _, unit := range []string{"the quick fox ", "eyJ", "ambit_", "://a:b/", "token=$(", "-u=", "Basic+", "-----BEGIN ", "token:a", "login -p", `token="$(`} {
		b.Run(unit, func(b *testing.B) {
			text := strings.Repeat(unit, 256<<10/len(unit))
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Scrub(text)
			}
		})
	}
}
