-- +goose Up

CREATE TABLE keys (
    id           text PRIMARY KEY,
    workspace    text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    user_id      text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    agent_id     text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    kind         text NOT NULL DEFAULT 'secret' CONSTRAINT keys_kind_is_known CHECK (kind IN ('secret', 'internal', 'oauth')),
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
    revoked_at   timestamptz,
    CONSTRAINT keys_secret_matches_kind CHECK ((kind = 'secret') = (secret_hash IS NOT NULL))
);

CREATE INDEX keys_by_user ON keys (workspace, user_id);
CREATE UNIQUE INDEX keys_one_internal ON keys (user_id, agent_id) WHERE kind = 'internal' AND revoked_at IS NULL;
