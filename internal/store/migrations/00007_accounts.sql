-- +goose Up

CREATE TABLE passwords (
    user_id    text PRIMARY KEY REFERENCES config_items ON DELETE CASCADE,
    hash       text NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sessions (
    secret_hash bytea PRIMARY KEY,
    workspace   text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    user_id     text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    expires_at  timestamptz NOT NULL
);

CREATE INDEX sessions_by_user ON sessions (user_id);

CREATE TABLE personal_tokens (
    id           text PRIMARY KEY,
    workspace    text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    user_id      text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    name         text NOT NULL,
    secret_hash  bytea NOT NULL CONSTRAINT personal_tokens_secret_is_unique UNIQUE,
    scopes       text[] NOT NULL CONSTRAINT personal_tokens_scopes_are_known
                     CHECK (cardinality(scopes) > 0 AND scopes <@ '{read,manage,decide}'),
    created_at   timestamptz NOT NULL DEFAULT now(),
    expires_at   timestamptz,
    last_used_at timestamptz,
    revoked_at   timestamptz
);

CREATE INDEX personal_tokens_by_user ON personal_tokens (user_id);

-- One-time links, each of which lets its holder choose a password.
CREATE TABLE links (
    secret_hash bytea PRIMARY KEY,
    workspace   text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    purpose     text NOT NULL CONSTRAINT links_purpose_is_known CHECK (purpose IN ('setup', 'invitation', 'reset')),
    user_id     text CONSTRAINT links_one_per_user UNIQUE REFERENCES config_items ON DELETE CASCADE,
    -- The admin who made the link. Null for the data directory and for first-start setup.
    issuer_id   text REFERENCES config_items ON DELETE CASCADE,
    expires_at  timestamptz NOT NULL,
    CONSTRAINT links_only_setup_lacks_a_user CHECK ((purpose = 'setup') = (user_id IS NULL))
);

-- The account at the identity provider that a user first signed in with.
CREATE TABLE oidc_subjects (
    user_id text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    issuer  text NOT NULL,
    subject text NOT NULL,
    PRIMARY KEY (user_id, issuer)
);

-- Attempts in the current window, shared by all replicas. The name is a keyed digest.
CREATE TABLE attempts (
    name       bytea PRIMARY KEY,
    count      integer NOT NULL,
    expires_at timestamptz NOT NULL
);
