-- +goose Up

-- The summary is built again, now with answers.
TRUNCATE journal_hours, journal_summarised;

-- How gates ended, counted by the hour and by the day. A row counts either one rule's gates or those with one wait.
CREATE TABLE journal_answers (
    workspace text COLLATE "C" NOT NULL REFERENCES journal_summarised,
    -- Empty for everybody.
    requester text COLLATE "C" NOT NULL,
    -- The row covers this many hours from hour, which counts from 1970.
    hours     bigint NOT NULL,
    hour      bigint NOT NULL,
    -- Empty in a row that counts a wait.
    rule      text COLLATE "C" NOT NULL,
    seconds   bigint NOT NULL,
    approved  bigint NOT NULL,
    denied    bigint NOT NULL,
    lapsed    bigint NOT NULL,
    PRIMARY KEY (workspace, requester, hours, hour, rule, seconds)
);
