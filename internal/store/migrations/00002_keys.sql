-- +goose Up

CREATE TABLE keys (
    id           text PRIMARY KEY,
    workspace    text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    user_id      text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    agent_id     text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    name         text NOT NULL DEFAULT '',
    -- Null for a key that has no secret of its own: an internal key, or one behind OAuth tokens.
    secret_hash  bytea CONSTRAINT keys_secret_is_unique UNIQUE,
    servers      text[],
    tools        text[],
    ceiling      text NOT NULL DEFAULT '',
    surface      text NOT NULL DEFAULT '',
    created_at   timestamptz NOT NULL DEFAULT now(),
    expires_at   timestamptz,
    last_used_at timestamptz,
    revoked_at   timestamptz
);

CREATE INDEX keys_by_user ON keys (workspace, user_id);
