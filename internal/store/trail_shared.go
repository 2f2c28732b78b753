package store

import (
	"context"
	"database/sql"
	"math"
)

// A SharedLog is one replica's log, as the shared trail has it.
type SharedLog struct {
	ID string
	// Head vouches for its last line, and Expiry, if there is one, for the loss of its first ones.
	Head, Expiry []byte
}

// Logs lists the shared logs. With strays, it also looks for lines whose log is not listed.
func (t *Trail) Logs(ctx context.Context, strays bool) (logs []SharedLog, err error) {
	query := `SELECT log, head, expiry FROM trail_logs`
	if strays {
		// This steps from one log to the next, where DISTINCT would read every line.
		query = `WITH RECURSIVE found (log) AS (
				SELECT min(log) FROM trail_lines
				UNION ALL SELECT (SELECT min(log) FROM trail_lines WHERE log > found.log) FROM found WHERE log IS NOT NULL)
			SELECT log, head, expiry FROM trail_logs FULL JOIN found USING (log) WHERE log IS NOT NULL`
	}
	return readAll(ctx, t.store, func(rows *sql.Rows) (l SharedLog, err error) {
		err = rows.Scan(&l.ID, &l.Head, &l.Expiry)
		return l, err
	}, query+` ORDER BY log`)
}

// A Row is one line of a shared log.
type Row struct {
	Seq  int64
	Text []byte
}

// BeforeRows is before every row's Seq.
const BeforeRows int64 = math.MinInt64

// Rows returns up to limit of a log's lines that come after a number or, going backward, before it.
func (t *Trail) Rows(ctx context.Context, log string, from int64, backward bool, limit int) (found []Row, err error) {
	order := `seq > $2 ORDER BY seq`
	if backward {
		order = `seq < $2 ORDER BY seq DESC`
	}
	return readAll(ctx, t.store, func(rows *sql.Rows) (r Row, err error) {
		err = rows.Scan(&r.Seq, &r.Text)
		return r, err
	}, `SELECT seq, line FROM trail_lines WHERE log = $1 AND `+order+` LIMIT $3`, log, from, limit)
}

// Expire removes a log's lines through a number, which must not be many, and keeps the note that says so.
func (t *Trail) Expire(ctx context.Context, log string, through int64, note []byte) error {
	return t.store.write(ctx, trailLock, func(q session) error {
		// If another replica has got further, its note must stay.
		if n, err := q.exec(`DELETE FROM trail_lines WHERE log = $1 AND seq <= $2`, log, through); err != nil || n == 0 {
			return err
		}
		if _, err := q.exec(`UPDATE trail_logs SET expiry = $2 WHERE log = $1`, log, note); err != nil {
			return err
		}
		_, err := removeAttempts(q, log, through, math.MaxInt32)
		return err
	})
}
