-- +goose Up

-- A consent that an MCP client has yet to exchange. It stays until it expires, so that a second use is noticed.
CREATE TABLE oauth_codes (
    secret_hash  bytea PRIMARY KEY,
    workspace    text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    user_id      text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    server       text NOT NULL,
    client_id    text NOT NULL,
    redirect_uri text NOT NULL,
    challenge    text NOT NULL,
    used         boolean NOT NULL DEFAULT false,
    key_id       text REFERENCES keys ON DELETE CASCADE,
    expires_at   timestamptz NOT NULL
);

-- All the tokens of one consent stand for one key, so revoking the key ends them.
CREATE TABLE oauth_tokens (
    secret_hash bytea PRIMARY KEY,
    workspace   text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    key_id      text NOT NULL REFERENCES keys ON DELETE CASCADE,
    client_id   text NOT NULL,
    expires_at  timestamptz NOT NULL,
    -- When a refresh token was exchanged for the next.
    used_at     timestamptz
);

CREATE INDEX oauth_tokens_by_key ON oauth_tokens (key_id);
