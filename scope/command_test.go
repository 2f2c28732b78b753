package scope_test

import (
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/scope"
)

func TestEveryCommandInTheTextIsJudged(t *testing.T) {
	table{
		pass: []string{
			"ls", "ls -l | cat", "ls && ls || ls; ls &", "(cd a && ls)", "{ ls; }", "! ls", "time ls", "ls\nls\n", "ls \\\n -l",
			"if ls; then ls; elif ls; then ls; else ls; fi", "while ls; do ls; done", "case a in a) ls;; esac", "[[ -f a ]] && ls",
			"cat <(ls)", "ls # && make", "cat <<'E'\n#define A \\\n1\nE", `l\s`, `"l"'s'`, `$'\x6cs'`, "ls 'a; make' \"b && make\" c\\;make", `echo '$(make)' "\$x"`,
			"echo {a,b}", "echo $((1+2))", "ls ~", "cat <<'E'\n$(make) `make`\nE", "cat <<E\nplain\nE", "cat <<< text", "cat < a",
			"echo \"$(cat <<'E'\nit's (odd\nE\n)\"", "echo \"$(cat <<-\"E\"\n\ta\n\tE\n)\"", "echo HEAD@{1} {} [ ]", "ls |& cat",
		},
		fail: []string{
			"", " ", "# ls", "make", "lsx", "./ls", "/tmp/ls", "LS", "ls; make", "ls\nmake", "ls & make", "ls | make", "ls || make", "(make)",
			"ls $(make)", "ls `make`", `ls "$(make)"`, "ls $(ls)", "cat <(make)", "ls > >(make)", "ls $X", "ls ${X:-a}", "ls ${X:=$(make)}", "$X",
			"echo $((x))", "echo $((a[$(make)]))", "((x=1))", "let x=1", "for ((;;)); do ls; done", "for PATH in /tmp; do ls; done",
			"if make; then ls; fi", "if ls; then ls; else make; fi", "until ls; do make; done", "case $(make) in a) ls;; esac", "case a in $(make)) ls;; esac",
			"ls() { make; }; ls", "function cat { ls; }", "coproc make", "time make", "[[ $(make) ]]", "[[ 'a[$(make)]' -eq 1 ]]", "[[ -v 'a[$(make)]' ]]",
			"cat <<E\n$(make)\nE", "cat <<E\n`make`\nE", "cat <<E\n$X\nE", "cat <<< $(make)", "cat <<'E'\na\nE\nmake", "cat <<E\nE\\\n\nmake\nE",
			"echo \"$(cat <<E\n$(make)\nE\n)\"", "echo \"$(cat <<'E'; make\na\nE\n)\"", "echo \"$(cat f <<'E'\na\nE\n)\"", "$(cat <<'E'\nmake\nE\n)",
			"echo \"$(cat <<'E'\nE)\"; make; \"\nE\n)\"", "{make,ls}", `$'\x6dake'`, "l?", "ls *", "ls @(a)", "ls ~root", "ls 'open", "ls &&", "ls )",
			"ls\r#; make", "ls #\\\nmake", "ls # a \\\nmake", "(ls a #\\\nmake)", "cat <(ls #\\\nmake)", "ls >/dev/null #\\\nmake", "#\\\nls", "ls\x00; ls", "X=1", "X=1 ls", "export X=1", "export", "declare -p", "a[0]=1", "ls {fd}>/dev/null",
			"ls a#; make", "echo $[x]", "echo ${!x}", "cat < /dev/tcp/other.test/80",
		},
	}.under(t, "{command: [ls, cd, cat, echo]}", scope.Call{})
}

func TestExceptedCommands(t *testing.T) {
	table{
		pass: []string{
			"git status", "git commit -m 'do not push'", "git log pushed", "ls bin/rm -rf", "git reset --soft", "rm -r a", "rm -f a", "find . -name a -executable",
			"sed -n 1p f", "go test -count=1", "git checkout --force-x", "find . -depth -type l -print",
		},
		fail: []string{
			"git push", "git -C repo push", "git -c a=b push origin", "/usr/bin/git push", "git 'push'", `git pu\sh`, `git p"us"h`, "git {push,origin}",
			"git pu{s,}h", `git $'\160ush'`, "git -c alias.p=push p", "git reset --hard", "git reset HEAD --hard", "git reset --har", "git checkout --force=1",
			"rm -rf a", "rm -fr a", "rm -r -f a", "rm a -f -vr", `find . -exec ls {} \;`, "find . -execdir ls {} +", "find . -delete",
			"sed -i s/a/b/ f", "sed -ni p f", "sed -i.bak p f", "go test -exec=x", "go test --exec x", "go test -c",
		},
	}.under(t, `{command: [git, /usr/bin/git, rm, find, ls, sed, go], except: [git push, git reset --hard, git checkout --force, rm -rf,
		"find -exec", find -execdir*, find -delete, sed -i, go -exec, go test -c]}`, scope.Call{})
}

func TestWrappersAreSeenInto(t *testing.T) {
	table{
		pass: []string{
			"env ls", "env CI=1 ls", "sudo -u me ls", "timeout -k 1 5 ls", "nice -n5 ls", "ls | xargs -n1 ls", "sh -c 'ls; git status'", "bash -lc ls",
			"bash -euo pipefail -c ls", "sh build.sh", "sh <<'E'\nls\nE", `find . -exec ls {} \;`, "eval ls", "command -v make", "doas apt update", "bash --version",
		},
		fail: []string{
			"env make", "env -i make", "env X=1 ls", "env -S 'make x'", "env -C /tmp ls", "sudo make", "sudo -s", "sudo env nice make", "timeout 5 make", "ls | xargs make",
			"ls | xargs git", "ls | xargs env", "ls | xargs sh -c", "ls | xargs -I ls ls", "ls | xargs -I{} sh -c 'ls {}'", "sh -c make", "sh -c 'git push'", "bash -c 'ls > f'",
			`sh -c "sh -c 'git push'"`, "ls | sh", "ls | sh -s a", "ls | sh /dev/stdin", "sh <(ls)", "sh <<< make", "sh < f", `find . -exec make {} \;`,
			`find . -exec ls {} + -exec make \;`, `find . -exec sh -c 'ls {}' \;`, "eval 'ls; make'", "command make", "command git push", "doas apt remove x", "apt update",
			strings.Repeat("env ", 40) + "ls",
		},
	}.under(t, `{command: [ls, git, env, sudo, timeout, nice, xargs, sh, bash, find, eval, command, doas apt update], except: [git push], env: [CI]}`, scope.Call{})
	table{fail: []string{"env ls", "sudo ls", "sh -c ls", "xargs ls", "exec ls", "source f"}}.under(t, "{command: [ls]}", scope.Call{})
}

func TestVariables(t *testing.T) {
	table{
		pass: []string{"CI=1 ls", "CI=1; ls", "export CI=1 && ls", "GOOS=linux GOARCH=arm ls", "read -r CI", "unset CI", "set -euo pipefail; ls", "printf '%s' a"},
		fail: []string{
			"PATH=/tmp ls", "CI=1 PATH=/tmp ls", "export PATH=/tmp", "export 'PATH=/tmp'", "declare -n CI=PATH", "CI=$(make) ls", "read PATH", "unset PATH",
			"printf -v PATH /tmp", "CI[$(make)]=1", "set -k; ls PATH=/tmp", "command export PATH=/tmp", "test -v 'a[$(make)]'", "alias ls=make",
		},
	}.under(t, `{command: [ls, read, unset, printf, set, command, export, test, alias], env: [CI, "GO*"]}`, scope.Call{})
}

func TestRedirects(t *testing.T) {
	table{
		pass: []string{
			"echo > src/f", "echo >> $T/ws/src/new/f", "echo 2>/dev/null", "echo &>/dev/null", "echo 2>&1 >&2 3>&-", "cd src && echo > f", "cd src; echo > f",
			"(cd ..); echo > src/f", "cd src/deep && echo > ../f", "echo < main.go", "echo > src/a*", "cd src || echo; echo > f",
		},
		fail: []string{
			"echo > f", "echo >> f", "echo >| f", "echo &> f", "echo &>> f", "echo >& f", "echo 2> f", "echo <> f", "> f", "{ echo; } > f", "echo > src/../f", "echo > out/f",
			"echo > ~/f", "echo > $X", "echo > /dev/sda", "echo > /dev/null/../sda", "echo > /dev/fd/1", "cd .. && echo > src/f", "cd out; echo > src/f", "cd && echo > src/f",
			"cd - && echo > src/f", "cd missing; echo > ../src/f", "(cd src); echo > f", "cd src & echo > f", "cd src | echo > f", "cd src > f", "! cd src || cd .. && echo > f",
			"while echo > src/f; do cd ..; done", "command cd .. && echo > src/f", "echo > {src/f,f}", "rmdir src; cd src; echo > f", "eval 'cd ..'; echo > src/f",
		},
	}.under(t, `{command: [echo, cd, command, rmdir, eval], writes: ["src/**"]}`, project(t))
	table{
		pass: []string{"echo > /srv/f", "cd /srv && echo > f"},
		fail: []string{"echo > f", "cd /srv; echo > f", "echo > /srv/*", "echo > /srv/../f"},
	}.under(t, `{command: [echo, cd], writes: ["/srv/**"]}`, scope.Call{})
}

func TestGlobsAreExpandedOnTheDisk(t *testing.T) {
	table{
		pass: []string{"git add src/*.go", "git add *.none", "git add 'bait/*'", "git add ../ws/*.go"},
		fail: []string{"cd bait && git p*", "cd bait && git pus[h]", "git add out/../*", "git add .*/f"},
	}.under(t, "{command: [git, cd], except: [git push]}", project(t))
}

func TestOperandsStayWithinPaths(t *testing.T) {
	table{
		pass: []string{
			"cat main.go src/*.go", "cat $T/ws/main.go", "cd src && cat ../main.go", "cd src; cat ../main.go", "grep -rn /api/users src", "grep '//' main.go", "grep -rn -A 2 ../other src", "git grep -n /", "cat main.go; cd src; cat ../main.go",
			"sed -n '/func/,/^}/p' main.go", "git commit -m '/health now answers'", "git diff main..topic -- src", "git log --format=%h/%s", "echo /etc/passwd",
			"cat /dev/null", "cc -Isrc/deep main.go", "cut -d/ -f1 main.go", "git clone https://example.test/a/b", "cat <(cat main.go)", "git -C src status", "cat ./...",
		},
		fail: []string{
			"cat $T/other/f", "cat ../other/f", "cat out/f", "cat out/*", "cat o*/f", "cat **/f", "cat ~/.ssh/id", "cat {main.go,../other/f}", "cat < ../other/f", "cat -- ../other/f",
			"cd .. && cat ws/main.go", "cd", "cd -", "cd out", "cat out/../x", "grep a $T/other", "grep $T/other -e a", "grep --exclude-from $T/other/f a", "grep 3 $T/other", "grep -1 3 ../other", "grep -f $T/other/new a", "grep --file=$T/other/f a",
			"cc -I$T/other", "cc -o../x", "cc -xo$T/other/new", "git -C .. status", "git --git-dir=../other log", "git clone file://$T/other", "cc of=$T/other/f", "cc @$T/other/f",
			"cat /no/such/place", "cat /", "echo a | xargs cat", "OUT=$T/other cc",
		},
	}.under(t, `{command: [cat, cd, grep, sed, git, echo, cc, cut, xargs], env: [OUT], paths: ["**"]}`, project(t))
}

func TestTheCallCanMoveWhereACommandStarts(t *testing.T) {
	c, s := project(t), load(t, `tools: {t: {open: true, args: {command: {command: [ls], paths: ["**"]}}}}`)
	c.Name = "t"
	table{pass: []string{"src", "."}, fail: []string{"..", "out", "/", "~"}}.run(t, func(dir string) *scope.Refusal {
		return refusal(t, s, with(*with(c, "command", "ls"), "workdir", dir))
	})

	up := with(*with(c, "command", "ls ../main.go"), "workdir", "src")
	if refusal(t, s, up) == nil {
		t.Error("a workdir that the tool may ignore lets a path out")
	}
	s = load(t, `tools: {t: {args: {command: {command: [ls], paths: ["**"]}, workdir: {path: "**"}}}}`)
	if r := refusal(t, s, up); r != nil {
		t.Errorf("with workdir named by the scope: %s", r.Message)
	}
}

func TestHugeShellText(t *testing.T) {
	table{
		pass: []string{"cat <<'E'\n" + strings.Repeat("f(a, {b})\n", 50_000) + "E", strings.Repeat("ls && ", 500) + "ls"},
		fail: []string{
			strings.Repeat("( ", 400_000), strings.Repeat("$(", 400_000), strings.Repeat("ls|", 100_000) + "ls", "ls " + strings.Repeat("{a,b}", 40),
			"ls {1..999999999}", "ls " + strings.Repeat("{", 100_000), "ls " + strings.Repeat("a", 2<<20), strings.Repeat("while cd a; do ", 40) + "ls" + strings.Repeat("; done", 40),
		},
	}.under(t, "{command: [ls, cat, cd]}", scope.Call{})
}
