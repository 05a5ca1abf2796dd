-- +goose Up

-- Calls that were held, or that must be recognised when they come again. They outlive their key and user.
CREATE TABLE calls (
    id              text COLLATE "C" PRIMARY KEY,
    workspace       text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    key_id          text NOT NULL,
    user_id         text NOT NULL,
    requester       text NOT NULL,
    agent           text NOT NULL,
    server          text NOT NULL,
    served_name     text NOT NULL,
    source          text NOT NULL,
    tool            text NOT NULL,
    door            text NOT NULL,
    thread_id       text NOT NULL,
    run_id          text NOT NULL,
    idempotency_key text NOT NULL,
    fingerprint     bytea NOT NULL,
    repeatable      boolean NOT NULL,
    status          text NOT NULL,
    reason          text NOT NULL,
    message         text NOT NULL,
    note            text NOT NULL,
    revision        integer NOT NULL,
    edited          text[],
    counted         text[],
    approval_id     text NOT NULL,
    gate_id         text NOT NULL,
    expires_at      timestamptz,
    request         bytea,
    result          bytea,
    -- For an approved call, when it must have been claimed. For a claimed one, when its lease runs out.
    due_at          timestamptz,
    created_at      timestamptz NOT NULL DEFAULT now(),
    ended_at        timestamptz,
    CONSTRAINT calls_status_is_known CHECK (status IN (
        'pending', 'approved', 'running', 'succeeded', 'failed', 'denied', 'expired', 'cancelled', 'not_run', 'unknown')),
    CONSTRAINT calls_end_exactly_when_final CHECK ((ended_at IS NULL) = (status IN ('pending', 'approved', 'running'))),
    CONSTRAINT calls_under_way_are_due CHECK (due_at IS NOT NULL OR status NOT IN ('approved', 'running'))
);

CREATE UNIQUE INDEX calls_one_per_idempotency_key ON calls (key_id, idempotency_key) WHERE idempotency_key <> '';
CREATE INDEX calls_by_fingerprint ON calls (fingerprint, id);
CREATE INDEX calls_by_key ON calls (key_id, id);
CREATE INDEX calls_pending_by_key ON calls (key_id) WHERE status = 'pending';
CREATE INDEX calls_repeatable ON calls (workspace, key_id, served_name) WHERE repeatable;
CREATE INDEX calls_due ON calls (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX calls_unknown ON calls (workspace, id) WHERE status = 'unknown';
CREATE INDEX calls_by_run ON calls (run_id) WHERE run_id <> '';
CREATE INDEX calls_by_end ON calls (workspace, ended_at) WHERE ended_at IS NOT NULL;

CREATE TABLE gates (
    id         text COLLATE "C" PRIMARY KEY,
    workspace  text NOT NULL,
    call_id    text COLLATE "C" NOT NULL REFERENCES calls ON DELETE CASCADE,
    kind       text NOT NULL CONSTRAINT gates_kind_is_known CHECK (kind IN ('approval', 'auth', 'form')),
    status     text NOT NULL CONSTRAINT gates_status_is_known CHECK (status IN ('pending', 'approved', 'denied', 'expired', 'cancelled')),
    reason     text NOT NULL,
    rule       text NOT NULL,
    subject    text NOT NULL,
    audience   text[] NOT NULL,
    escalated  boolean NOT NULL DEFAULT false,
    revision   integer NOT NULL,
    digest     bytea,
    card       bytea NOT NULL,
    arguments  bytea,
    decided_by text NOT NULL DEFAULT '',
    note       text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    ended_at   timestamptz,
    CONSTRAINT gates_end_exactly_when_final CHECK ((ended_at IS NULL) = (status = 'pending'))
);

CREATE UNIQUE INDEX gates_one_pending_per_call ON gates (call_id) WHERE status = 'pending';
CREATE INDEX gates_by_call ON gates (call_id);
CREATE INDEX gates_by_time ON gates (workspace, id);
CREATE INDEX gates_by_subject ON gates (workspace, subject, id);
CREATE INDEX gates_pending ON gates (workspace, id) WHERE status = 'pending';
CREATE INDEX gates_pending_by_audience ON gates USING gin (audience) WHERE status = 'pending';
CREATE INDEX gates_due ON gates (expires_at) WHERE status = 'pending';

CREATE TABLE votes (
    gate_id  text COLLATE "C" NOT NULL REFERENCES gates ON DELETE CASCADE,
    revision integer NOT NULL,
    user_id  text NOT NULL,
    email    text NOT NULL,
    decision text NOT NULL CONSTRAINT votes_decision_is_known CHECK (decision IN ('approve', 'deny')),
    scope    text NOT NULL,
    note     text NOT NULL,
    channel  text NOT NULL,
    at       timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT votes_one_per_person PRIMARY KEY (gate_id, revision, user_id, decision)
);

-- What Temporal has yet to be told. A row is written with the change that it reports.
CREATE TABLE outbox (
    gate_id text COLLATE "C" NOT NULL REFERENCES gates ON DELETE CASCADE,
    action  text NOT NULL CONSTRAINT outbox_action_is_known CHECK (action IN ('start', 'ring')),
    due_at  timestamptz NOT NULL,
    PRIMARY KEY (gate_id, action)
);

-- The latest calls under each rate limit, numbered, so that one lookup finds the oldest that still counts.
CREATE TABLE rate_hits (
    counter    bytea NOT NULL,
    n          bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (counter, n)
);

-- Auto-approve entries, and thread windows, which have a key, a thread and an end.
CREATE TABLE standing_answers (
    id         text COLLATE "C" PRIMARY KEY,
    workspace  text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    user_id    text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    agent_id   text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    source_id  text REFERENCES config_items ON DELETE CASCADE,
    source     text NOT NULL,
    tool       text NOT NULL,
    kind       text NOT NULL CONSTRAINT standing_answers_kind_is_known CHECK (kind IN ('seed', 'always', 'thread')),
    key_id     text NOT NULL,
    thread_id  text NOT NULL,
    arguments  bytea,
    free       text[],
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    CONSTRAINT standing_answers_only_windows_end CHECK ((expires_at IS NOT NULL) = (kind = 'thread'))
);

CREATE INDEX standing_answers_by_workspace ON standing_answers (workspace);

-- Users for whom an agent's seeds no longer stand in.
CREATE TABLE first_answers (
    workspace text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    user_id   text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    agent_id  text NOT NULL REFERENCES config_items ON DELETE CASCADE,
    PRIMARY KEY (workspace, user_id, agent_id)
);
