-- +goose Up

-- From this version on, SQLite's newest marks may wait in a file beside the database.
-- The table loses its rowids there, as in 00005, which saves each mark one of three trees.
CREATE TABLE marks_by_owner (
    owner   BYTEA  NOT NULL,
    name    BYTEA  NOT NULL, -- the fact, shortened to fit an index
    fact    BYTEA  NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (owner, name)
) /* /* */ WITHOUT ROWID -- */
;
INSERT INTO marks_by_owner SELECT owner, name, fact, expires FROM marks;
DROP TABLE marks;
ALTER TABLE marks_by_owner RENAME TO marks;
CREATE INDEX marks_expires ON marks (expires);
