-- +goose Up

-- Counts are now in order of time, so that those which a batch adds to lie together.
-- PostgreSQL nests comments and SQLite does not, so only SQLite sees WITHOUT ROWID, which halves the table.
CREATE TABLE trail_counts_by_time (
    step    BIGINT NOT NULL,
    tag     BIGINT NOT NULL,
    slot    BIGINT NOT NULL,
    verdict BIGINT NOT NULL,
    n       BIGINT NOT NULL,
    PRIMARY KEY (step, slot, tag, verdict)
) /* /* */ WITHOUT ROWID -- */
;
INSERT INTO trail_counts_by_time SELECT step, tag, slot, verdict, n FROM trail_counts;
DROP TABLE trail_counts;
ALTER TABLE trail_counts_by_time RENAME TO trail_counts;
