-- This SQL runs on both SQLite and PostgreSQL. Times are Unix microseconds.
-- Amounts are decimal text. A record is the whole row as JSON; the columns beside it are for searching.

-- +goose Up
CREATE TABLE marks (
    owner   BYTEA  NOT NULL,
    name    BYTEA  NOT NULL, -- the fact, shortened to fit an index
    fact    BYTEA  NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (owner, name)
);
CREATE INDEX marks_expires ON marks (expires);

-- Each row carries its counter's sum before and after, so any window is one subtraction.
CREATE TABLE spends (
    counter    BYTEA  NOT NULL,
    spent_at   BIGINT NOT NULL,
    sum_before TEXT   NOT NULL,
    sum_after  TEXT   NOT NULL,
    expires    BIGINT NOT NULL,
    PRIMARY KEY (counter, spent_at)
);
CREATE INDEX spends_expires ON spends (expires);

CREATE TABLE approvals (
    id        TEXT   NOT NULL PRIMARY KEY,
    binding   BYTEA  NOT NULL,
    place     BIGINT NOT NULL, -- its order among those with this binding
    principal TEXT   NOT NULL,
    task      TEXT   NOT NULL,
    status    TEXT   NOT NULL,
    requested BIGINT NOT NULL,
    expires   BIGINT NOT NULL,
    record    TEXT   NOT NULL
);
CREATE INDEX approvals_binding ON approvals (binding, place);
CREATE INDEX approvals_principal ON approvals (principal, requested);
CREATE INDEX approvals_expires ON approvals (expires);

CREATE TABLE tasks (
    id        TEXT   NOT NULL PRIMARY KEY,
    principal TEXT   NOT NULL,
    issued    BIGINT NOT NULL,
    expires   BIGINT NOT NULL,
    request   BYTEA  NOT NULL,
    record    TEXT   NOT NULL
);
CREATE INDEX tasks_principal ON tasks (principal, issued);
CREATE INDEX tasks_issued ON tasks (issued);
CREATE INDEX tasks_expires ON tasks (expires);

CREATE TABLE revocations (
    subject TEXT   NOT NULL,
    id      TEXT   NOT NULL,
    expires BIGINT NOT NULL,
    record  TEXT   NOT NULL,
    PRIMARY KEY (subject, id)
);

CREATE TABLE upkeep (
    name  TEXT   NOT NULL PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO upkeep (name, value) VALUES ('swept', 0), ('revocations', 0);
