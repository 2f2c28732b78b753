package scope

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ambit-gate/ambit/internal/shell"
)

var readSet = CommandSet{
	Name:    "@read",
	Summary: "Look at files and folders, and filter text",
	Env:     []string{"LC_*", "LANG", "TZ", "NO_COLOR", "FORCE_COLOR", "TERM", "COLUMNS", "PAGER=cat", "f", "d", "i", "n", "p", "x", "file", "dir", "name", "pkg"},
	Forms: []Form{
		{Start: "cd, pushd, popd, pwd, ls, cat, head, tail, nl, tac, rev, cut, tr, paste, join, comm, cmp, column, fold, expand, uniq, " +
			"stat, df, basename, dirname, realpath, readlink, od, xxd, hexdump, strings, base64, md5sum, sha1sum, sha256sum, shasum, cksum, " +
			"echo, printf, seq, test, [, true, false, :, exit, set -*, set +*, sleep, wait, which, type, whereis, command -v, uname, whoami, id, nproc, " +
			"grep, egrep, fgrep, zcat, cloc, tokei"},
		// `ambit check` starts the servers of whatever config it finds.
		{Start: "ambit | explain, sets, version, help, --help, --version"},
		{Start: "wc, du, diff", Unless: "--files0-from"},
		{Start: "rg, ag", Unless: "--pre, --hostname-bin, --pager"},
		{Start: "find", Unless: "-files0-from, cp, mv"},
		{Start: "less, more", Unless: "+*, -o, -O, -k, --*"},
		{Start: "fd, fdfind", Unless: "-x, -X, --exec, --exec-batch"},
		{Start: "tree", Unless: "-o, -R"},
		{Start: "file", Unless: "-C, -f"},
		{Start: "sort", Unless: "--compress-program, --files0-from"},
		{Start: "date", Unless: "-s, --set"},
		{Start: "hostname, ps, ps aux, free, uptime | $"},
		{Start: "tar | -t*f, t*f", Unless: "-x, -c, -I, -F, --*, *:*"},
		{Start: "unzip -l"},
		{Start: "jq, yq", Unless: "-f, --from-file, *ENV*, *load*, *import*", Only: "the filter does not use env", meets: readsNoEnvironment},
		{Start: "awk, gawk", Unless: "-f, -i, -l, -E, --*, *system*, *getline*, *ENVIRON*, *ARGV*, *print*>*, *print*|*, *@*"},
		{Start: "sed", Unless: "-i, --in-place, -f, --file", Only: plainSedRule, meets: plainSed},
		{Start: "time, timeout, nice, env, xargs, command, sh, bash, zsh", Only: "it runs a command that is judged in turn", meets: (*shell.Command).Wraps},
	},
}

var editSet = CommandSet{
	Name:    "@edit",
	Summary: "Make, change, move and delete files",
	Forms: []Form{
		{Start: "mkdir, rmdir, touch, cp, mv, rm, tee, truncate, dos2unix"},
		{Start: "chmod | +x, u+x, a+x, ug+x, -x, u+w, 755, 644, 0755, 0644, 600, 700", Unless: "-R"},
		{Start: "sed", Unless: "-f, --file", Only: plainSedRule, meets: plainSed},
	},
}

var jqEnvironment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^.\w"/-])(str)?env\b`) })

func readsNoEnvironment(c *shell.Command) bool {
	return !slices.ContainsFunc(c.Words[1:], jqEnvironment().MatchString)
}

const plainSedRule = "its script only prints, deletes, inserts and substitutes"

// plainSedScript leaves out the commands and flags that run a program or open a
// file. A delimiter within brackets, which seds read differently, does not match.
var plainSedScript = sync.OnceValue(func() *regexp.Regexp {
	const (
		regex        = `(?:[^D\\\n\[]|\\.|\[(?:[^D\]\n\[]|\[:\w+:\])+\])*D`
		substitution = `sD` + regex + `(?:[^D\\\n]|\\[\s\S])*D[gipIM\d]*`
	)
	with := func(text, delimiter string) string { return strings.ReplaceAll(text, "D", delimiter) }
	commands := `[pdq=nNGhHxPl}]|[aic][ \\](?:[^\\\n]|\\[\s\S])*(?:\n|$)`
	for _, delimiter := range []string{"/", `\|`, "#", "@", ","} {
		commands += "|" + with(substitution, delimiter)
	}
	address := `(?:[\d$+~]+|/` + with(regex, "/") + `)`
	return regexp.MustCompile(`^(?:[\s;,!{]|` + address + `|` + commands + `)*$`)
})

// plainSed checks each word that sed may take for a script.
func plainSed(c *shell.Command) bool {
	var scripts, operands []string
	for i := 1; i < len(c.Words); i++ {
		switch word := c.Words[i]; {
		case word == "" && c.Words[i-1] == "-i", strings.HasPrefix(word, "-i."), slices.Contains([]string{"--in-place", "--quiet"}, word):
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, word)
		case strings.Trim(word, "-nErsuz") == "e" && strings.HasSuffix(word, "e") && i+1 < len(c.Words):
			i++
			scripts = append(scripts, c.Words[i])
		case strings.Trim(word[1:], "nErsuzi") != "":
			return false
		}
	}
	if scripts == nil {
		scripts = operands[:min(len(operands), 1)]
	}
	return !slices.ContainsFunc(scripts, func(script string) bool {
		// The commonest script, a range of lines, is spared compiling the expression.
		return strings.Trim(script, "0123456789,;$pdq") != "" && !plainSedScript().MatchString(script)
	})
}
