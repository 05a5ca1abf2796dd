-- +goose Up

-- A row that comes due names its table on the channel that carries changed calls, so nobody looks for such rows in vain.
-- +goose StatementBegin
CREATE FUNCTION announce_due() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('holdpoint_' || md5(current_schema()), TG_TABLE_NAME);
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER runs_come_due AFTER INSERT OR UPDATE OF ring_at ON runs FOR EACH ROW
    WHEN (NEW.ring_at <= now()) EXECUTE FUNCTION announce_due();
CREATE TRIGGER turns_come_due AFTER INSERT OR UPDATE OF ring_at ON turns FOR EACH ROW
    WHEN (NEW.ring_at <= now()) EXECUTE FUNCTION announce_due();
