-- +goose Up

-- The condition holds for every row. It keeps the index for lists, which name their workspace. Until the table is first
-- analysed, PostgreSQL would also use it to look up an idempotency key, and read all of that key's calls each time.
DROP INDEX calls_by_key;
CREATE INDEX calls_by_key ON calls (key_id, id) WHERE workspace <> '';
