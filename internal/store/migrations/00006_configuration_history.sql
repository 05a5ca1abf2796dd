-- +goose Up

-- Each version of a source's or a server's rules. They are sealed because a webhook's address is a credential.
CREATE TABLE rule_versions (
    item_id  text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    revision integer NOT NULL,
    sealed   bytea NOT NULL,
    saved_by text NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (item_id, revision)
);

-- What a file last set. A row outlives its item, so that apply does not bring back what somebody removed.
CREATE TABLE config_applied (
    workspace text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    kind      text NOT NULL,
    name      text NOT NULL,
    -- A keyed digest of the value of each field that the file gave.
    fields    jsonb NOT NULL,
    PRIMARY KEY (workspace, kind, name)
);
