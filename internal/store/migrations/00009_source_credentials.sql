-- +goose Up

-- A user's own credential for a source.
CREATE TABLE source_credentials (
    user_id      text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    source_id    text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    -- New each time the user connects, and the same across OAuth refreshes.
    id           text NOT NULL,
    -- A keyed digest of where the source sent calls when the user connected.
    destination  bytea NOT NULL,
    sealed       bytea NOT NULL,
    connected_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, source_id)
);
