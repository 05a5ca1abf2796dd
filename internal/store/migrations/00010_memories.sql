-- +goose Up

-- The Memory built-in. A note's key is an argument, so it is sealed with the value and found by its keyed digest.
CREATE TABLE memories (
    user_id    text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    agent_id   text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    key_digest bytea NOT NULL,
    sealed     bytea NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, agent_id, key_digest)
);
