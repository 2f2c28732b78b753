package commandset

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/shell"
)

const (
	git = "git, git --no-pager, git -P, git -C *, git -C * --no-pager, git --no-pager -C *, git -c color.ui=*, git -c core.pager=cat, git -c core.editor=true | "
	// elsewhere is another repository, by its address.
	elsewhere = "*://*, *::*, *@*:*, *.*:*"
	merging   = "-q -v -X=ours -X=theirs --quiet --verbose --ff --no-ff --ff-only --squash --no-commit --no-edit --autostash --stat --no-stat"
)

var gitSet = Set{
	Name:    "@git",
	Summary: "Everyday git that neither publishes nor discards all changes, and reading from GitHub",
	Env:     []string{"GIT_PAGER=cat", "GIT_PAGER=", "GIT_EDITOR=true", "GIT_EDITOR=:", "GIT_SEQUENCE_EDITOR=true", "GIT_SEQUENCE_EDITOR=:"},
	Forms: []Form{
		// What these can be told to run comes from the config, and each file that they write is a word of the command.
		{Start: git + "status, diff, log, show, blame, shortlog, describe, whatchanged, range-diff, cherry, rev-parse, rev-list, merge-base, " +
			"name-rev, ls-files, ls-tree, cat-file, diff-tree, diff-index, show-ref, show-branch, for-each-ref, check-ignore, check-attr, " +
			"count-objects, format-patch, fsck, version, --version", Unless: "--ext-diff, --lost-found"},
		{Start: git + "init", Options: "-q -b --initial-branch"},
		{Start: git + "add", Options: "-A -u -p -N -n -v --all --update --patch --intent-to-add --dry-run --renormalize --chmod --"},
		{Start: git + "mv, rm", Options: "-r -q -n -k -v --cached --quiet --dry-run --ignore-unmatch --", Unless: ":*"},
		{Start: git + "grep", Options: "-e=* -A -B -C -n -i -I -l -L -c -w -v -h -H -o -p -q -E -F -P -W --cached --line-number --ignore-case --name-only " +
			"--count --files-with-matches --heading --break --and --or --not --color --no-color --"},
		{Start: git + "commit", Options: "-m=* -F=* -C=* -a -q -s -S -v --message=* --file=* --all --amend --no-edit --allow-empty --fixup=* --squash=* --signoff " +
			"--author=* --date=* --reset-author --trailer=* --no-gpg-sign --quiet --dry-run --only --"},
		{Start: git + "merge, cherry-pick, revert", Options: merging + " -m=* -n -x --continue --abort --skip --quit --signoff"},
		{Start: git + "rebase", Options: merging + " -i --continue --abort --skip --quit --onto --autosquash --interactive --keep-base --update-refs --root"},
		{Start: git + "branch, tag", Options: "-a -r -v -l -n -m -u -q --all --remotes --list --verbose --show-current --merged --no-merged --contains --points-at " +
			"--sort=* --format=* --move --set-upstream-to --unset-upstream --track --annotate --no-color"},
		{Start: git + "branch | -d, --delete", Options: "-q -r"},
		{Start: git + "checkout, switch, restore", Options: "-b=* -c=* -s=* -t -q --create --track --no-track --detach --ours --theirs --source --staged --worktree --quiet --",
			Only: namesFilesRule, meets: namesFiles},
		{Start: git + "restore --staged, reset", Options: "-q -p --soft --mixed --quiet --"},
		{Start: git + "stash", Options: "-m=* -p -q -k --message=* --patch --keep-index --staged --index --stat --name-only --oneline --date=* --quiet --", Unless: "drop, clear"},
		{Start: git + "reflog", Unless: "expire, delete, drop"},
		{Start: git + "fetch, pull, ls-remote, remote show, submodule update", Options: merging + " -p -t -r --all --prune --tags --no-tags --heads --depth --unshallow " +
			"--rebase --no-rebase --dry-run --init --recursive --recurse-submodules", Unless: "+*, " + elsewhere, Only: "it names a remote, and not an address", meets: namesRemote},
		{Start: git + "clean | -n, -nd, -dn, -ndx, --dry-run", Options: "-d -x -X"},
		{Start: git + "config user.name, config user.email, config --list, config -l, config --local --list, symbolic-ref HEAD, symbolic-ref --short HEAD | $"},
		{Start: git + "remote, submodule | $", Options: "-v --verbose"},
		{Start: git + "remote get-url, config --get, config --get-regexp, worktree list, worktree add, submodule status, " +
			"bisect start, bisect good, bisect bad, bisect reset, bisect log, apply --check, apply --stat", Options: "-b -v --detach --porcelain --recursive --"},
		{Start: "gh auth status, gh repo view | $", Options: "--json=*"},
		{Start: "gh | pr, issue, run, release, workflow | list, view, diff, checks, status, watch, checkout",
			Options: "-L -q -s -l -b -c --json --jq --limit --state --label --author --assignee --search --base --head --branch --workflow --status --commit " +
				"--comments --log --log-failed --job --name-only --patch --watch --required --exit-status --interval --color",
			Unless: "*ENV*, *://*", Only: noEnvironmentRule, meets: readsNoEnvironment},
	},
}

// namesRemote tells host:path, where a remote's name belongs, from a later refspec.
func namesRemote(c *shell.Command) bool {
	at := slices.IndexFunc(c.Words, func(word string) bool { return strings.Contains(word, ":") })
	return at < 0 || slices.Contains([]string{"origin", "upstream"}, c.Words[at-1]) && !slices.ContainsFunc(c.Words[:at], func(word string) bool {
		return word == "-C" || word == "show"
	})
}

const namesFilesRule = "it does not discard the changes of the whole tree"

func namesFiles(c *shell.Command) bool {
	return !c.Fed && !slices.ContainsFunc(c.Words, func(word string) bool {
		name := shell.Clean(shell.Join(c.Dir, word))
		_, above := shell.Below(name, c.Dir)
		// Git matches a glob itself, at any depth below the folder that it starts in.
		top, _, _ := strings.Cut(strings.TrimPrefix(name, c.Dir+"/"), "/")
		return above || strings.Trim(word, "./*") == "" || word[0] == ':' || strings.ContainsAny(top, "*?[") || top == "" && strings.ContainsAny(word, "*?[")
	})
}
