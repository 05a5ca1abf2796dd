-- +goose Up

-- The summary is built again, now with who gave each answer. The journal's own columns name only the requester.
TRUNCATE journal_hours, journal_summarised CASCADE;

CREATE TABLE journal_deciders (
    workspace text COLLATE "C" NOT NULL REFERENCES journal_summarised,
    decider   text COLLATE "C" NOT NULL,
    event_id  text COLLATE "C" NOT NULL,
    PRIMARY KEY (workspace, decider, event_id)
);
