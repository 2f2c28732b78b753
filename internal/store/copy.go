package store

import "context"

// CopySQLite writes the database, as it stood at one moment, to a new file. Writers go on meanwhile.
func (s *Store) CopySQLite(ctx context.Context, path string) error {
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	return s.read(ctx, func(q session) error {
		_, err := q.exec(`VACUUM INTO $1`, path)
		return err
	})
}

// catchUp lets reads see all that was noted so far, as the start of any transaction does.
func (s *Store) catchUp(ctx context.Context) error {
	return s.write(ctx, "", func(session) error { return nil })
}
