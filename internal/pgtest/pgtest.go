// Package pgtest gives a test an empty PostgreSQL database.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// URL makes a schema, for the length of the test, on the server that AMBIT_TEST_POSTGRES names.
func URL(t testing.TB) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	address := os.Getenv("AMBIT_TEST_POSTGRES")
	if address == "" {
		t.Fatal("set AMBIT_TEST_POSTGRES to the URL of a PostgreSQL database for tests")
	}
	ctx, schema := context.Background(), "test_"+strings.ToLower(rand.Text())
	conn, err := pgx.Connect(ctx, address)
	check(err)
	_, err = conn.Exec(ctx, "CREATE SCHEMA "+schema)
	check(err)
	t.Cleanup(func() {
		_, err := conn.Exec(ctx, "DROP SCHEMA "+schema+" CASCADE")
		check(err)
		check(conn.Close(ctx))
	})
	u, err := url.Parse(address)
	check(err)
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return u.String()
}
