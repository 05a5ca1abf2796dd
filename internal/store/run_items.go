package store

import (
	"context"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// RunItem is one item of a for-each.
type RunItem struct {
	N    int
	Item []byte
}

func (s *Step) itemPlace(n int) string { return s.place("item " + strconv.Itoa(n)) }

// KeepItems stores the items of a for-each, unless it has some.
func (q *Queries) KeepItems(ctx context.Context, s *Step, items []jsontext.Value) error {
	sealed := make([][]byte, len(items))
	for n, item := range items {
		sealed[n] = q.box.Seal(s.itemPlace(n), item)
	}
	return q.exec(ctx, `WITH first AS (
			UPDATE run_steps SET has_items = true, items = NULL WHERE run_id = $1 AND path = $2 AND NOT has_items RETURNING run_id, path)
		INSERT INTO run_items SELECT run_id, path, n - 1, item FROM first, unnest($3::bytea[]) WITH ORDINALITY list (item, n)`,
		s.RunID, s.Path, sealed)
}

// WholeList returns the items of a for-each that began when they were stored as one list, or nil.
func (q *Queries) WholeList(ctx context.Context, s *Step) ([]byte, error) {
	return q.unsealed(ctx, s.place("items"), `SELECT items FROM run_steps WHERE run_id = $1 AND path = $2`, s.RunID, s.Path)
}

// OpenItems returns up to limit items from a place on, in order, leaving out those that have finished.
func (q *Queries) OpenItems(ctx context.Context, s *Step, from, limit int) ([]*RunItem, error) {
	items, err := all[RunItem](ctx, q, `SELECT n, item FROM run_items
		WHERE run_id = $1 AND path = $2 AND n >= $3 AND last IS NULL ORDER BY n LIMIT $4`, s.RunID, s.Path, from, limit)
	for _, item := range items {
		if item.Item, err = q.box.Open(s.itemPlace(item.N), item.Item); err != nil {
			return nil, err
		}
	}
	return items, err
}

// FinishItems stores, for the item at each of these places, the path of its last step.
func (q *Queries) FinishItems(ctx context.Context, s *Step, places []int, lasts []string) error {
	// Every row conflicts. An UPDATE would read all of the step's items, since the statistics know nothing of a new run.
	return q.exec(ctx, `INSERT INTO run_items SELECT $1, $2, n, '', last FROM unnest($3::integer[], $4::text[]) finished (n, last) ORDER BY n
		ON CONFLICT (run_id, path, n) DO UPDATE SET last = excluded.last`, s.RunID, s.Path, places, lasts)
}

// ItemOutputs gives take the output of each item's last step, in order, until it returns false.
// Every item must have finished.
func (q *Queries) ItemOutputs(ctx context.Context, s *Step, take func([]byte) bool) error {
	rows, _ := q.db.Query(ctx, `SELECT last, (SELECT output FROM run_steps WHERE run_id = $1 AND path = last)
		FROM run_items WHERE run_id = $1 AND path = $2 ORDER BY n`, s.RunID, s.Path)
	defer rows.Close()
	for last := (Step{RunID: s.RunID}); rows.Next(); {
		var sealed []byte
		if err := rows.Scan(&last.Path, &sealed); err != nil {
			return err
		}
		if output, err := q.box.Open(last.place("output"), sealed); err != nil || !take(output) {
			return err
		}
	}
	return rows.Err()
}
