package audit

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// TestMain lets the test binary stand in for another process that shares a log.
func TestMain(m *testing.M) {
	if role := os.Getenv("AUDIT_TEST_ROLE"); role != "" {
		roles[role](os.Getenv("AUDIT_TEST_DIR"))
		return
	}
	os.Exit(m.Run())
}

// Each role prints the id of every record that was accepted.
var roles = map[string]func(dir string){
	"gateway": func(dir string) { serve(dir, 4, 100) },
	"endless": func(dir string) { serve(dir, 2, 100_000) },
	"hooks": func(dir string) {
		for range 20 {
			serve(dir, 1, 1)
		}
	},
}

type child struct{}

func (child) Helper()           {}
func (child) Fatal(args ...any) { panic(fmt.Sprint(args...)) }

func serve(dir string, callers, calls int) {
	log, err := Open(dir, testKey, Options{SegmentSize: 50_000})
	testkit.NoError(child{}, err)
	var wg sync.WaitGroup
	for range callers {
		wg.Go(func() {
			for range calls {
				fmt.Println(record(child{}, log, 1)[0])
			}
		})
	}
	wg.Wait()
	testkit.NoError(child{}, log.Close())
}

func process(t *testing.T, role, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), "AUDIT_TEST_ROLE="+role, "AUDIT_TEST_DIR="+dir), os.Stderr
	return cmd
}

func statuses(t *testing.T, dir string) map[string]string {
	byID := map[string]string{}
	for _, e := range readAll(t, dir, Position{}) {
		byID[e.ID] = e.Outcome.Status
	}
	return byID
}

func TestProcessesShareALog(t *testing.T) {
	dir, _ := filledLog(t, 0, Options{})
	var running sync.WaitGroup
	outputs := make([][]byte, 5)
	for i, role := range []string{"gateway", "gateway", "gateway", "hooks", "hooks"} {
		running.Go(func() {
			var err error
			if outputs[i], err = process(t, role, dir).Output(); err != nil {
				t.Error(role, err)
			}
		})
	}
	for range 20 {
		if report := verify(t, dir); !report.Intact() {
			t.Errorf("while they write: %+v", report)
		}
	}
	running.Wait()
	logged := statuses(t, dir)
	for _, output := range outputs {
		for id := range strings.FieldsSeq(string(output)) {
			if logged[id] != StatusOK {
				t.Fatalf("%s has outcome %q", id, logged[id])
			}
		}
	}
	if report := wantFindings(t, dir, "", ""); report.Attempts != 3*400+2*20 {
		t.Errorf("%+v", report)
	}
}

func TestKilledWriterLosesNoRecord(t *testing.T) {
	dir := t.TempDir()
	var accepted []string
	for round := range 6 {
		cmd := process(t, "endless", dir)
		out, err := cmd.StdoutPipe()
		testkit.NoError(t, err)
		testkit.NoError(t, cmd.Start())
		for lines, n := bufio.NewScanner(out), 0; lines.Scan(); n++ {
			if accepted = append(accepted, lines.Text()); n == 37*round {
				testkit.NoError(t, cmd.Process.Kill())
			}
		}
		if cmd.Wait() == nil {
			t.Fatal("the writer was not killed")
		}
	}
	logged := statuses(t, dir)
	for _, id := range accepted {
		if logged[id] == "" {
			t.Fatalf("%s was accepted, and is not in the log", id)
		}
	}
	if report := verify(t, dir); !report.Intact() || len(accepted) < 37*15 {
		t.Errorf("%+v after %d records", report, len(accepted))
	}
}
