-- +goose Up

-- A gate's terms are all that a list can ask of it and of its call, so that one index answers any mix of filters.
-- Each is a short digest, which fits an index entry whatever the value, and differs between workspaces.
ALTER TABLE gates ADD COLUMN terms tsvector;

-- +goose StatementBegin
CREATE FUNCTION give_gate_terms() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.terms := array_to_tsvector(ARRAY(
        SELECT left(encode(sha256(convert_to(NEW.workspace || ' ' || term, 'UTF8')), 'hex'), 16)
        FROM calls c, unnest(ARRAY(SELECT 'audience=' || unnest(NEW.audience)) || ARRAY[
            'kind=' || NEW.kind, 'requester=' || c.requester, 'agent=' || c.agent, 'server=' || c.server,
            'source=' || c.source, 'tool=' || c.served_name, 'tool=' || c.tool, 'run=' || c.run_id]) term
        WHERE c.id = NEW.call_id));
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER gates_have_terms BEFORE INSERT OR UPDATE OF audience ON gates FOR EACH ROW EXECUTE FUNCTION give_gate_terms();

DROP INDEX gates_by_audience, gates_pending_by_audience;
UPDATE gates SET audience = audience;
ALTER TABLE gates ALTER COLUMN terms SET NOT NULL;

-- Each search reads an index's whole list of recent entries, so both stay short.
CREATE INDEX gates_pending_by_terms ON gates USING gin (terms) WITH (gin_pending_list_limit = 64) WHERE status = 'pending';
CREATE INDEX gates_ended_by_terms ON gates USING gin (terms) WITH (gin_pending_list_limit = 64) WHERE status <> 'pending';
