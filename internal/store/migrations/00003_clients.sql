-- +goose Up

-- Legacy clients' sessions, under a digest of their id and owner, for any replica to take up.
CREATE TABLE clients (
    digest  BYTEA  NOT NULL PRIMARY KEY,
    expires BIGINT NOT NULL,
    ended   BIGINT NOT NULL, -- 0 while it lasts, and then its place among the endings
    record  TEXT   NOT NULL
);
CREATE INDEX clients_expires ON clients (expires);
CREATE INDEX clients_ended ON clients (ended);
INSERT INTO upkeep (name, value) VALUES ('endings', 0);
