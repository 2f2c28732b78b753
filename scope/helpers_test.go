package scope_test

import (
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/disk"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

func load(t testing.TB, yaml string) *scope.Scope {
	t.Helper()
	s, err := scope.Load("scope.yaml", []byte(yaml))
	testkit.NoError(t, err)
	return s
}

// withRule holds the argument x of the tool t to a rule.
func withRule(t testing.TB, rule string) *scope.Scope {
	t.Helper()
	return load(t, "tools: {t: {args: {x: "+rule+"}}}")
}

func call(t testing.TB, name, args string) *scope.Call {
	t.Helper()
	object, err := rawjson.Parse([]byte(args))
	if err != nil {
		t.Fatalf("%s: %v", args, err)
	}
	return &scope.Call{Name: name, Args: object}
}

// with returns a copy of c that has one more argument, a string.
func with(c scope.Call, name, text string) *scope.Call {
	c.Args = c.Args.With(name, rawjson.Quote(text))
	return &c
}

// task is a History that is kept the way a gate keeps one.
type task struct {
	spent                    map[string]*big.Rat
	called, succeeded, facts []string
}

func (k *task) Spent(counter string, _ time.Duration) (*big.Rat, error) {
	if sum, ok := k.spent[counter]; ok {
		return sum, nil
	}
	return new(big.Rat), nil
}

func matchesAny(want string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return pattern.Match(want, name) })
}

func (k *task) Called(tool string) (bool, error)    { return matchesAny(tool, k.called), nil }
func (k *task) Succeeded(tool string) (bool, error) { return matchesAny(tool, k.succeeded), nil }
func (k *task) Saw(fact string) (bool, error)       { return slices.Contains(k.facts, fact), nil }

// try judges a call and spends what it costs, as if every question were approved.
// It returns "allow", "ask" or the refusal's code.
func (k *task) try(t testing.TB, s *scope.Scope, c *scope.Call) string {
	t.Helper()
	v, err := s.Check(c, k)
	testkit.NoError(t, err)
	if v.Refusal != nil {
		return v.Refusal.Code
	}
	if k.spent == nil {
		k.spent = map[string]*big.Rat{}
	}
	for _, spend := range v.Spends {
		sum, _ := k.Spent(spend.Counter, spend.Per)
		k.spent[spend.Counter] = sum.Add(sum, spend.Amount)
	}
	k.called = append(k.called, c.Name)
	if v.Ask != nil {
		return "ask"
	}
	return "allow"
}

func refusal(t testing.TB, s *scope.Scope, c *scope.Call) *scope.Refusal {
	t.Helper()
	v, err := s.Check(c, &task{})
	testkit.NoError(t, err)
	return v.Refusal
}

// A table lists strings that must pass, and strings that must not.
type table struct{ pass, fail []string }

func (tb table) run(t *testing.T, judge func(string) *scope.Refusal) {
	t.Helper()
	for _, text := range tb.pass {
		if r := judge(text); r != nil {
			t.Errorf("%.200q is refused: %s", text, r.Message)
		}
	}
	for _, text := range tb.fail {
		if judge(text) == nil {
			t.Errorf("%.200q passes", text)
		}
	}
}

// under runs the table against a rule for strings. $T stands for the folder above the call's root.
func (tb table) under(t *testing.T, rule string, c scope.Call) {
	t.Helper()
	c.Name = "t"
	s := withRule(t, expand(rule, c))
	tb.run(t, func(text string) *scope.Refusal { return refusal(t, s, with(c, "x", expand(text, c))) })
}

func expand(text string, c scope.Call) string {
	if d, ok := c.Disk.(testDisk); ok {
		return strings.ReplaceAll(text, "$T", d.top)
	}
	return text
}

// testDisk is the real disk, with a home folder of the test's own.
type testDisk struct {
	disk.Local
	top string
}

func (d testDisk) Home() string { return d.top + "/home" }

// tree makes files, folders ("a/") and links ("a -> b"), and returns a call that sees them.
func tree(t testing.TB, entries ...string) scope.Call {
	t.Helper()
	top := filepath.ToSlash(t.TempDir())
	for _, entry := range entries {
		name, target, link := strings.Cut(entry, " -> ")
		name = top + "/" + name
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		switch {
		case err != nil:
		case link:
			err = os.Symlink(strings.ReplaceAll(target, "$T", top), name)
		case !strings.HasSuffix(name, "/"):
			err = os.WriteFile(name, nil, 0o600)
		}
		testkit.NoError(t, err)
	}
	return scope.Call{Disk: testDisk{top: top}}
}

// project is a call from a coding agent that works in $T/ws.
func project(t testing.TB) scope.Call {
	t.Helper()
	c := tree(t, "ws/main.go", "ws/src/a.go", "ws/src/b.go", "ws/src/deep/", "ws/.env", "ws/secrets/key", "ws/ambit.yaml",
		"ws/.claude/settings.json", "ws/out -> $T/other", "ws/alias -> .env", "ws/bait/push", "ws/peek -> $T/home/state/ambit",
		"ws/conf -> ambit.yaml", "other/f", "home/.ssh/id", "home/state/ambit/keys/root")
	c.Root = expand("$T/ws", c)
	c.Cwd = c.Root
	return c
}
