//go:build outside

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ambit-gate/ambit/internal/opatest"
	"github.com/ambit-gate/ambit/internal/testkit"
)

const stateUnavailable = "task-gate/state-unavailable"

func TestDrills(t *testing.T) {
	r := newRig(t)
	stop := r.load()
	defer stop()
	for _, drill := range []struct {
		name string
		run  func(*rig, *testing.T)
	}{
		{"kill", (*rig).killReplicas},
		{"restart", (*rig).restartReplicas},
		{"crash database", (*rig).crashDatabase},
		{"stall database", (*rig).stallDatabase},
		{"stop supplier", (*rig).stopSupplier},
		{"stop OPA", (*rig).stopOPA},
		{"stop upstream", (*rig).stopUpstream},
		{"stop issuer", (*rig).stopIssuer},
		{"fill disk", (*rig).fillDisk},
		{"cut log", (*rig).cutLog},
		{"rotate keys", (*rig).rotateKeys},
		{"reload", (*rig).reload},
		{"idle streams", (*rig).idleStreams},
		{"slow callers", (*rig).slowCallers},
		{"flood", (*rig).flood},
		{"bad input", (*rig).badInput},
	} {
		r.drill.Store(&drill.name)
		if !t.Run(drill.name, func(t *testing.T) {
			drill.run(r, t)
			r.recovered(t)
		}) {
			break
		}
	}
	stop()
	r.check(t)
}

// moreCalls waits until the load has sent n more.
func (r *rig) moreCalls(t *testing.T, n int64) {
	n += r.calls.Load()
	testkit.Eventually(t, "the load goes on", func() bool { return r.calls.Load() >= n })
}

func (r *rig) killReplicas(t *testing.T) {
	for i := range 50 {
		victim := r.replicas[i%3]
		// It dies at some point of a call that spends.
		task := r.task.Load()
		c := victim.client(clientOptions{modern: true, bearer: task.str("token")})
		go drillPost(c, r.numbered(c, "pay", task.str("id"), false))
		time.Sleep(rand.N(8 * time.Millisecond))
		victim.kill()
		r.start(i % 3)
		r.moreCalls(t, 6)
	}
}

func (r *rig) restartReplicas(t *testing.T) {
	for i := range r.replicas {
		r.replicas[i].stop()
		r.await(t, r.front, r.agent, "ok")
		r.start(i)
	}
}

func (r *rig) crashDatabase(t *testing.T) {
	r.postgres.crash()
	r.allDeny(t, stateUnavailable)
	r.postgres.start()
}

// stallDatabase revokes someone behind the replicas' backs, and holds the stall past their every timeout.
func (r *rig) stallDatabase(t *testing.T) {
	eve := r.bearer("eve", "bot")
	r.await(t, r.front, eve, "ok")
	func() {
		r.database.stall.Lock()
		defer r.database.stall.Unlock()
		direct := r.withState("direct")
		direct.env = append(direct.env, "DATABASE="+drillDatabase(r.postgres.address))
		direct.ambit("revoke", "--user", "eve")
		time.Sleep(time.Second)
		for _, replica := range r.replicas {
			r.call(replica, eve, "echo", true)
		}
		r.allDeny(t, stateUnavailable)
		time.Sleep(5 * time.Second)
	}()
	for _, replica := range r.replicas {
		testkit.Eventually(t, "the revocation is known", func() bool { return r.call(replica, eve, "echo", true) == "tool-gate/revoked" })
	}
}

func (r *rig) stopSupplier(t *testing.T) {
	r.supplier.cut(true)
	defer r.supplier.cut(false)
	r.allDeny(t, "tool-gate/ceiling-unavailable")
}

func (r *rig) stopOPA(t *testing.T) {
	opa := opatest.New(t, map[string]string{"ambit.rego": r.ambit("policy")})
	remote := fmt.Sprintf("policy: {url: %q}", opa.URL)
	r.edit("ambit.yaml", "# policy", remote)
	defer r.edit("ambit.yaml", remote, "# policy")
	r.recovered(t)
	opa.Stop()
	r.allDeny(t, "tool-gate/policy-unavailable")
	opa.Start()
	r.recovered(t)
}

func (r *rig) stopUpstream(t *testing.T) {
	r.upstream.cut(true)
	defer r.upstream.cut(false)
	for _, replica := range r.replicas {
		r.await(t, replica, r.agent, "error -32603")
	}
}

// stopIssuer leaves one replica with the issuer's keys, and has another start without them.
func (r *rig) stopIssuer(t *testing.T) {
	r.issuer.SetDown(true)
	defer r.issuer.SetDown(false)
	r.replicas[0].stop()
	r.start(0)
	r.call(r.replicas[0], r.agent, "echo", true)
	r.await(t, r.replicas[1], r.agent, "ok")
	r.await(t, r.replicas[0], r.task.Load().str("token"), "ok")
}

func (r *rig) lastSegment(t *testing.T, replica int) (path string, size int64) {
	segments, _ := filepath.Glob(r.path(fmt.Sprintf("replica%d/audit/*.jsonl", replica)))
	info, err := os.Stat(segments[len(segments)-1])
	testkit.NoError(t, err)
	return segments[len(segments)-1], info.Size()
}

func (r *rig) fillDisk(t *testing.T) {
	victim := r.replicas[2]
	if r.smallDisk {
		ballast := r.path("replica2/audit/ballast")
		if os.WriteFile(ballast, make([]byte, 65<<20), 0o600) == nil {
			t.Fatal("the disk is not full")
		}
		defer os.Remove(ballast)
	} else {
		t.Log("a file system cannot be mounted here, so a limit on file size stands in")
		_, size := r.lastSegment(t, 2)
		limit := func(size uint64) {
			testkit.NoError(t, unix.Prlimit(victim.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
		}
		limit(uint64(size) + 2000)
		defer limit(unix.RLIM_INFINITY)
	}
	r.await(t, victim, r.agent, stateUnavailable)
	// A smaller record might still fit, so these are left to the checker.
	for range 10 {
		r.call(victim, r.agent, "echo", false)
	}
	r.await(t, r.replicas[0], r.agent, "ok")
}

func (r *rig) cutLog(t *testing.T) {
	// A crash in the middle of a write is no damage.
	r.replicas[0].kill()
	path, _ := r.lastSegment(t, 0)
	segment, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	testkit.NoError(t, err)
	_, _ = segment.WriteString(`{"v":1,"log":"`)
	testkit.NoError(t, segment.Close())
	r.start(0)
	r.replicas[0].ambit("audit", "verify", "--local")

	// The loss of a synced record is, but only to that disk: the database has it.
	r.replicas[1].stop()
	path, size := r.lastSegment(t, 1)
	testkit.NoError(t, os.Truncate(path, size-40))
	r.start(1)
	if out := r.replicas[1].run("", "audit", "verify", "--local"); out.status != 1 {
		t.Errorf("the cut does not show: %+v", out)
	}
}

func (r *rig) rotateKeys(t *testing.T) {
	before, oldKey := r.task.Load().str("token"), jsonText(r.ambit("keys", "list", "--json")).str(0, "id")
	r.ambit("keys", "rotate")
	for _, replica := range r.replicas {
		r.await(t, replica, before, "ok")
	}
	r.ambit("keys", "retire", oldKey)
	for _, replica := range r.replicas {
		// Its scope allows this, so only the key stands in the way.
		c := replica.client(clientOptions{modern: true, bearer: before})
		drillPost(c, r.numbered(c, "pay", "", true))
		if verdict := r.call(replica, before, "echo", false); verdict == "ok" {
			t.Error("a task outlived its key")
		}
	}
	testkit.Eventually(t, "a task starts", r.newTask)
}

func (r *rig) reload(t *testing.T) {
	const all, some = `tools: ["*"], max_risk`, `tools: [pay], max_risk`
	r.edit("ambit.yaml", all, some)
	for _, replica := range r.replicas {
		r.call(replica, r.agent, "echo", true)
	}
	r.allDeny(t, "tool-gate/capability")
	r.edit("ambit.yaml", some, "broken: [, "+all)
	r.allDeny(t, "tool-gate/capability")
	if !strings.Contains(r.replicas[0].log(), "NOT reloaded") {
		t.Error("the bad edit was not reported")
	}
	r.edit("ambit.yaml", "broken: [, ", "")
}
