-- +goose Up

-- From this version on, SQLite's newest marks may wait in a file beside the database. An older Ambit that
-- is still running would miss them, so the table has a new name, and its calls fail instead.
-- Renaming comes first, as on PostgreSQL it keeps writers out while the rows are copied.
ALTER TABLE marks RENAME TO old_marks;
-- SQLite alone sees WITHOUT ROWID, as in 00005. It saves each mark one of three trees.
CREATE TABLE facts (
    owner   BYTEA  NOT NULL,
    name    BYTEA  NOT NULL, -- the fact, shortened to fit an index
    fact    BYTEA  NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (owner, name)
) /* /* */ WITHOUT ROWID -- */
;
INSERT INTO facts SELECT owner, name, fact, expires FROM old_marks;
DROP TABLE old_marks;
CREATE INDEX facts_expires ON facts (expires);
