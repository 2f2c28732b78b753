package scope_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/scope"
)

func guarded(t testing.TB) (*scope.Guard, scope.Call) {
	c := project(t)
	return scope.NewGuard([]string{expand("$T/home/state/ambit", c)}, []string{c.Root + "/ambit.yaml", c.Root + "/.claude/settings.json"}), c
}

func TestGuardInShellText(t *testing.T) {
	g, c := guarded(t)
	c.Name, c.Category = "Bash", "EXECUTE"
	table{
		pass: []string{
			"cat ambit.yaml", "git add ambit.yaml", "git -C . diff ambit.yaml", "ls ~", "ls -la . ..", "echo x > notes.txt", "cp ambit.yaml /tmp/copy", "sed -n 1p ambit.yaml", "sudo cat ambit.yaml",
			"grep -r ambit .", "git commit -m 'Run ambit init, then edit ambit.yaml'", "echo ambit revoke", "mv src/a.go .", "cp src/a.go ..", "rm -rf src $X/build", "find . -name '*.pyc' -delete",
			"find . -name '*.go' -exec wc {} +", "ambit explain --user a t", "ambit -c ambit.yaml check", "ambit --help", "ambit version", "go build ./cmd/ambit", "go test ./...", "echo $(date) $X",
			"cat > README.md <<'E'\nRun ambit init and edit ambit.yaml\nE", "gh pr create --title 'ambit init is faster'", "bash -c 'echo ambit init'", "cd ambit && npm init", "mkdir -p .claude/commands",
			"sed '1r ambit.yaml' main.go", "sed -e 's/ambit init/ambit serve/' main.go", "awk '/ambit init/ { print }' main.go", "sed -i 's/a/r/;s/w/see ambit.yaml/' src/w.go",
			"git rm 'tmp*'", "git rm 'src/*.yaml'", "git checkout old -- src", "git restore --staged .claude", "cp -r src/ backup", "mv src lib", "cp main.go ~", "rsync -t main.go src",
		},
		fail: []string{
			"cat ~/state/ambit/keys/root", "ls $T/home/state/ambit", "cat $HOME/state/ambit/keys/root", "cat peek/keys/root", "cat ~/st*/a*/keys/*", "cd ~/state && ls ambit", "cd ~/state; ls AMBIT",
			"ls $XDG_STATE_HOME/ambit", "D=~/state; ls $D/ambit", "cat < peek/keys/root", "x --dir=$T/home/state/ambit", `sh -c "cat peek/keys/root"`, "ls peek 'open", "ls peek\n)",
			"echo > ambit.yaml", "echo >> conf", "tee ambit.yaml", "sed -i s/a/b/ ambit.yaml", "rm ambit.yaml", "rm *.yaml", "mv ambit.yaml x", "mv x ambit.yaml", "cp x ambit.yaml", "cp /tmp/ambit.yaml .",
			"cp -t . /tmp/ambit.yaml", "cp -r /tmp/.claude .", "dd of=ambit.yaml", "git checkout old ambit.yaml", "git rm ambit.yaml", "git diff --output=ambit.yaml", "ln -s ambit.yaml x", "chmod 0 ambit.yaml",
			`python3 -c "open('ambit.yaml','w')"`, "cd src && rm ../ambit.yaml", "echo ambit.yaml | xargs rm", "rm -rf .claude", "mv .claude x", "rm -rf .", "rm -rf ~/state", "mv ../ws ../x", "find . -delete", "find -delete", "find -L . -delete",
			"find . -name '*.yaml' -exec rm {} +", "echo 'rm ambit.yaml' | sh", "for f in main.go ambit.yaml src; do rm $f; done", "rm $(ls ambit.yaml)",
			"sed 'w ambit.yaml' main.go", "sed -n -e 1p -e '$Wambit.yaml' main.go", "sed -ne's/r/x/gw ambit.yaml' main.go", "sed -ewambit.yaml main.go",
			"sed '1{r peek/keys/root\n}' main.go", "sed --expression='w peek/new' main.go", "sed 'w $T/ws/ambit.yaml' main.go", "sed '1e ambit revoke' main.go",
			"sed 's/.*/ambit revoke --user a/e' main.go", `awk 'BEGIN { system("ambit keys rotate") }'`, `awk '{ print | "ambit revoke" }' main.go`, "awk -f - <<E\nBEGIN { system(\"ambit revoke\") }\nE",
			"git rm '*.yaml'", "git rm '.cl*json'", "git -C src rm '../amb*'", "git checkout old -- .claude", "git checkout old -m ambit.yaml", "cp -rT src .", "cp -r src/ .", "rsync -a src/ .",
			"cp -t. /tmp/ambit.yaml", "cp -- -t /tmp/ambit.yaml .", "cp -rT 1 .", "cp -vt . /tmp/ambit.yaml", "mv --target-directory=. /tmp/ambit.yaml", "cd /tmp && cp --parents .claude/settings.json $T/ws",
			"ambit revoke --user a", "ambit -c f keys rotate", "ambit --json task list", "ambit unheard-of", "/usr/local/bin/ambit init", "AMBIT.exe serve", "am'b'it hook x", "env X=1 ambit stdio", "ls; sudo -u a ambit task new",
			"sh -c 'ambit approvals allow 1'", "echo $(ambit keys rotate)", "strace -f ambit backup f", "strace -f ambit revoke", "go run ./cmd/ambit task new", "tmux new 'ambit revoke'", "echo revoke | xargs ambit", "$(which ambit) revoke",
			"A=ambit; $A revoke", "ambit $X", "echo 'ambit revoke' | bash", "f() { ambit revoke; }", `find . -exec ambit revoke \;`, "eval ambit revoke", "python3 <<E\nos.system('ambit revoke')\nE",
			strings.Repeat("ls;", 5000) + "ambit revoke",
		},
	}.run(t, func(text string) *scope.Refusal { return g.Check(with(c, "command", expand(text, c))) })
}

func TestGuardInArguments(t *testing.T) {
	g, c := guarded(t)
	c.Bases = []string{expand("$T/home", c)}
	table{
		pass: []string{
			`READ read {"path":"ambit.yaml"}`, `READ list {"path":"~"}`, `READ open {"db":"sqlite://$T/home/state/ambit2/db"}`, `WRITE write {"path":"new.txt","content":"ambit.yaml"}`, `WRITE write {"path":"ambit.yaml.bak","data":"see ambit.yaml"}`,
			`WRITE move_file {"source":"src/a.go","destination":"."}`, `WRITE create_directory {"path":"."}`, `EXECUTE run {"command":["cat","ambit.yaml"],"cwd":"."}`, `READ grep {"pattern":"ambit init"}`,
			`EXECUTE Bash {"command":"ls","description":"ambit init comes next"}`, `EXECUTE run {"command":"cat","args":["ambit.yaml"]}`, `WRITE edit {"command":"view","path":"main.go"}`,
		},
		fail: []string{
			`READ read {"path":"~/state/ambit/keys/root"}`, `READ read {"paths":["a","peek/keys"]}`, `READ read {"path":"state/ambit"}`, `READ read {"uri":"file://$T/home/state/%61mbit"}`,
			`READ open {"db":"sqlite://$T/home/state/ambit/db"}`, `READ sql {"sql":"ATTACH '$T/home/state/ambit/db' AS a"}`,
			`READ read {"query":"$T/home/state/ambit"}`, `READ read {"a":{"b":[{"c":"out/../home/state/ambit"}]}}`, `WRITE write {"path":"ambit.yaml"}`, `WRITE write {"path":"conf"}`, `WRITE write {"directory":"src","path":"ambit.yaml"}`, `WRITE write {"path":"Ambit.YAML"}`,
			`WRITE write {"files":{"ambit.yaml":"x"}}`, `WRITE move_file {"source":".claude","destination":"x"}`, `WRITE move_file {"source":"x","destination":"ambit.yaml"}`, `WRITE delete_dir {"path":"~/state"}`,
			`EXECUTE run {"command":["ambit","revoke"]}`, `EXECUTE run {"command":"ambit","args":["revoke"]}`, `EXECUTE run {"argv":["bash","-lc","rm ambit.yaml"]}`, `EXECUTE run {"input":"ambit revoke"}`,
			`WRITE run {"cmd":"ambit revoke"}`, `EXECUTE run {"command":"rm settings.json","workdir":".claude"}`, `EXECUTE run {"commands":["ls","ambit revoke"]}`, `EXECUTE run {"command":"ls","cwd":"peek"}`,
		},
	}.run(t, func(line string) *scope.Refusal {
		parts := strings.SplitN(expand(line, c), " ", 3)
		c.Category, c.Name, c.Args = parts[0], parts[1], call(t, "", parts[2]).Args
		return g.Check(&c)
	})
}

func TestNoSpellingOfAHiddenPathPasses(t *testing.T) {
	g, c := guarded(t)
	c.Name, c.Category = "t", "EXECUTE"
	testkit.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom([]string{"peek", "~/state/ambit", "$T/home/state/ambit", "../home/state/ambit", "out/../home/state/ambit"}).Draw(r, "start")
		name += strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"/", "/.", "/keys", "/new", "/keys/.."}), 0, 5).Draw(r, "rest"), "")
		text := expand(name, c)
		if g.Check(with(c, "path", text)) == nil {
			r.Fatalf("the path %s passes", text)
		}
		text = "cat " + text
		for _, wrap := range rapid.SliceOfN(rapid.SampledFrom([]string{"( %s )", "ls && %s", "%s | wc", "echo $( %s )", "if ls; then %s; fi"}), 0, 4).Draw(r, "wraps") {
			text = fmt.Sprintf(wrap, text)
		}
		text = fmt.Sprintf(rapid.SampledFrom([]string{"%s", "sudo sh -c '%s'", "bash <<'E'\n%s\nE"}).Draw(r, "shell"), text)
		if g.Check(with(c, "command", text)) == nil {
			r.Fatalf("the command %s passes", text)
		}
	})
}
