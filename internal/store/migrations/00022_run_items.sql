-- +goose Up

-- The items of a for-each, so that a run which wakes reads only those that it is working on.
CREATE TABLE run_items (
    run_id text COLLATE "C" NOT NULL,
    path   text COLLATE "C" NOT NULL,
    n      integer NOT NULL,
    item   bytea NOT NULL,
    -- The path of the item's last step, once it is known to have finished.
    last   text,
    PRIMARY KEY (run_id, path, n),
    FOREIGN KEY (run_id, path) REFERENCES run_steps ON DELETE CASCADE
);

CREATE INDEX run_items_open ON run_items (run_id, path, n) WHERE last IS NULL;

-- A for-each that began before this has its list in run_steps.items, until it next wakes.
ALTER TABLE run_steps ADD COLUMN has_items boolean NOT NULL DEFAULT false;

-- How many steps the run had begun when it last came to rest.
ALTER TABLE runs ADD COLUMN steps integer NOT NULL DEFAULT 0;
UPDATE runs SET steps = (SELECT count(*) FROM run_steps WHERE run_id = runs.id) WHERE ended_at IS NULL;
