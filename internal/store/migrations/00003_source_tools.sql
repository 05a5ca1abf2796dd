-- +goose Up

-- The tools that each source last listed, so that admission never waits for an upstream.
CREATE TABLE source_tools (
    source_id text PRIMARY KEY REFERENCES config_items ON DELETE CASCADE,
    revision  integer NOT NULL,
    -- Both are JSON lists of tools: as an admin accepted them, and as the source lists them now.
    pinned    bytea NOT NULL,
    listed    bytea NOT NULL
);
