package store

import (
	"database/sql"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/ambit-gate/ambit/internal/statedir"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
	"github.com/pressly/goose/v3"
)

// A place is an empty database, which many stores may open.
type place struct{ dir, url string }

// places makes one of each kind. The PostgreSQL tests add theirs.
var places = map[string]func(testing.TB) place{
	"sqlite": func(t testing.TB) place { return place{dir: t.TempDir()} },
}

func (p place) open(t testing.TB) *Store {
	t.Helper()
	s, err := Open(t.Context(), p.dir, p.url)
	testkit.NoError(t, err)
	t.Cleanup(func() { testkit.NoError(t, s.Close()) })
	return s
}

// atVersion makes the database as an older Ambit did.
func (p place) atVersion(t *testing.T, file string, version int64, statements string, args ...any) {
	name, address, dialect := "pgx", p.url, goose.DialectPostgres
	if p.url == "" {
		testkit.NoError(t, statedir.Make(p.dir))
		name, address, dialect = "sqlite3", filepath.Join(p.dir, file), goose.DialectSQLite3
	}
	db := testkit.Must(sql.Open(name, address))
	old := testkit.Must(goose.NewProvider(dialect, db, testkit.Must(fs.Sub(migrations, "migrations")), goose.WithTableName(versionTable)))
	testkit.Must(old.UpTo(t.Context(), version))
	testkit.Must(db.Exec(statements, args...))
	testkit.NoError(t, db.Close())
}

func eachDatabase(t *testing.T, test func(*testing.T, place)) {
	for name, newPlace := range places {
		t.Run(name, func(t *testing.T) { test(t, newPlace(t)) })
	}
}

// eachStore also holds the in-memory store to the test.
func eachStore(t *testing.T, test func(*testing.T, state.Store)) {
	t.Run("memory", func(t *testing.T) { test(t, state.NewMemory()) })
	eachDatabase(t, func(t *testing.T, p place) { test(t, p.open(t)) })
}

func update(t *testing.T, s state.Store, fn func(state.Tx)) {
	t.Helper()
	testkit.NoError(t, s.Update(t.Context(), "alice", func(tx state.Tx) error {
		fn(tx)
		return nil
	}))
}
