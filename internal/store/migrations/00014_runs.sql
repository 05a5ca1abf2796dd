-- +goose Up

-- Workflow runs. Each keeps its own copy of the definition, and outlives its workflow, key and user.
CREATE TABLE runs (
    id          text COLLATE "C" PRIMARY KEY,
    workspace   text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    workflow_id text NOT NULL,
    workflow    text NOT NULL,
    version     integer NOT NULL,
    key_id      text NOT NULL,
    user_id     text NOT NULL,
    requester   text NOT NULL,
    agent       text NOT NULL,
    started_by  text NOT NULL CONSTRAINT runs_starter_is_known CHECK (started_by IN ('person', 'agent', 'schedule')),
    start_key   bytea CONSTRAINT runs_one_per_start_key UNIQUE,
    status      text NOT NULL DEFAULT 'running' CONSTRAINT runs_status_is_known CHECK (status IN ('running', 'succeeded', 'failed', 'cancelled')),
    reason      text NOT NULL DEFAULT '',
    message     text NOT NULL DEFAULT '',
    definition  bytea NOT NULL,
    input       bytea NOT NULL,
    output      bytea,
    -- When the run's Temporal workflow must next be rung. Null while it waits only for calls, and once it is tidied up.
    ring_at     timestamptz DEFAULT now(),
    created_at  timestamptz NOT NULL DEFAULT now(),
    ended_at    timestamptz,
    CONSTRAINT runs_end_exactly_when_final CHECK ((ended_at IS NULL) = (status = 'running'))
);

CREATE INDEX runs_by_time ON runs (workspace, id);
CREATE INDEX runs_by_workflow ON runs (workspace, workflow, id);
CREATE INDEX runs_by_user ON runs (user_id, id);
CREATE INDEX runs_open_by_key ON runs (key_id) WHERE ended_at IS NULL;
CREATE INDEX runs_to_ring ON runs (ring_at) WHERE ring_at IS NOT NULL;
CREATE INDEX runs_by_end ON runs (workspace, ended_at) WHERE ended_at IS NOT NULL;

-- One row each time that a run reaches a node. The path is the node's id under the items that it is inside of.
CREATE TABLE run_steps (
    run_id     text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    path       text COLLATE "C" NOT NULL,
    node       text NOT NULL,
    status     text NOT NULL DEFAULT 'running',
    -- The idempotency key of the step's call.
    call_key   text NOT NULL,
    next       text NOT NULL DEFAULT '',
    reason     text NOT NULL DEFAULT '',
    message    text NOT NULL DEFAULT '',
    items      bytea,
    output     bytea,
    started_at timestamptz NOT NULL DEFAULT now(),
    ended_at   timestamptz,
    PRIMARY KEY (run_id, path),
    CONSTRAINT run_steps_end_exactly_when_final CHECK ((ended_at IS NULL) = (status IN ('running', 'waiting')))
);

CREATE INDEX run_steps_waiting ON run_steps (run_id, call_key) WHERE status = 'waiting';

-- The doorbell is rung in the transaction that ends the call, so no crash can come between the two.
-- +goose StatementBegin
CREATE FUNCTION ring_waiting_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE runs SET ring_at = now() WHERE id = NEW.run_id AND EXISTS (
        SELECT FROM run_steps WHERE run_id = NEW.run_id AND call_key = NEW.idempotency_key AND status = 'waiting');
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER calls_ring_their_run AFTER UPDATE OF ended_at ON calls FOR EACH ROW
    WHEN (NEW.run_id <> '' AND OLD.ended_at IS NULL AND NEW.ended_at IS NOT NULL) EXECUTE FUNCTION ring_waiting_run();

-- Definitions that agents wrote. Nothing runs one until a person has saved it as a workflow.
CREATE TABLE workflow_drafts (
    id         text COLLATE "C" PRIMARY KEY,
    workspace  text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    user_id    text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    agent      text NOT NULL,
    name       text NOT NULL,
    definition bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT workflow_drafts_one_per_name UNIQUE (user_id, name)
);
