-- +goose Up

-- Requests that are one call bring the same ticket, and are counted once between them.
ALTER TABLE rate_hits ADD COLUMN ticket text COLLATE "C";
CREATE INDEX rate_hits_by_ticket ON rate_hits (ticket) WHERE ticket IS NOT NULL;
