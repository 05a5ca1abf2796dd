-- +goose Up

-- The Decided tab and a card's similar calls list ended gates, and must not walk past all the pending ones.
CREATE INDEX gates_ended ON gates (workspace, id) WHERE status <> 'pending';
DROP INDEX gates_by_subject;
CREATE INDEX gates_ended_by_subject ON gates (workspace, subject, id) WHERE status <> 'pending';
