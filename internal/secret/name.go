package secret

import (
	"slices"
	"strings"
)

// Names are compared in lower case and without separators, so that api_key,
// X-Api-Key and apiKey are one name.
var (
	secretEndings = []string{
		"password", "passwords", "passwd", "passphrase", "passcode", "pwd",
		"secret", "secrets", "credential", "credentials", "authorization", "cookie", "cookies",
		"token", "accesstokens", "apitokens", "authtokens", "refreshtokens", "jwt", "bearer",
		"apikey", "apikeys", "accesskey", "secretkey", "privatekey", "signingkey", "encryptionkey",
		"masterkey", "accountkey", "authkey", "appkey", "clientkey", "licensekey", "sessionkey",
		"servicekey", "sshkey", "subscriptionkey", "clientassertion", "codeverifier",
		"mnemonic", "seedphrase", "cardnumber",
	}
	// secretWords count only as a whole last word: db_pass, but not bypass.
	secretWords = []string{"pass", "auth", "otp", "totp", "cvv", "cvc", "creds"}
	// wrappers may follow a secret's name: secret_value, password_confirmation.
	wrappers = []string{"value", "string", "hash", "confirm", "confirmation", "header", "base", "data", "pem", "hex"}
	// harmlessTokens mark a place in a list or a text, and grant nothing.
	harmlessTokens = []string{
		"page", "paging", "pagination", "next", "prev", "previous", "continuation", "continue", "cursor",
		"sync", "delta", "skip", "start", "starting", "resume", "progress", "idempotency", "max", "stop", "eos", "per",
	}
)

// IsName reports whether a value under this name is a secret. The end of the
// name decides: access_token holds one, token_type and max_tokens do not.
func IsName(name string) bool {
	if name == "PWD" || name == "OLDPWD" {
		return false // the shell's working directory
	}
	name = strings.TrimRight(name, "0123456789_-[] ")
	var buf [40]byte
	folded := foldEnd(buf[:], name)
	if wrapper := endingOf(folded, wrappers); wrapper != "" {
		folded = folded[:len(folded)-len(wrapper)]
	}
	switch ending := endingOf(folded, secretEndings); ending {
	case "":
		word := endingOf(folded, secretWords)
		return word != "" && slices.Contains(secretWords, strings.ToLower(lastWord(name)))
	case "token":
		stem := strings.TrimRight(name[:max(0, len(name)-len(ending))], "_- ")
		return !slices.Contains(harmlessTokens, strings.ToLower(lastWord(stem))) &&
			endingOf(folded, []string{"pagetoken", "nexttoken"}) == ""
	}
	return true
}

// foldEnd fills the end of buf with the last letters of name, in lower case.
func foldEnd(buf []byte, name string) []byte {
	at := len(buf)
	for i := len(name) - 1; i >= 0 && at > 0; i-- {
		if isLetter(name[i]) {
			at--
			buf[at] = name[i] | 0x20
		}
	}
	return buf[at:]
}

func endingOf(folded []byte, endings []string) string {
	for _, e := range endings {
		if at := len(folded) - len(e); at >= 0 && folded[at] == e[0] && string(folded[at:]) == e {
			return e
		}
	}
	return ""
}

// lastWord splits at separators and at camelCase humps.
func lastWord(name string) string {
	i := len(name)
	for i > 0 && isLetter(name[i-1]) {
		if i--; isUpper(name[i]) && i+1 < len(name) && isLower(name[i+1]) || i > 0 && isUpper(name[i]) && isLower(name[i-1]) {
			break
		}
	}
	return name[i:]
}

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

// isWord is the alphabet of names, flags and base64url.
func isWord(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' }
