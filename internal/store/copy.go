package store

import "context"

// CopySQLite writes the database, as it stood at one moment, to a new file. Writers go on meanwhile.
func (s *Store) CopySQLite(ctx context.Context, path string) error {
	return s.read(ctx, func(q session) error {
		_, err := q.exec(`VACUUM INTO $1`, path)
		return err
	})
}
