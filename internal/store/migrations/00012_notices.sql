-- +goose Up

-- A place that notices go to. Its id is a keyed digest of the address, so a changed address is a new place.
CREATE TABLE destinations (
    id        text COLLATE "C" PRIMARY KEY,
    workspace text NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    -- Nothing is sent before this. It is the rate, a Retry-After, or the lease of the replica that is sending.
    free_at   timestamptz NOT NULL DEFAULT now(),
    -- How many notes went out without a quiet spell between them, the last at sent_at.
    streak    integer NOT NULL DEFAULT 0,
    sent_at   timestamptz NOT NULL DEFAULT '-infinity',
    -- Failures since the last success, and the cause of the latest.
    failures  integer NOT NULL DEFAULT 0,
    failure   text NOT NULL DEFAULT '',
    gone      boolean NOT NULL DEFAULT false
);

-- What one place is to be told about one gate. It holds no text: that is written when it is sent.
CREATE TABLE notices (
    gate_id       text COLLATE "C" NOT NULL REFERENCES gates ON DELETE CASCADE,
    occasion      text NOT NULL CONSTRAINT notices_occasion_is_known CHECK (occasion IN ('waiting', 'reminder', 'escalation', 'ended', 'outcome')),
    destination   text COLLATE "C" NOT NULL REFERENCES destinations ON DELETE CASCADE,
    recipient     text NOT NULL,
    status        text NOT NULL DEFAULT 'queued' CONSTRAINT notices_status_is_known CHECK (status IN ('queued', 'sent', 'failed', 'dropped')),
    attempts      integer NOT NULL DEFAULT 0,
    -- The Slack message that still shows the gate as waiting.
    slack_channel text NOT NULL DEFAULT '',
    slack_ts      text NOT NULL DEFAULT '',
    due_at        timestamptz NOT NULL DEFAULT now(),
    created_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (gate_id, occasion, destination)
);

CREATE INDEX notices_queued ON notices (destination, due_at) WHERE status = 'queued';
CREATE INDEX notices_by_slack_message ON notices (slack_channel, slack_ts) WHERE slack_ts <> '';
