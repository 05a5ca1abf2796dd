-- +goose Up

-- The data keys, sealed under the deployment's encryption key. A rotation has two rows until it ends.
CREATE TABLE key_rings (
    generation integer PRIMARY KEY,
    wrapped    bytea NOT NULL
);

-- A row says that this database may have lost commits. No replica serves until it has dealt with that.
CREATE TABLE recovery (
    singleton boolean PRIMARY KEY DEFAULT true CONSTRAINT recovery_is_single CHECK (singleton)
);

-- Each seal covers a workspace's events after the seal before it, up to last_seq, and chains them to it.
CREATE TABLE journal_seals (
    workspace text NOT NULL,
    n         bigint NOT NULL,
    last_seq  bigint NOT NULL,
    newest_id text COLLATE "C" NOT NULL,
    hash      bytea NOT NULL,
    -- The start of each event's hash, which tells one kind of tampering from another.
    hints     bytea NOT NULL,
    -- Retention has deleted the events up to here, so the chain starts at this seal.
    trimmed   boolean NOT NULL,
    mac       bytea NOT NULL,
    PRIMARY KEY (workspace, n)
);
