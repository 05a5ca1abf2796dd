-- +goose Up

-- A summary of the journal, written behind the call path's back: one row for each hour in which a facet occurs.
-- A facet is '' for every event, or one value of a column, such as 'tool=refund'.
CREATE TABLE journal_hours (
    workspace text COLLATE "C" NOT NULL,
    facet     text COLLATE "C" NOT NULL,
    -- Hours since 1970.
    hour      bigint NOT NULL,
    first_id  text COLLATE "C" NOT NULL,
    last_id   text COLLATE "C" NOT NULL,
    last_seq  bigint NOT NULL,
    allowed   bigint NOT NULL,
    held      bigint NOT NULL,
    denied    bigint NOT NULL,
    PRIMARY KEY (workspace, facet, hour)
);

CREATE INDEX journal_hours_by_age ON journal_hours (hour);

-- The summary covers a workspace's events up to this position. Emptying both tables has it built again.
CREATE TABLE journal_summarised (
    workspace text COLLATE "C" PRIMARY KEY,
    seq       bigint NOT NULL
);
