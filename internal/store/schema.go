package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

const versionTable = "ambit_schema"

var errNewerSchema = errors.New("the database was written by a newer Ambit: upgrade this one")

// checkSchema returns nil if the database has exactly the schema that this binary knows.
func checkSchema(q session) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	want, err := goose.NumericComponent(files[len(files)-1].Name())
	if err != nil {
		return err
	}
	have, err := one(q, column[int64], `SELECT max(version_id) FROM `+versionTable)
	switch {
	case err != nil:
		return err
	case have > want:
		return fmt.Errorf("%w (its schema is version %d, and this one knows %d)", errNewerSchema, have, want)
	case have < want:
		return fmt.Errorf("the database's schema is version %d, not %d", have, want)
	}
	return nil
}

// migrate brings the schema up to date. The caller keeps other processes out.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("updating the schema: %w", err)
	}
	return checkSchema(session{ctx, db})
}
