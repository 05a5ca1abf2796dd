-- +goose Up

-- Open pages ask for a workspace's latest events about gates. A call that was never held is not in this index.
CREATE INDEX journal_of_gates ON journal (workspace, id) WHERE approval_id <> '';
