package store

import (
	"context"
	"strconv"
	"time"
)

// KeptRuleVersions is how many versions of one list of rules are kept.
const KeptRuleVersions = 100

// RuleVersion is a list of rules as one save left it. Rules is its JSON, credentials included.
type RuleVersion struct {
	ItemID   string
	Revision int32
	Rules    []byte `db:"sealed"`
	SavedBy  string
	SavedAt  time.Time
}

func (v *RuleVersion) place() string { return v.ItemID + "/rules/" + strconv.Itoa(int(v.Revision)) }

// AddRuleVersion keeps a version, and drops the oldest past KeptRuleVersions.
func (q *Queries) AddRuleVersion(ctx context.Context, v *RuleVersion) error {
	if err := q.exec(ctx, `INSERT INTO rule_versions (item_id, revision, sealed, saved_by) VALUES ($1, $2, $3, $4)`,
		v.ItemID, v.Revision, q.box.Seal(v.place(), v.Rules), v.SavedBy); err != nil {
		return err
	}
	return q.exec(ctx, `DELETE FROM rule_versions WHERE item_id = $1 AND revision <=
		(SELECT revision FROM rule_versions WHERE item_id = $1 ORDER BY revision DESC OFFSET $2 LIMIT 1)`, v.ItemID, KeptRuleVersions)
}

// RuleVersions returns up to limit versions of an item's rules, from revision newest down.
func (q *Queries) RuleVersions(ctx context.Context, itemID string, newest int32, limit int) ([]*RuleVersion, error) {
	versions, err := all[RuleVersion](ctx, q, `SELECT item_id, revision, sealed, saved_by, saved_at
		FROM rule_versions WHERE item_id = $1 AND revision <= $2 ORDER BY revision DESC LIMIT $3`, itemID, newest, limit)
	for _, v := range versions {
		if v.Rules, err = q.box.Open(v.place(), v.Rules); err != nil {
			return nil, err
		}
	}
	return versions, err
}

// Applied is what a file last set on one thing: a digest of the value of each field that it gave.
type Applied struct {
	Kind   string
	Name   string
	Fields map[string]string
}

// AppliedItems returns what files have set in a workspace.
func (q *Queries) AppliedItems(ctx context.Context, workspace string) ([]*Applied, error) {
	return all[Applied](ctx, q, `SELECT kind, name, fields FROM config_applied WHERE workspace = $1`, workspace)
}

// PutApplied records what a file set.
func (q *Queries) PutApplied(ctx context.Context, workspace string, a *Applied) error {
	return q.exec(ctx, `INSERT INTO config_applied (workspace, kind, name, fields) VALUES ($1, $2, $3, $4)
		ON CONFLICT (workspace, kind, name) DO UPDATE SET fields = $4`, workspace, a.Kind, a.Name, a.Fields)
}
