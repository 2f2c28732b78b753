package commandset

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/shell"
)

const (
	filterOptions = "-r -c -e -n -j -S -R -M -C --arg --argjson --raw-output --compact-output --sort-keys --indent --tab"
	filterStrays  = "*ENV*, *envsubst*, *load*, *import*, *include*, *system(*"
)

var readSet = Set{
	Name:    "@read",
	Summary: "Look at files and folders, and filter text",
	Env:     []string{"LC_*", "LANG", "TZ", "NO_COLOR", "FORCE_COLOR", "TERM", "COLUMNS", "PAGER=cat", "f", "d", "i", "n", "p", "x", "file", "dir", "name", "pkg"},
	Forms: []Form{
		// No option of these runs a program, and each file that they open is a word of the command.
		{Start: "cd, pushd, popd, pwd, ls, cat, head, tail, nl, tac, rev, cut, tr, paste, join, comm, cmp, column, fold, expand, uniq, " +
			"stat, df, basename, dirname, realpath, readlink, od, xxd, hexdump, base64, " +
			"echo, printf, seq, test, [, true, false, :, exit, set -*, set +*, sleep, wait, which, type, whereis, command -v, uname, whoami, id, nproc, " +
			"grep, egrep, fgrep, tokei, free, uptime, expr"},
		// `ambit check` starts the servers of whatever config it finds, and `ambit explain` calls its suppliers.
		{Start: "ambit | sets, version, help, --help, --version"},
		{Start: "wc, du, diff", Unless: "--files0-from, --from-file, --to-file"},
		{Start: "md5sum, sha1sum, sha256sum, shasum, cksum, strings", Options: "-a -b -n --tag", Unless: "@*"},
		{Start: "zcat, gzip -dc, gzip -cd, gunzip -c", Options: "-f -q"},
		{Start: "rg", Unless: "--pre, --hostname-bin"},
		{Start: "ag", Options: "-i -l -w -s -c -Q -A -B -C -G"},
		{Start: "find", Unless: "-files0-from, -L, -follow, cp, mv"},
		{Start: "less, more", Options: "-N -R -S -F -X", Unless: "+*"},
		{Start: "fd, fdfind", Options: "-e=* -t=* -d=* -E=* -H -I -i -s -g -F -p -a -u -0 --extension --type --max-depth --exclude --hidden --no-ignore --glob --full-path"},
		{Start: "tree", Options: "-L -I -P -a -d -f -F -i -h -s -C -n --dirsfirst --gitignore --noreport --prune --du --filelimit --charset"},
		{Start: "cloc", Options: "--exclude-dir --exclude-ext --include-lang --by-file --quiet --json --vcs=git"},
		{Start: "file", Options: "-b -i -I -L --brief --mime*"},
		{Start: "sort", Options: "-k=* -t=* -o=* -b -c -d -f -g -h -M -n -r -R -s -u -V -z --key --field-separator --reverse --unique --numeric-sort --version-sort"},
		{Start: "date", Options: "-u -R -I* -d=* -r=* --utc --date=* --iso-8601 --rfc-3339", Operands: "+*"},
		{Start: "hostname, ps aux, ps -ef | $"},
		{Start: "ps | $", Options: "-p"},
		{Start: "pgrep", Options: "-a -c -f -l -n -x"},
		// A host's name would be looked up.
		{Start: "lsof", Options: "-i -n -P -t -p -i:* -ti:* -iTCP* -sTCP:LISTEN", Operands: ":*, tcp:*", Unless: "*@*"},
		{Start: "ss, netstat | $", Options: "-a -l -n -p -t -u"},
		{Start: "iconv", Options: "-c -f=* -t=*"},
		{Start: "tar | -tf, -tvf, -tzf, -tvzf, -tzvf, -tjf, -tJf, tf, tvf, tzf, tvzf, tzvf | * | $", Unless: "*:*"},
		{Start: "unzip -l * | $"},
		{Start: "jq", Options: filterOptions + " -s --slurp", Unless: filterStrays, Only: noEnvironmentRule, meets: readsNoEnvironment},
		// yq's -s writes files, under names that its filter works out.
		{Start: "yq", Options: filterOptions + " -P -i -o=*", Unless: filterStrays, Only: noEnvironmentRule, meets: readsNoEnvironment},
		{Start: "awk, gawk", Options: "-F=* -v=*", Unless: "*system*, *getline*, *ENVIRON*, *ARGV*, *SYMTAB*, *print*>*, *print*|*, *@*"},
		{Start: "sed", Unless: "-i, --in-place, -f, --file", Only: plainSedRule, meets: plainSed},
		{Start: "time, timeout, nice, env, xargs, command, sh, bash, zsh", Only: "it runs a command that is judged in turn", meets: (*shell.Command).Wraps},
	},
}

var editSet = Set{
	Name:    "@edit",
	Summary: "Make, change, move and delete files",
	Forms: []Form{
		{Start: "mkdir, rmdir, touch, rm, tee, truncate, dos2unix"},
		// Left out are links, and backups, whose names are not among the words.
		{Start: "cp, mv", Options: "-r -R -a -p -f -i -n -u -v -L -P -T -t=* --recursive --archive --preserve --force --no-clobber --update --verbose " +
			"--parents --target-directory=* --no-target-directory"},
		{Start: "tar | -cf, -cvf, -czf, -czvf, cf, cvf, czf, czvf | *", Options: "--exclude", Unless: "*:*, @*"},
		{Start: "chmod | +x, u+x, a+x, ug+x, -x, u+w, 755, 644, 0755, 0644, 600, 700", Options: "-v"},
		{Start: "sed", Unless: "-f, --file", Only: plainSedRule, meets: plainSed},
	},
}

const noEnvironmentRule = "its filter uses neither env nor eval"

var jqEnvironment = pattern.Lazy(`(^|[^.\w"/-]|[^a-z][/-])(str)?env\b|env\s*\(|\beval\b[^-]`)

func readsNoEnvironment(c *shell.Command) bool {
	return !slices.ContainsFunc(c.Words[1:], jqEnvironment().MatchString)
}

// OpensOnlyOperands reports whether a command is sed or yq, with a script that opens no file.
func OpensOnlyOperands(c *shell.Command) bool {
	return c.Words[0] == "sed" && plainSed(c) || c.Words[0] == "yq" && !holdsAny(c, "*load*, *eval*(*, -s, --split-exp*")
}

const plainSedRule = "its script only prints, deletes, inserts and substitutes"

// plainSedScript leaves out the commands and flags that run a program or open a
// file. Seds differ on a delimiter within brackets, so that does not match, nor do
// brackets that [^] seems to close. What follows a substitution with no ; is more of its flags.
var plainSedScript = sync.OnceValue(func() *regexp.Regexp {
	const (
		member       = `[^D\]\n\[^]|\[:\w+:\]`
		regex        = `(?:[^D\\\n\[]|\\.|\[\^?(?:` + member + `)(?:` + member + `|\^)*\])*D`
		substitution = `sD` + regex + `(?:[^D\\\n]|\\[\s\S])*D[gipIM\d]* *(?:[;}\n]|$)`
	)
	with := func(text, delimiter string) string { return strings.ReplaceAll(text, "D", delimiter) }
	commands := `[pdq=nNGhHxPl}]|[aic]\\$|[aic](?: |\\[^\\])(?:[^\\\n]|\\[^\\])*(?:\n|$)`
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
		// What follows -i ends the name of a copy, which could replace another file.
		case word == "" && c.Words[i-1] == "-i", slices.Contains([]string{"-i.bak", "-i.orig", "-i.old", "-i.tmp", "-i.backup", "--in-place", "--quiet"}, word):
		case c.Words[i-1] == "-i" && strings.Trim(word, "dghlnpqxGHNP") == "": // a script to GNU, and such an ending to BSD
			return false
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, word)
		case strings.Trim(word, "-nErsuz") == "e" && strings.HasSuffix(word, "e") && i+1 < len(c.Words):
			i++
			scripts = append(scripts, c.Words[i])
		case strings.Trim(strings.TrimSuffix(word[1:], "i"), "nErsuz") != "":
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
