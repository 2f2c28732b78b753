package e2e

import (
	"fmt"
	"testing"
	"time"

	sqlite "github.com/ncruces/go-sqlite3/driver"

	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestTaskStateIsClearedAfterItExpires(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "state: ./state\ntasks: {max_ttl: 30d}\n")
	short, long := d.newTask("tools: {read_mail: {max_calls: 1}}"), d.newTask("{ttl: 30d, tools: {read_mail: {max_calls: 1}}}")
	d.expect(d.as(short), "read_mail", "ok")
	d.expect(d.as(long), "read_mail", "ok")
	d.ambit("revoke", "--task", short)
	d.stop()

	db, err := sqlite.Open(d.path("state/" + store.FileName))
	testkit.NoError(t, err)
	defer db.Close()
	// Two days pass, as far as the database can tell.
	kept := map[string]int{"tasks": 1, "spends": 1, "facts": 2, "revocations": 0}
	aging := "UPDATE upkeep SET value = 0 WHERE name = 'swept';"
	for table := range kept {
		aging += fmt.Sprintf("UPDATE %s SET expires = expires - %d;", table, (48 * time.Hour).Microseconds())
	}
	if _, err := db.Exec(aging); err != nil {
		t.Fatal(err)
	}
	d = d.second()
	d.expect(d.as(long), "read_mail", overBudget)
	for table, want := range kept {
		var rows int
		if err := db.QueryRow("SELECT COUNT(*) FROM " + table).Scan(&rows); err != nil || rows != want {
			t.Errorf("%s has %d rows, and the live task needs %d: %v", table, rows, want, err)
		}
	}
}
