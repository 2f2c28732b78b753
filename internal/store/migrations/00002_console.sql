-- +goose Up

-- Sign-in links and sessions, under the digest of their secret.
CREATE TABLE tickets (
    digest  BYTEA  NOT NULL PRIMARY KEY,
    expires BIGINT NOT NULL,
    record  TEXT   NOT NULL
);
CREATE INDEX tickets_expires ON tickets (expires);

-- The rest is the index of the audit log. With SQLite its rows are in a file of their own.

-- How far each log is indexed.
CREATE TABLE trail_logs (
    log     TEXT   NOT NULL PRIMARY KEY,
    seq     BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    byte    BIGINT NOT NULL,
    head    BYTEA, -- a shared log's signed checkpoint of that line
    expiry  BYTEA  -- and its signed note of what retention has removed
);

-- Every signed line as it was written. Only PostgreSQL has them, as a replica cannot read another's disk.
CREATE TABLE trail_lines (
    log  TEXT   NOT NULL,
    seq  BIGINT NOT NULL,
    line BYTEA  NOT NULL,
    PRIMARY KEY (log, seq)
);

-- One attempt: where its decision and its outcome are, and the tags that it is found by.
CREATE TABLE trail (
    log         TEXT   NOT NULL,
    seq         BIGINT NOT NULL,
    segment     BIGINT NOT NULL,
    byte        BIGINT NOT NULL,
    end_seq     BIGINT NOT NULL, -- 0 while it has no outcome
    end_segment BIGINT NOT NULL,
    end_byte    BIGINT NOT NULL,
    id          TEXT   NOT NULL,
    at          BIGINT NOT NULL,
    verdict     BIGINT NOT NULL,
    tags        TEXT   NOT NULL,
    PRIMARY KEY (log, seq)
);
CREATE INDEX trail_id ON trail (id);

CREATE TABLE trail_tags (
    tag BIGINT NOT NULL,
    at  BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    log TEXT   NOT NULL,
    PRIMARY KEY (tag, at, seq, log)
);

-- How many attempts had a tag, per slot of step microseconds.
CREATE TABLE trail_counts (
    step    BIGINT NOT NULL,
    tag     BIGINT NOT NULL,
    slot    BIGINT NOT NULL,
    verdict BIGINT NOT NULL,
    n       BIGINT NOT NULL,
    PRIMARY KEY (step, tag, slot, verdict)
);

-- The names of the tags that are listed together, such as the chains of one task.
CREATE TABLE trail_names (
    family BIGINT NOT NULL,
    tag    BIGINT NOT NULL,
    name   BYTEA  NOT NULL,
    PRIMARY KEY (family, tag)
);
