-- +goose Up

-- One message to an agent, and all that follows from it. Like calls, turns outlive their key.
CREATE TABLE turns (
    id          text COLLATE "C" PRIMARY KEY,
    workspace   text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    key_id      text NOT NULL,
    agent       text NOT NULL,
    server      text NOT NULL,
    door        text NOT NULL,
    thread_id   text NOT NULL,
    -- Digests of the id that the caller gave its message, and of the message.
    message_key bytea NOT NULL,
    fingerprint bytea NOT NULL,
    status      text NOT NULL DEFAULT 'running',
    reason      text NOT NULL DEFAULT '',
    message     text NOT NULL DEFAULT '',
    last_entry  integer NOT NULL DEFAULT 0,
    -- When the turn's workflow must next be rung, or null while it rests. wakes counts the reasons that it has had.
    ring_at     timestamptz DEFAULT now(),
    wakes       integer NOT NULL DEFAULT 0,
    created_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now(),
    ended_at    timestamptz,
    CONSTRAINT turns_status_is_known CHECK (status IN ('running', 'completed', 'failed', 'cancelled')),
    CONSTRAINT turns_end_exactly_when_final CHECK ((ended_at IS NULL) = (status = 'running')),
    CONSTRAINT turns_one_per_message UNIQUE (key_id, message_key)
);

CREATE INDEX turns_by_key ON turns (key_id, id);
CREATE INDEX turns_by_thread ON turns (key_id, thread_id, id);
CREATE INDEX turns_open ON turns (key_id) WHERE ended_at IS NULL;
CREATE INDEX turns_to_ring ON turns (ring_at) WHERE ring_at IS NOT NULL;
CREATE INDEX turns_by_end ON turns (workspace, ended_at) WHERE ended_at IS NOT NULL;

-- What was said in a turn, in order. Of two attempts that write one name, the first counts.
-- An entry without a name is a fragment of a reply that is still arriving.
CREATE TABLE turn_entries (
    turn_id text COLLATE "C" NOT NULL REFERENCES turns ON DELETE CASCADE,
    n       integer NOT NULL,
    name    text,
    body    bytea NOT NULL,
    PRIMARY KEY (turn_id, n),
    CONSTRAINT turn_entries_once UNIQUE (turn_id, name)
);

-- A turn is woken in the transaction that ends its call or opens another gate for it. The call's idempotency key
-- begins with the turn's id.
-- +goose StatementBegin
CREATE FUNCTION wake_turn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE turns SET wakes = wakes + 1, ring_at = coalesce(ring_at, now())
    WHERE id = split_part(NEW.idempotency_key, '-', 1) AND key_id = NEW.key_id AND ended_at IS NULL;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER calls_wake_their_turn AFTER UPDATE ON calls FOR EACH ROW
    WHEN (starts_with(NEW.idempotency_key, 'turn_') AND OLD.ended_at IS NULL AND (NEW.ended_at IS NOT NULL OR NEW.gate_id <> OLD.gate_id))
    EXECUTE FUNCTION wake_turn();
