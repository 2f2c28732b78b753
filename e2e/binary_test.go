// Package e2e tests Ambit as its users meet it: the built binary, over real sockets and pipes.
package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// programs are what this test binary becomes when it is started as `BINARY program NAME`,
// such as a mock server on stdio. Each file adds its own.
var programs = map[string]func(args []string){}

// program returns the command that runs one of programs.
func program(name string, args ...string) []string {
	self, _ := os.Executable()
	return append([]string{self, "program", name}, args...)
}

var binDir string

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "program" {
		programs[os.Args[2]](os.Args[3:])
		return
	}
	var err error
	if binDir, err = os.MkdirTemp("", "ambit-e2e"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// build runs under the race detector when the tests do.
var build = sync.OnceValues(func() (string, error) {
	// The test cache must notice a change to any source of the binary.
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
	path := filepath.Join(binDir, "ambit")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	args := []string{"build", "-ldflags=-s -w", "-o", path}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, buildErr := exec.Command("go", append(args, "../cmd/ambit")...).CombinedOutput(); buildErr != nil {
		err = fmt.Errorf("%w: %s", buildErr, out)
	}
	return path, err
})

// binary returns the path of the built ambit.
func binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	testkit.NoError(t, err)
	return path
}

// raceOptions makes a race end the binary, and spares a second's wait at each exit.
const raceOptions = "halt_on_error=1 atexit_sleep_ms=0"

// A project is a temporary folder to run ambit in. It has a home and a default state directory of its own.
type project struct {
	t   testing.TB
	dir string
	env []string
}

func newProject(t testing.TB, files map[string]string) *project {
	t.Helper()
	home := t.TempDir()
	p := &project{t: t, dir: t.TempDir(), env: []string{"HOME=" + home, "XDG_STATE_HOME=" + filepath.Join(home, "state"), "GORACE=" + raceOptions}}
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, text string) {
	p.t.Helper()
	testkit.NoError(p.t, errors.Join(os.MkdirAll(filepath.Dir(p.path(name)), 0o755), os.WriteFile(p.path(name), []byte(text), 0o644)))
}

func (p *project) read(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(p.path(name))
	testkit.NoError(p.t, err)
	return string(text)
}

// edit replaces text that must be in the file exactly once.
func (p *project) edit(name, old, with string) {
	p.t.Helper()
	text := p.read(name)
	if strings.Count(text, old) != 1 {
		p.t.Fatalf("%s does not hold %q exactly once", name, old)
	}
	p.write(name, strings.Replace(text, old, with, 1))
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary(p.t), args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), p.env...)
	return cmd
}

type output struct {
	stdout, stderr string
	status         int
}

// run runs ambit to its end, with the given standard input.
func (p *project) run(stdin string, args ...string) output {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// ambit runs a command that must succeed, and returns what it printed.
func (p *project) ambit(args ...string) string {
	p.t.Helper()
	out := p.run("", args...)
	if out.status != 0 {
		p.t.Fatalf("ambit %s: exit status %d\n%s%s", strings.Join(args, " "), out.status, out.stdout, out.stderr)
	}
	return strings.TrimSpace(out.stdout)
}

// TestScripts runs the shell transcripts in testdata. In them, `status N ambit ...`
// asserts an exit status, and `$PROGRAM program NAME` starts one of programs.
func TestScripts(t *testing.T) {
	t.Parallel()
	path := filepath.Dir(binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Vars = append(env.Vars, "PATH="+path, "HOME="+home, "GORACE="+raceOptions, "PROGRAM="+program("")[0])
			return os.Mkdir(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				if err := ts.Exec(args[1], args[2:]...); err != nil {
					exit, ok := errors.AsType[*exec.ExitError](err)
					if !ok {
						ts.Fatalf("%v", err)
					}
					got = exit.ExitCode()
				}
				if fmt.Sprint(got) != args[0] {
					ts.Fatalf("exit status %d, want %s", got, args[0])
				}
			},
		},
	})
}
