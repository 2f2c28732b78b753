package setup

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/secret"
)

var (
	assignment = pattern.Lazy(`([?&#]|^)([\w.-]+)=([^&#]+)`)
	longRun    = pattern.Lazy(`(sha256:|[@#])?[\w+-]{16,}=*`)
	setting    = pattern.Lazy(`^(?i:true|false|yes|no|on|off|\d{1,5}|trace|debug|info|warn|warning|error|production|development|utf-8)$`)
	plainQuery = pattern.Lazy(`^(\$\{\w+\}|[a-z_,.-]{1,24}|[\d.-]{1,10}|v\d+)$`)
	scheme     = pattern.Lazy(`^(?i:bearer|basic|token|bot|apikey) +`)
	pathStart  = pattern.Lazy(`^([/\\@~]|\.\.?[/\\]|[A-Za-z]:[/\\])`)
)

// secretName goes further than the audit log, where a "key" is often data: here a wrong guess costs one variable.
func secretName(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return len(words) > 0 && slices.Contains([]string{"key", "pat", "pw", "pin", "dsn"}, words[len(words)-1]) ||
		secret.Scrub(name+"=x1") != name+"=x1"
}

// maskWord marks the secrets in a word of a command, given the word before it.
func maskWord(before, word string) string {
	flag := strings.HasPrefix(before, "-") && !strings.Contains(before, "=")
	if name, value, ok := strings.Cut(word, "="); ok && (before == "-e" || before == "--env") {
		return name + "=" + maskSetting(name, value)
	}
	if name, value, ok := strings.Cut(word, ":"); ok && (before == "-H" || before == "--header") {
		trimmed := strings.TrimLeft(value, " ")
		return word[:len(word)-len(trimmed)] + maskHeader(name, trimmed)
	}
	if flag && secretName(before) && !strings.HasPrefix(before, "--no-") && !strings.HasPrefix(word, "--") && !onlyReferences(word) && !exists(word) {
		return secret.Mark
	}
	if _, password, ok := strings.Cut(word, ":"); ok && (before == "-u" || before == "--user") && !setting().MatchString(password) {
		return strings.TrimSuffix(word, password) + secret.Mark
	}
	return mask(word)
}

// mask marks what looks secret in a word or a URL.
func mask(text string) string {
	text = assignment().ReplaceAllStringFunc(secret.Scrub(text), func(match string) string {
		parts := assignment().FindStringSubmatch(match)
		inQuery, name, value := parts[1] != "", parts[2], parts[3]
		if secretName(name) && !onlyReferences(value) && !exists(value) || inQuery && !plainQuery().MatchString(value) {
			return strings.TrimSuffix(match, value) + secret.Mark
		}
		return match
	})
	// A file's name, a package's and a host's may look random too.
	kept := 0
	_, value, _ := strings.Cut(text, "=")
	if before, rest, isURL := strings.Cut(text, "://"); isURL && before != "file" && before != "sqlite" {
		if authority, _, _ := strings.Cut(rest, "/"); !strings.Contains(authority, "@") {
			kept = len(before) + len("://") + len(authority)
		}
	} else if isURL || pathStart().MatchString(text) || pathStart().MatchString(value) || exists(text) || strings.Contains(text, " /") || strings.Contains(text, "=/") {
		return text
	}
	return text[:kept] + longRun().ReplaceAllStringFunc(text[kept:], func(run string) string {
		if strings.ContainsAny(run, ":@#") || strings.HasPrefix(run, "--") || !looksRandom(run) {
			return run
		}
		return secret.Mark
	})
}

// looksRandom counts the turns from a letter to a digit or back, and from a small letter to a capital.
func looksRandom(run string) bool {
	digitTurns, caseTurns := 0, 0
	for i := 1; i < len(run); i++ {
		a, b := rune(run[i-1]), rune(run[i])
		if unicode.IsDigit(a) && unicode.IsLetter(b) || unicode.IsLetter(a) && unicode.IsDigit(b) {
			digitTurns++
		} else if unicode.IsLower(a) && unicode.IsUpper(b) {
			caseTurns++
		}
	}
	unbroken := len(run) >= 24 && digitTurns > 0 && !strings.ContainsAny(run, "-_")
	return unbroken || digitTurns >= 4 || digitTurns+caseTurns >= 5
}

// maskSetting takes the value of an environment variable for a secret, unless it plainly is none.
func maskSetting(name, value string) string {
	literal := reference().ReplaceAllString(value, "")
	if literal == "" || !secretName(name) && mask(value) == value && (setting().MatchString(literal) || isPlace(literal) || onlyReferences(filepath.Dir(value))) {
		return value
	}
	return secret.Mark
}

func maskHeader(name, value string) string {
	if slices.Contains([]string{"accept", "content-type", "user-agent"}, strings.ToLower(name)) {
		return value
	}
	kept := scheme().FindString(value)
	return kept + maskSetting(name, value[len(kept):])
}

// isPlace is true of a path in a folder that is there, a list that starts with one, and a site's bare address.
func isPlace(value string) bool {
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		return u.User == nil && u.RawQuery == "" && u.Fragment == "" && len(u.Path) <= len("/api/v1/")
	}
	first := filepath.SplitList(value)[0]
	dir := filepath.Dir(first)
	return pathStart().MatchString(first) && (exists(first) || dir != filepath.Dir(dir) && exists(dir) || first[0] == '.' || strings.HasPrefix(first, "~/"))
}

func onlyReferences(text string) bool { return reference().ReplaceAllString(text, "") == "" }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
