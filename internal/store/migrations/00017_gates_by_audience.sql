-- +goose Up

-- A member's ended gates, among everybody's. Each search reads an index's whole list of recent entries, so both stay short.
CREATE INDEX gates_by_audience ON gates USING gin (audience) WITH (gin_pending_list_limit = 256);
ALTER INDEX gates_pending_by_audience SET (gin_pending_list_limit = 256);
