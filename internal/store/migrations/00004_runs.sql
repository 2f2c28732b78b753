-- +goose Up

-- A row of trail_tags now stands for a run of one log's attempts, and is keyed by the last of them.
-- earlier packs the others, and span is how many microseconds they reach back.
ALTER TABLE trail_tags ADD COLUMN span BIGINT NOT NULL DEFAULT 0;
ALTER TABLE trail_tags ADD COLUMN earlier BYTEA;
CREATE INDEX trail_tags_log ON trail_tags (log, seq);
