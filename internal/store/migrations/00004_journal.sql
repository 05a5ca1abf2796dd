-- +goose Up

-- The event is in record. The other columns are copies that filters need; the id holds the time.
-- Every allowed call writes here, so the only indexes that it pays for are by time, agent, user and call.
CREATE TABLE journal (
    workspace   text COLLATE "C" NOT NULL,
    id          text COLLATE "C" NOT NULL,
    kind        text COLLATE "C" NOT NULL,
    outcome     text COLLATE "C" NOT NULL,
    reason      text NOT NULL,
    requester   text COLLATE "C" NOT NULL,
    agent       text COLLATE "C" NOT NULL,
    server      text NOT NULL,
    source      text NOT NULL,
    tool        text NOT NULL,
    call_id     text COLLATE "C" NOT NULL,
    approval_id text NOT NULL,
    record      bytea NOT NULL,
    PRIMARY KEY (workspace, id)
);

CREATE INDEX journal_by_agent ON journal (workspace, agent, id);
CREATE INDEX journal_by_requester ON journal (workspace, requester, id);
CREATE INDEX journal_by_kind ON journal (workspace, kind, id) WHERE kind <> 'decision';
CREATE INDEX journal_by_outcome ON journal (workspace, outcome, id) WHERE outcome <> 'allow';
CREATE INDEX journal_by_gate ON journal (workspace, approval_id, id) WHERE approval_id <> '';
CREATE INDEX journal_by_call ON journal (call_id);
