package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// DefaultWorkspace exists in every deployment.
const DefaultWorkspace = "default"

// ErrPolicyMoved means that policy changed after a call was admitted, so the call must be admitted again.
var ErrPolicyMoved = errors.New("policy changed during admission")

// PolicyVersion is the version of one workspace's policy.
type PolicyVersion struct {
	Name          string
	PolicyVersion int64
}

// PolicyVersions lists every workspace.
func (q *Queries) PolicyVersions(ctx context.Context) ([]*PolicyVersion, error) {
	return all[PolicyVersion](ctx, q, `SELECT name, policy_version FROM workspaces`)
}

// PolicyVersion returns the version of one workspace.
func (q *Queries) PolicyVersion(ctx context.Context, workspace string) (int64, error) {
	return scalar[int64](ctx, q, `SELECT policy_version FROM workspaces WHERE name = $1`, workspace)
}

// RaisePolicy marks the transaction as a change of policy. Until it ends, no other change to the workspace
// is made and none of its calls is held or claimed, so keep the rest of the transaction short.
func (q *Queries) RaisePolicy(ctx context.Context, workspace string) error {
	_, err := scalar[int64](ctx, q,
		`UPDATE workspaces SET policy_version = policy_version + 1 WHERE name = $1 RETURNING policy_version`, workspace)
	return err
}

// PinPolicy keeps policy at version until the transaction ends. If it has moved, the transaction fails with
// ErrPolicyMoved: in a pipeline, at its next read or before its commit.
func (q *Queries) PinPolicy(ctx context.Context, workspace string, version int64) error {
	return q.query(ctx, `SELECT policy_version FROM workspaces WHERE name = $1 FOR SHARE`, []any{workspace}, func(rows pgx.Rows) error {
		current, err := pgx.CollectOneRow(rows, pgx.RowTo[int64])
		if err == nil && current != version {
			return ErrPolicyMoved
		}
		return err
	})
}

// CreateWorkspace adds an empty workspace. A name that is taken is an error for which IsDuplicate holds.
func (q *Queries) CreateWorkspace(ctx context.Context, name string) error {
	return q.exec(ctx, `INSERT INTO workspaces (name) VALUES ($1)`, name)
}
