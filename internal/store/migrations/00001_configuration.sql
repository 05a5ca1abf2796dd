-- +goose Up

CREATE TABLE workspaces (
    name           text PRIMARY KEY,
    -- Raised by every change that an admission could depend on.
    policy_version bigint NOT NULL DEFAULT 1,
    created_at     timestamptz NOT NULL DEFAULT now()
);

INSERT INTO workspaces (name) VALUES ('default');

-- Settings, users, agents, sources, servers and workflows. The id lasts as long as the thing does,
-- so what belonged to a removed user does not pass to a new one with the same email.
CREATE TABLE config_items (
    id         text PRIMARY KEY,
    workspace  text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    kind       text NOT NULL,
    name       text NOT NULL,
    revision   integer NOT NULL,
    sealed     bytea NOT NULL,
    updated_by text NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT config_items_one_per_name UNIQUE (workspace, kind, name)
);
