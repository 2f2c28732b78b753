package scope

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/shell"
)

const (
	git = "git, git --no-pager, git -P, git -C *, git -C * --no-pager, git --no-pager -C *, git -c color.ui=*, git -c core.pager=cat, git -c core.editor=true | "
	// elsewhere is another repository, by its address.
	elsewhere = "*://*, *::*, *@*:*, *.*:*"
)

var gitSet = CommandSet{
	Name:    "@git",
	Summary: "Everyday git that neither publishes nor throws work away, and reading from GitHub",
	Env:     []string{"GIT_PAGER=cat", "GIT_PAGER=", "GIT_EDITOR=true", "GIT_EDITOR=:", "GIT_SEQUENCE_EDITOR=true", "GIT_SEQUENCE_EDITOR=:"},
	Forms: []Form{
		{Start: git + "status, diff, log, show, blame, shortlog, describe, whatchanged, range-diff, cherry, rev-parse, rev-list, merge-base, " +
			"name-rev, ls-files, ls-tree, cat-file, diff-tree, diff-index, show-ref, show-branch, for-each-ref, check-ignore, check-attr, " +
			"count-objects, format-patch, fsck, version, --version, mv, init, revert", Unless: "--ext-diff, --template, --separate-git-dir"},
		{Start: git + "add", Unless: "-f, --force"},
		{Start: git + "grep", Unless: "-O, --open-files-in-pager, --no-exclude-standard, --no-index, --untracked"},
		{Start: git + "commit", Unless: "--no-verify, -n"},
		{Start: git + "merge, cherry-pick", Unless: "--no-verify"},
		{Start: git + "rm", Unless: "-f, --force"},
		{Start: git + "branch", Unless: "-D, -M, -C, -f, --force"},
		{Start: git + "tag", Unless: "-d, --delete, -f, --force"},
		{Start: git + "checkout, switch", Unless: "-f, --force, -B, --discard-changes", Only: namesFilesRule, meets: namesFiles},
		{Start: git + "restore", Only: namesFilesRule, meets: namesFiles},
		{Start: git + "restore --staged", Unless: "-W, --worktree"},
		{Start: git + "reset", Unless: "--hard, --merge"},
		{Start: git + "stash", Unless: "drop, clear, -a, --all, -u, --include-untracked"},
		{Start: git + "rebase", Unless: "-x, --exec"},
		{Start: git + "reflog", Unless: "expire, delete, drop"},
		{Start: git + "fetch, pull, ls-remote", Unless: "--upload-pack, --exec, -u, --update-head-ok, -f, --force, +*, " + elsewhere},
		{Start: git + "clean | -n, -nd, -dn, -ndx, --dry-run", Unless: "--no-dry-run"},
		{Start: git + "remote, submodule, config user.name, config user.email, config --list, config -l, config --local --list, symbolic-ref HEAD, symbolic-ref --short HEAD | $",
			Unless: "--unset, --unset-all, -e, --edit, -d"},
		{Start: git + "remote show, remote get-url, config --get, config --get-regexp, worktree list, worktree add, submodule status, " +
			"submodule update, bisect start, bisect good, bisect bad, bisect reset, bisect log, apply --check, apply --stat",
			Unless: "--apply, " + elsewhere},
		{Start: "gh auth status, gh repo view | $", Unless: "-t, --show-token, --jq, -q"},
		{Start: "gh | pr, issue, run, release, workflow | list, view, diff, checks, status, watch, checkout", Unless: "--jq *env*, -q *env*, -R, --repo, -f, --force, *://*"},
	},
}

const namesFilesRule = "it does not discard the changes of the whole tree"

func namesFiles(c *shell.Command) bool {
	return !c.Fed && !slices.ContainsFunc(c.Words, func(word string) bool {
		return strings.Trim(word, "./*") == "" || word[0] == ':' || word == c.Dir
	})
}
