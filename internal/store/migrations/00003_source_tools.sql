-- +goose Up

-- The tools that each source last listed, so that admission never waits for an upstream.
CREATE TABLE source_tools (
    source_id text PRIMARY KEY REFERENCES config_items ON DELETE CASCADE,
    revision  integer NOT NULL,
    -- Both are JSON lists of tools: as an admin accepted them, and as the source lists them now.
    pinned    bytea NOT NULL,
    listed    bytea NOT NULL
);

-- How the last attempt to list a source went. It is apart from the tools because admission never reads it.
CREATE TABLE source_health (
    source_id     text PRIMARY KEY REFERENCES config_items ON DELETE CASCADE,
    checked_at    timestamptz NOT NULL,
    error         text NOT NULL,
    failing_since timestamptz,
    CONSTRAINT source_health_fails_with_an_error CHECK ((error = '') = (failing_since IS NULL))
);
