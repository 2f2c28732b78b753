package scope

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/disk"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

// shellCase judges commands in a folder with a few files. One that starts with "!" must be refused.
func shellCase(t *testing.T, rules string, commands ...string) {
	t.Helper()
	s, err := Load("scope.yaml", []byte(rules))
	testkit.NoError(t, err)
	root := t.TempDir()
	for _, name := range []string{"a.go", "b.go", ".env", ".env.example"} {
		testkit.NoError(t, os.WriteFile(filepath.Join(root, name), []byte("API_KEY=abc123\n"), 0o600))
	}
	testkit.NoError(t, os.Symlink(".env", filepath.Join(root, ".env.sample")))
	for _, command := range commands {
		command, refused := strings.CutPrefix(command, "!")
		call := &Call{Name: "Bash", Category: "EXECUTE", Disk: disk.Local{}, Root: root, Args: rawjson.Object{{Name: "command", Value: rawjson.Quote(command)}}}
		if verdict, _ := s.Check(call, nil); refused != (verdict.Refusal != nil) {
			t.Errorf("%s: got %+v", command, verdict.Refusal)
		}
	}
}

func TestCommandSets(t *testing.T) {
	shellCase(t, `tools: {Bash: {args: {command: {command: ["@read", "@git", "@build", git reset --hard], except: [git pull]}}}}`,
		"git -C sub status", "git reset --hard", "CI=1 npm ci --silent", "env CI=1 go test", "python a.py",
		"GIT_PAGER=cat git log", "!GIT_PAGER=sh git log", "!GIT_PAGER=sh git log; GIT_PAGER=cat git log", "!GIT_PAGER+=cat git log",
		"!git pull", "!git push", "!git branch -D x", "!git -c a=b status", "!npm install left-pad", "!env", "!env CI=1", "!PATH=. ls",
		"!python -cpass#.py", "!rm a.go", "!echo x | xargs git branch", "!jq -n env", "jq .env.name a.go")
	for rule, want := range map[string]string{`["@gti"]`: `did you mean "@git"`, `[ls], except: ["@git"]`: "can only allow"} {
		if _, err := Load("s", []byte("args: {c: {command: "+rule+"}}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", rule, err)
		}
	}
}

func TestSetsKnowOptionsAndAskAboutTheRest(t *testing.T) {
	shellCase(t, `tools: {Bash: {args: {command: {command: ["@read", "@git", "@build"]}}}}`,
		`git commit -qam '- a list'`, `git commit -mfix`, `sort -rnk2 -t, a.go`, `make -kj4 -C sub test V=1`, `go build -ldflags '-s -w' .`,
		`npm test -- --anything`, `pytest -p no:cacheprovider`, `git fetch origin main:main`, `npm ci -w web`,
		`!git commit -qn`, `!git commit --amen`, `!git commit --author -- -n`, `!git branch -mf a`, `!git rebase -m --exec=x`, `!git switch -C main`,
		`!git fetch host:repo`, `!git fetch --upload=x`, `!git symbolic-ref HEAD --delete`, `!gh pr list --json url -q '$ENV'`,
		`!sort --compress=sh`, `!wc --files0=a.go`, `!tar tIf sh a.tar`, `!cloc --extract-with=sh .`, `!date 01010000`,
		`!make ship`, `!make test GO=curl`, `!make test ARGS='-exec x'`, `!make -C -- --eval=x`, `!make test=x`, `!python -v -mhttp.server`, `!npx version`,
		`!pnpm install -w zod`, `!npm install --filter zod`, `!npx tsup --onSuccess x`, `!node --test --run x`, `!pylint --init-hook=x`, `!pytest -p x`,
		`!python manage.py migrate`, `!node node_modules/npm/bin/npm-cli.js x`, `!go test -mod=mod other.test/x`, `!go build -overlay x`,
		`!mvn -Dtest site`, `!dotnet build -p:PreBuildEvent=x`, `!cargo clippy -- -C linker=x`, `!echo -f | xargs git add`)
	shellCase(t, `tools: {Bash: {args: {command: {command: [sort], except: [sort --compress-program]}}}}`, "sort --check", "!sort --compress=sh")
}

func TestSetsAllowOnlyPlainSed(t *testing.T) {
	shellCase(t, `tools: {Bash: {args: {command: {command: ["@edit"]}}}}`,
		`sed -n 1,5p a.go`, `sed -i -E 's/(e|w) x/\1/g;/^$/d' a.go`, `sed -ne '/a/,/b/{s|x|y|;p}' a.go`, `sed '2a e x' a.go`,
		`!sed 1e a.go`, `!sed 's/a/b/e' a.go`, `!sed 's/a/b/w f' a.go`, `!sed '1r f' a.go`, `!sed -e p -e 'e x' a.go`, `!sed p --expression=e a.go`,
		`!sed 's/[/]/g;s/e' a.go`, "!sed '2a x\ne y' a.go", `!sed -nf script a.go`, `!sed -ie 'e x' a.go`, `!sed -ie p -e 'e x' a.go`)
}

func TestLoopsOverKnownWords(t *testing.T) {
	shellCase(t, `tools: {Bash: {args: {command: {command: [git, cat, echo, sh, read], except: [git push], env: [f, IFS], paths: ["**"]}}}}`,
		`for f in *.go; do cat "$f" ${f}.bak; done`, `cat a.go; echo "status $?"`,
		`!for f in status push; do git $f; done`, `!for f in pu; do git ${f}sh; done`, `!for f in "x push"; do git $f; done`,
		`!for f in a; do read f; cat $f; done`, `!for f in a; do f=/etc; cat $f; done`, `!for f in a.go; do cat ${f/a/..}; done`,
		`!IFS=x; for f in axpush; do git $f; done`, `!for f in a; do sh -c 'cat $f/etc'; done`, `!for f in a; do echo; done; cat $f`,
		`!for f in a; do for f in "x push"; do echo; done; git $f; done`, `!for g in a; do cat $g; done`, `!cat a$?`, `!echo > a$?`)
}

func TestReadOnlyPaths(t *testing.T) {
	shellCase(t, `tools: {Bash: {args: {command: {command: ["@read", "@edit"], writes: ["**"], read_only: ["**/.git"]}}}}`,
		"cat .git/HEAD", "cp .git/HEAD head", "rm .gitignore", "!rm -rf sub/.git", "!echo x > .git/HEAD", "!cp a.go .GIT/x", "!cd .git && touch x")
}

func TestProtectExemptionsAndGlobs(t *testing.T) {
	shellCase(t, `{allow: [Bash], protect: ["**/.env*", "!**/.env.{example,sample}"]}`,
		"cat .env.example", "grep -r --include='*.go' x .", "grep .env.missing a.go", "jq .env.name a.go",
		"!cat .env", "!cat .env.sample", "!cat .env.example/../.env", "!grep -r --include='.en*' x .", "!git log -p -- '**/.en?'")
}

func TestProtectSeesWhatASweepWouldShow(t *testing.T) {
	shellCase(t, `{allow: [Bash], protect: ["**/.env*", "!**/.env.example"]}`,
		`grep -rn "func main" .`, `grep -r 'TODO\|FIXME'`, `grep -rE 'class \w+Error|def [a-z]+_test' .`, `grep -r api_key .`, `grep -r API_KEY --include=*.go .`,
		`grep -r API_KEY --exclude='.*' .`, `grep API_KEY a.go`, `rg API_KEY`, `rg -uu nothing`, `rg --files -uu`, `diff a.go b.go`,
		`find . -type f -exec grep -l nothing {} +`, `find . -name '*.go' -exec nl {} +`, `find . -type f -exec wc {} +`, `echo .env >> .gitignore`,
		`!grep -r API_KEY .`, `!grep -r API_KEY`, `!grep -ri api_key .`, `!grep -r '' .`, `!grep -r . .`, `!grep -rv nothing .`, `!grep -r -e nothing -e KEY .`,
		`!grep -r 'nothing\|KEY' .`, `!grep -rE 'KEYS?' .`, `!grep -rE '(nothing)?' .`, `!grep -r '[xA]PI' .`, `!grep -rE 'x{0}API' .`, `!grep -rP '\x41' .`,
		`!grep -rA 3 KEY .`, `!grep -r -f a.go .`, `!grep -d recurse KEY .`, `!grep -r --exclude=x --include=y KEY .`, `!grep --rec KEY`, `!sh -c 'grep -r KEY'`,
		`!rg --hidden KEY`, `rg -uu --sort path nothing`, `!rg -uu --sort path KEY`, `!rg -uu --stats KEY`, `!rg -.v nothing`, `!grep -r --reg=KEY x`, `!grep -ry key`,
		`!grep -r --label x KEY`, `!grep -r --text KEY a.go .`, `!rg -g x --iglob "*" KEY`, `!mv . x`,
		`!rg -. KEY`, `!rg -uu --passthru nothing`, `!rg -g '*' KEY`, `!diff -N . x`, `!cp -r . x`,
		`!find . -type f -exec nl {} +`, `!find -exec grep KEY {} +`, `!find -name a.go -exec grep -r KEY . {} +`, `!echo .env >> list`, `!echo $(cat .env) >> .gitignore`)
}

func TestSetsForeseeEverydaySubstitutions(t *testing.T) {
	shellCase(t, `{protect: ["**/.env*"], tools: {Bash: {args: {command: {command: ["@read", "@edit", "@git", "@build"], paths: ["**"]}}}}}`,
		`make -j$(nproc)`, `make -j "$(nproc)"`, `ls "$(pwd)/a.go" $PWD`, `PYTHONPATH=$(pwd) pytest`, `git log $(git merge-base HEAD main)..HEAD`,
		`find . -name '*.go' | xargs wc -l | tail -1`, `find . -type f -name '*.go' -print0 | xargs -0 grep -n KEY`,
		`!cat $(nproc)/etc/passwd`, `!cat $(pwd)/../x`, `!cat $PWD/.en?`, `!cat ${PWD/a/b}`, `!cat $(git merge-base a b)`, `!git diff $(git merge-base a $(id))`,
		`!find . -name '*' | xargs cat`, `!find . -type f | xargs cat`, `!find . -name '*.go' | xargs rm`, `!find . -name '*.go' -printf /etc/passwd | xargs cat`,
		`!find . -name '*.go' | xargs -d o cat`, `!find . -name '*.go' | xargs cat < a.go`, `!find . -name '*.go' | tr a b | xargs cat`,
		`!touch 'x .y.go'; find . -name '*.go' | xargs cat`, `!find . -print -name '*.go' | xargs cat`)
	shellCase(t, `tools: {Bash: {args: {command: {command: [ls, pwd]}}}}`, "ls; pwd", "!ls $(pwd)")
}

func TestGuardKeepsItsKeysFromASweep(t *testing.T) {
	root := t.TempDir()
	testkit.NoError(t, errors.Join(os.Mkdir(root+"/state", 0o700), os.WriteFile(root+"/state/keys.json", []byte(`{"secret":"c2VjcmV0"}`), 0o600)))
	guard := NewGuard([]string{root + "/state"}, nil)
	for command, refused := range map[string]bool{
		"grep -r TODO .": false, "grep -r secret src": false, "grep -r secret --include='*.go'": false, "find . -exec wc {} +": false,
		"grep -r secret .": true, "grep -r '' ..": true, "rg .": true, "cp -r . /x": true, "find -name '*.json' -exec cat {} +": true,
		"find . -name '*.json' | xargs cat": true,
	} {
		call := &Call{Name: "Bash", Category: "EXECUTE", Disk: disk.Local{}, Cwd: root, Args: rawjson.Object{{Name: "command", Value: rawjson.Quote(command)}}}
		if got := guard.Check(call); refused != (got != nil) {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}

func TestGuardCoversHostSettingsAnywhere(t *testing.T) {
	guard := NewGuard(nil, []string{".claude/settings.json"})
	for command, refused := range map[string]bool{
		"cat sub/.claude/settings.json": false, "git commit -m 'explain claude --bare and disableAllHooks'": false, "claude --version": false,
		"touch sub/.Claude/settings.json": true, "claude mcp add x y": true, "npx @google/gemini-cli hooks disable ambit": true,
		`claude -p x --settings '{"disableAllHooks":true}'`: true, "codex -c features.hooks=false": true,
	} {
		call := &Call{Name: "Bash", Category: "EXECUTE", Cwd: "/project", Args: rawjson.Object{{Name: "command", Value: rawjson.Quote(command)}}}
		if got := guard.Check(call); refused != (got != nil) {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}
